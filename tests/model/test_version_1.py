"""Files of version 1 from models that a script had changed by hand, which were saved as they stood."""

from pathlib import Path

import numpy as np
import pytest

from wordkiln import KeyedVectors, Word2Vec, WordkilnError

FOLDER = Path(__file__).parents[1] / "formats" / "released" / "1"
SENTENCES = [["new", "york", "北京", 7], ["new", "york", "a b"], ["北京", "a b", 7, "rare"]] * 4
PLAIN = {"vector_size": 3, "min_count": 1, "sample": 0, "workers": 1}


def test_words_that_were_added_get_a_place_in_the_tree():
    model, text = Word2Vec.load(FOLDER / "grown.kiln"), [["added0", "added1", "added2", "rare"]]
    assert len(model.tree.word_links) == len(model.wv) == 8
    assert -20 < model.score(text)[0] < 0
    assert model.train(text, total_examples=1, epochs=1) == (4, 4)


@pytest.mark.parametrize("name", ["cut.kiln", "summed-cut.kiln"])
def test_a_model_that_was_cut_down_opens_and_its_outputs_are_never_misread(name):
    model = Word2Vec.load(FOLDER / name)
    assert np.array_equal(model.wv.vectors, KeyedVectors.load(FOLDER / name).vectors)
    with pytest.raises(WordkilnError, match="has shape"):
        model.score(SENTENCES)


@pytest.mark.parametrize(
    ("name", "given", "difference"),
    [
        ("checkpoint.kiln", PLAIN | {"epochs": 2, "negative": 2}, "hs was 1 and is now 0"),
        ("checkpoint.kiln", PLAIN | {"hs": 1, "negative": 2}, "epochs was 2"),
        ("checkpoint-preset.kiln", PLAIN, "window was 8 and is now 5"),
    ],
)
def test_a_checkpoint_supplies_old_defaults_but_not_choices(name, given, difference, tmp_path):
    (tmp_path / "checkpoint.kiln").write_bytes((FOLDER / name).read_bytes())
    with pytest.raises(WordkilnError, match=difference):
        Word2Vec(SENTENCES, checkpoint=tmp_path, **given)
