"""Whatever is done to a model, and in whatever order, its words keep their own vectors."""

import copy
import pickle
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pytest
from corpora import topic_sentences
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from wordkiln import KeyedVectors, Word2Vec, WordkilnError
from wordkiln.models import FastText
from wordkiln.progress import Progress

SENTENCES = topic_sentences(60, topics=3, words=5)
SMALL = {"vector_size": 17, "compute_loss": True, "workers": 1, "min_count": 1, "sorted_vocab": 0}
KINDS = [{}, {"add_outputs": True}, {"hs": 1}, {"sg": 1, "add_outputs": True, "adaptive": False}]
KINDS += [{"position_weights": True}, {"bucket": 500}, {"bucket": 500, "add_outputs": True}]
EPOCHS = 3
seeds = st.integers(0, 99)


class Stop(Exception):
    pass


class StopAfterEpoch:
    def on_epoch_end(self, model):
        raise Stop


class StopWithinEpoch(Progress):
    def __init__(self):
        self.jobs = None

    def start(self, stage, total, unit):
        self.jobs = 0 if stage == "Training" else None

    def advance(self, amount):
        if self.jobs is not None:
            self.jobs += 1
            if self.jobs == 2:
                raise Stop


def train(model, **options):
    return model.train(SENTENCES, total_examples=1, epochs=EPOCHS, **options)


def vectors_of(wv):
    return dict(zip(wv.index_to_key, map(bytes, wv.vectors), strict=True))


def outputs_of(model):
    """What each word is predicted by: its own output, or the nodes on its path."""
    if not model.hs:
        return dict(zip(model.wv.index_to_key, map(bytes, model.weights["syn1neg"]), strict=True))
    starts, links = model.tree.paths
    # Growing the tree adds a node to some paths, which is zero until it is trained.
    rows = [[link for link in links[a:b] if link >> 1 < len(model.syn1)] for a, b in zip(starts, starts[1:])]  # noqa: B905, RUF007
    return {
        word: [(link & 1, bytes(model.syn1[link >> 1])) for link in path if model.syn1[link >> 1].any()]
        for word, path in zip(model.wv.index_to_key, rows, strict=True)
    }


class ModelLife(RuleBasedStateMachine):
    @initialize(kind=st.sampled_from(KINDS))
    def build(self, kind):
        self.folder = Path(tempfile.mkdtemp())
        self.model = (FastText if "bucket" in kind else Word2Vec)(**SMALL, **kind)
        self.model.build_vocab(SENTENCES)
        self.locked, self.new_words = set(), 0
        self.unbroken = None
        """What the interrupted run would have given, if there is one."""
        self.is_changed = False
        self.note_training()

    def teardown(self):
        shutil.rmtree(getattr(self, "folder", ""), ignore_errors=True)

    def note_training(self):
        """Training may move any vector but a locked one."""
        now = vectors_of(self.model.wv)
        assert all(now[word] == self.vectors[word] for word in self.locked)
        self.vectors, self.outputs = now, outputs_of(self.model)

    def some_words(self, seed):
        words = self.model.wv.index_to_key
        return np.random.default_rng(seed).choice(words, min(3, len(words)), replace=False).tolist()

    @invariant()
    def each_word_has_its_own_vector_and_outputs(self):
        # On a copy, since looking lets the model catch up with the edits.
        model = copy.deepcopy(self.model)
        assert vectors_of(model.wv) == self.vectors
        outputs = outputs_of(model)
        assert all(outputs[word] == self.outputs[word] for word in outputs.keys() & self.outputs.keys())

    @rule()
    def train(self):
        assert train(self.model)[1] == EPOCHS * 720
        self.is_changed = True
        self.note_training()

    @rule()
    def train_too_slowly_to_change_anything(self):
        model = copy.deepcopy(self.model)
        train(model, start_alpha=1e-12, end_alpha=0)
        np.testing.assert_allclose(model.wv.vectors, self.model.wv.vectors, atol=1e-6)

    @rule(within_epoch=st.booleans())
    def interrupt(self, within_epoch):
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        self.model.interruption = None
        self.unbroken = copy.deepcopy(self.model)
        train(self.unbroken)
        self.model.progress = StopWithinEpoch() if within_epoch else False
        with pytest.raises(Stop):
            train(
                self.model,
                checkpoint=self.folder / "run",
                callbacks=[] if within_epoch else [StopAfterEpoch()],
            )
        self.model.progress, self.is_changed = False, False
        self.note_training()

    @precondition(lambda self: self.unbroken is not None)
    @rule()
    def resume(self):
        try:
            train(self.model, checkpoint=self.folder / "run")
        except WordkilnError as error:
            assert self.is_changed and "another run" in str(error)
        else:
            assert self.model.resumed_words == 720
            assert vectors_of(self.model.wv) == vectors_of(self.unbroken.wv)
            self.note_training()
        self.unbroken = None

    @rule(by_hand=st.booleans())
    def grow(self, by_hand):
        words = [f"new{self.new_words}", f"new{self.new_words + 1}"]
        self.new_words, self.is_changed = self.new_words + 2, True
        if by_hand:
            self.model.wv.add_vectors(words, np.eye(2, 17))
        else:
            self.model.build_vocab([[*words, "t0w0"]], update=True)
        self.vectors = {
            word: bytes(self.model.wv[word]) for word in [*words, "t0w0"] if word in self.model.wv
        } | self.vectors

    @rule(seed=st.none() | seeds, removed=st.integers(0, 1))
    def reorder(self, seed, removed):
        wv, self.is_changed = self.model.wv, True
        if seed is None:
            wv.sort_by_descending_frequency()
            return
        order = np.random.default_rng(seed).permutation(len(wv))[removed * (len(wv) > 10) :]
        wv.allocate_vecattrs()
        wv.vectors, wv.index_to_key = wv.vectors[order], [wv.index_to_key[row] for row in order]
        wv.expandos = {name: column[order] for name, column in wv.expandos.items()}
        wv.vectors_lockf = np.float32([word not in self.locked for word in wv.index_to_key])
        self.vectors = {word: self.vectors[word] for word in wv.index_to_key}
        self.outputs = {word: output for word, output in self.outputs.items() if word in self.vectors}
        self.locked &= self.vectors.keys()
        if removed:
            self.model.prepare_weights(update=True)

    @rule(seed=seeds)
    def lock(self, seed):
        self.locked |= set(self.some_words(seed))
        self.model.wv.vectors_lockf = np.float32(
            [word not in self.locked for word in self.model.wv.index_to_key]
        )
        self.is_changed = True

    @rule(seed=seeds, way=st.sampled_from(["item", "array", "pretrained"]))
    def edit(self, seed, way):
        wv, words = self.model.wv, self.some_words(seed)
        values = np.random.default_rng(seed).random((len(words), 17), np.float32) - np.float32(0.5)
        if way == "item":
            wv[words] = values
        elif way == "array":
            wv.vectors = np.array(wv.vectors)
            wv.vectors[[wv.get_index(word) for word in words]] = values
        else:
            pretrained = KeyedVectors(17)
            pretrained.add_vectors(words, values)
            self.model.seed_vectors(pretrained)
        self.vectors |= zip(words, map(bytes, values), strict=True)
        self.is_changed = True

    @rule()
    def normalise(self):
        self.model.wv.unit_normalize_all()
        self.vectors, self.is_changed = vectors_of(self.model.wv), True

    @rule(way=st.sampled_from(["file", "mapped", "pickle"]))
    def save_and_load(self, way):
        original = self.model
        if way == "pickle":
            self.model = pickle.loads(pickle.dumps(original))
        else:
            original.save(self.folder / "model.kiln")
            self.model = Word2Vec.load(self.folder / "model.kiln", mmap="r" if way == "mapped" else None)
            self.is_changed = True  # Only a checkpoint remembers its run.
        twin = copy.deepcopy(self.model)
        train(original), train(twin)
        assert vectors_of(twin.wv) == vectors_of(original.wv)


@pytest.mark.parametrize("kind", KINDS)
def test_a_first_training_that_is_too_slow_changes_nothing(kind):
    life = ModelLife()
    life.build(kind)
    life.train_too_slowly_to_change_anything()
    life.teardown()


TestModelLife = ModelLife.TestCase
TestModelLife.settings = settings(
    max_examples=60,
    stateful_step_count=14,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
