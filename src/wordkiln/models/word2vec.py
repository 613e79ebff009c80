"""`Word2Vec`, and the other names of gensim.models.word2vec."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wordkiln._core import gensim_names
from wordkiln._core.checks import StrPath
from wordkiln.corpus import Corpus, LineSentence, PathLineSentences, Text8Corpus
from wordkiln.corpus.encoded import Source
from wordkiln.method.census import TrimRule
from wordkiln.method.config import Config
from wordkiln.models.arguments import PhrasesArgument, constructor
from wordkiln.models.base import Model
from wordkiln.progress import Progress
from wordkiln.vectors import KeyedVectors

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["KeyedVectors", "LineSentence", "PathLineSentences", "Text8Corpus", "Word2Vec"]
__getattr__ = gensim_names.missing_names(__name__)

# Scripts check that this is not -1, which means that gensim was built without its compiled code.
FAST_VERSION = 1
# A default for `batch_words` and `max_sentence_length`. Training has no such limit here.
MAX_WORDS_IN_BATCH = 10_000


class Word2Vec(Model):
    """Trains a vector for each word of a corpus. The vectors end up in `wv`.

    Given a corpus, it counts the words and trains at once. Without one, call `build_vocab` and `train`.

    Args:
        sentences: A `Corpus`, or any iterable of token lists.
        corpus_file: Or else a text file with a sentence on each line.
        vector_size: Numbers in each vector.
        alpha, min_alpha: The learning rate at the start and at the end.
        window: Most context words on each side.
        min_count: Words seen less often are left out.
        max_vocab_size: Forget rare words while counting, as gensim does.
        sample: Threshold for thinning out frequent words; 0 keeps all.
        seed: Of every random choice. With `workers=1` a run repeats bit for bit.
        workers: Most threads to use; all cores unless set.
        sg: 1 for skip-gram, 0 for CBOW.
        hs: 1 for hierarchical softmax.
        negative: Negative words for each target: 5, or 0 with `hs=1`.
        ns_exponent: Negatives are drawn by their count to this power.
        cbow_mean: 1 for the mean of the context, 0 for its sum.
        epochs: Passes over the corpus. Unless it is given, a corpus under 5M tokens gets more, up to 20.
        trim_rule: `rule(word, count, min_count)` returns `utils.RULE_KEEP`, `RULE_DISCARD` or `RULE_DEFAULT`.
        sorted_vocab: 1 orders words by count, 0 by first appearance.
        compute_loss: Fill `losses` with each epoch's loss.
        callbacks: See `CallbackAny2Vec`.
        comment: Any JSON value, which is saved with the model.
        max_final_vocab: Raise `min_count` to keep at most this many words.
        shrink_windows: Draw each window's radius from 1..window.
        adaptive: Give each row a learning rate of its own. False is the textbook rule, as gensim trains.
        position_weights: CBOW learns a weight for each place in the window. Unless they are given, it
            turns `shrink_windows` off, and `add_outputs` and `balance_outputs` on.
        average_error: Divide CBOW's error among the context words. On by default with `cbow_mean=0`.
        shuffle: Visit the corpus in a new order each epoch.
        add_outputs: Publish each word's input plus its output as its vector.
        balance_outputs: With `add_outputs`, first scale each output to the length of its input, or with
            `position_weights` to 1.5 times that.
        holdout: Keep this share of the sentences back, such as 0.02, and score each epoch on them. The
            scores end up in `holdout_scores`.
        preset: A named set of values for the parameters that are not given, such as "fast" or "quality".
        phrases: True, a dict of settings or a `Phrases`, to join collocations such as new_york.
        pretrained, freeze: Start words from these vectors, and optionally keep them so.
        checkpoint: A folder to save progress in. The same call goes on from there.
        client: A Dask client, to train on its cluster.
        progress: True for a live bar, or a `Progress` of your own.
        hashfxn, batch_words, null_word: gensim's. The first two have no effect, and the last must be 0.

    Example:
        >>> model = Word2Vec(Corpus("reviews.csv", column="text", tokenize="words", lowercase=True))
        >>> model.wv.most_similar("coffee")
        >>> model.save("reviews.kiln")
    """

    @constructor(size="vector_size", iter="epochs")
    def __init__(
        self,
        sentences: Source | None = None,
        corpus_file: StrPath | Corpus | None = None,
        vector_size: int = Config.vector_size,
        alpha: float = Config.alpha,
        window: int = Config.window,
        min_count: int = Config.min_count,
        max_vocab_size: int | None = Config.max_vocab_size,
        sample: float = Config.sample,
        seed: int | None = Config.seed,
        workers: int | None = None,
        min_alpha: float = Config.min_alpha,
        sg: int = Config.sg,
        hs: int = Config.hs,
        negative: int | None = Config.negative,
        ns_exponent: float = Config.ns_exponent,
        cbow_mean: int = Config.cbow_mean,
        hashfxn: object = hash,
        epochs: int = Config.epochs,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = Config.sorted_vocab,
        batch_words: int = MAX_WORDS_IN_BATCH,
        compute_loss: bool = Config.compute_loss,
        callbacks: Iterable[object] = (),
        comment: object = None,
        max_final_vocab: int | None = Config.max_final_vocab,
        shrink_windows: bool = Config.shrink_windows,
        *,
        adaptive: bool = Config.adaptive,
        position_weights: bool = Config.position_weights,
        average_error: bool = Config.average_error,
        shuffle: bool = Config.shuffle,
        add_outputs: bool = Config.add_outputs,
        balance_outputs: bool = Config.balance_outputs,
        holdout: float = Config.holdout,
        preset: str | None = None,
        phrases: PhrasesArgument = False,
        pretrained: KeyedVectors | StrPath | None = None,
        freeze: bool = False,
        checkpoint: StrPath | None = None,
        client: "Client | None" = None,
        progress: Progress | bool = False,
    ) -> None:
        """See the class."""
