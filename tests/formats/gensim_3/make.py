"""Writes the files beside it. Run with gensim 3.8.3, which needs Python 3.8 or older."""

import json
import random
from pathlib import Path

from gensim.models import Word2Vec
from gensim.models.phrases import Phraser, Phrases

HERE = Path(__file__).parent
CHUNKS = ["new york", "bank of china", "北京 大学", "a", "b", "c", "d", "e"]
random.seed(0)
sentences = [" ".join(random.choices(CHUNKS, k=8)).split() for _ in range(200)]

model = Word2Vec(sentences, size=4, sg=1, hs=1, negative=3, window=2, iter=7, sample=0, seed=9, workers=1)
model.trainables.vectors_lockf[2] = 0
model.save(str(HERE / "model"), sep_limit=20)
phrases = Phrases(sentences, min_count=2, threshold=0.6, scoring="npmi", common_terms=["of"])
phrases.save(str(HERE / "phrases"))
Phraser(phrases).save(str(HERE / "phraser"))
expected = {
    "keys": model.wv.index2word,
    "counts": [model.wv.vocab[word].count for word in model.wv.index2word],
    "sentences": sentences[:5],
    "joined": [phrases[sentence] for sentence in sentences[:5]],
    "scores": model.score(sentences[:5]).tolist(),
}
(HERE / "expected.json").write_text(json.dumps(expected) + "\n")
