"""`FastText`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wordkiln._core.checks import StrPath
from wordkiln.corpus import Corpus
from wordkiln.corpus.encoded import Source
from wordkiln.errors import ParameterError
from wordkiln.formats import compression, fasttext
from wordkiln.method.census import TrimRule
from wordkiln.method.subword_config import SubwordConfig
from wordkiln.method.vocabulary import Vocabulary
from wordkiln.method.weights import Weights
from wordkiln.models.arguments import PhrasesArgument, constructor
from wordkiln.models.base import Model
from wordkiln.models.fasttext.state import SubwordState
from wordkiln.models.state import Values
from wordkiln.models.word2vec import MAX_WORDS_IN_BATCH
from wordkiln.progress import Progress
from wordkiln.training.backend import Backend
from wordkiln.vectors import KeyedVectors
from wordkiln.vectors.subwords import FastTextKeyedVectors

if TYPE_CHECKING:
    from distributed import Client

_NGRAM_ROWS_PER_WORD = 2.5  # In English, with the default lengths.


class FastText(Model):
    """Trains vectors for words and their character n-grams, so that `wv` has a vector for any word.

    It is used like `Word2Vec`, whose help describes the parameters that are not listed here.

    Args:
        min_n, max_n: The fewest and most characters in an n-gram of "<word>". For Chinese, take 1 and 2.
            With `max_n` below `min_n` there are no n-grams.
        bucket: Buckets that n-grams are hashed into. Only those in use take memory.
        ngram_share: The share of a word's change that its n-grams take. 1 is fastText's rule, and less
            favours meaning over spelling.
        word_ngrams: gensim's; it must be 1.
        client: Refused, since subwords train on one machine.

    Example:
        >>> model = FastText(Corpus("reviews.csv", column="text", tokenize="words", lowercase=True))
        >>> model.wv.most_similar("cofee")
        >>> save_facebook_model(model, "reviews.bin")
    """

    _config_class = SubwordConfig
    _state_class = SubwordState
    word_ngrams = 1

    if TYPE_CHECKING:
        wv: FastTextKeyedVectors

    @constructor(size="vector_size", iter="epochs")
    def __init__(
        self,
        sentences: Source | None = None,
        corpus_file: StrPath | Corpus | None = None,
        sg: int = SubwordConfig.sg,
        hs: int = SubwordConfig.hs,
        vector_size: int = SubwordConfig.vector_size,
        alpha: float = SubwordConfig.alpha,
        window: int = SubwordConfig.window,
        min_count: int = SubwordConfig.min_count,
        max_vocab_size: int | None = SubwordConfig.max_vocab_size,
        word_ngrams: int = 1,
        sample: float = SubwordConfig.sample,
        seed: int | None = SubwordConfig.seed,
        workers: int | None = None,
        min_alpha: float = SubwordConfig.min_alpha,
        negative: int | None = SubwordConfig.negative,
        ns_exponent: float = SubwordConfig.ns_exponent,
        cbow_mean: int = SubwordConfig.cbow_mean,
        hashfxn: object = hash,
        epochs: int = SubwordConfig.epochs,
        null_word: int = 0,
        min_n: int = SubwordConfig.min_n,
        max_n: int = SubwordConfig.max_n,
        sorted_vocab: int = SubwordConfig.sorted_vocab,
        bucket: int = SubwordConfig.bucket,
        trim_rule: TrimRule | None = None,
        batch_words: int = MAX_WORDS_IN_BATCH,
        callbacks: Iterable[object] = (),
        max_final_vocab: int | None = SubwordConfig.max_final_vocab,
        shrink_windows: bool = SubwordConfig.shrink_windows,
        *,
        ngram_share: float = SubwordConfig.ngram_share,
        compute_loss: bool = SubwordConfig.compute_loss,
        comment: object = None,
        adaptive: bool = SubwordConfig.adaptive,
        position_weights: bool = SubwordConfig.position_weights,
        average_error: bool = SubwordConfig.average_error,
        shuffle: bool = SubwordConfig.shuffle,
        add_outputs: bool = SubwordConfig.add_outputs,
        balance_outputs: bool = SubwordConfig.balance_outputs,
        holdout: float = SubwordConfig.holdout,
        preset: str | None = None,
        phrases: PhrasesArgument = False,
        pretrained: KeyedVectors | StrPath | None = None,
        freeze: bool = False,
        checkpoint: StrPath | None = None,
        client: "Client | None" = None,
        progress: Progress | bool = False,
    ) -> None:
        """See the class."""

    def _construct(self, given: Mapping[str, Any]) -> None:
        if given.get("word_ngrams", 1) != 1:
            raise ParameterError("word_ngrams must be 1. To train without character n-grams, set max_n=0.")
        super()._construct(given)

    def _new_vectors(self) -> FastTextKeyedVectors:
        return FastTextKeyedVectors(self.vector_size, self.min_n, self.max_n, self.bucket)

    def _backend(self) -> Backend:
        if self.client is not None:
            raise ParameterError(
                "FastText cannot train on a cluster: subwords need all words on one machine. "
                "Leave out client= (--scheduler), or train without subwords."
            )
        from wordkiln.training.subwords import SubwordBackend

        return SubwordBackend()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Bytes that each part of the model takes, roughly."""
        words = (vocab_size or len(self.wv)) if self.config.has_ngrams else 0
        rows = max(min(int(_NGRAM_ROWS_PER_WORD * words), self.bucket), len(self.wv.ngrams.vectors))
        ngrams = {"syn0_ngrams": 4 * rows * self.vector_size}
        return super().estimate_memory(vocab_size, (report or {}) | ngrams)

    @classmethod
    def load_fasttext_format(cls, model_file: compression.Source, encoding: str = "utf8") -> Self:
        """gensim 3's name for `load_facebook_model`."""
        file = fasttext.read(model_file, encoding)
        arguments, wv = file.arguments, FastTextKeyedVectors.from_file(file)
        is_tree = arguments.loss == fasttext.Loss.HIERARCHICAL_SOFTMAX
        model = cls(
            sg=arguments.architecture == fasttext.Architecture.SKIP_GRAM,
            hs=is_tree,
            negative=0 if is_tree else max(arguments.negative, 1),
            **{name: getattr(arguments, name) for name in fasttext.PLAIN_ARGUMENTS},
        )
        vocabulary = Vocabulary.of(wv.index_to_key, file.counts, arguments.sample)
        wv.expandos["sample_int"] = vocabulary.keep_parts.copy()
        weights = Weights({} if is_tree else {"syn1neg": file.outputs}, np.full(len(wv), np.inf, np.float32))
        model._state = SubwordState(wv, Values(vocabulary, weights))
        model._state.fitted(model.config)
        model.corpus_total_words = file.tokens
        return model
