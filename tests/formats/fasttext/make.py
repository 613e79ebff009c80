"""Wrote model.bin and vectors.json, with fastText 0.9.3 from PyPI. The tests do not run it."""

import json
import tempfile
from pathlib import Path

import fasttext

TEXT = "the kiln fires 北京 大学 的 学生 größe straße поезд паровоз 🚒🚓 a aaaaaa __label__x\n"
UNSEEN = ["kilns", "北京大学", "京", "größer", "паровозы", "🚑🚒", "b", "", "two words", "<"]

with tempfile.NamedTemporaryFile("w", encoding="utf-8") as text:
    text.write(TEXT * 200)
    text.flush()
    # With fewer threads, 0.9.3 leaves a part of its matrix uninitialised.
    model = fasttext.train_unsupervised(text.name, dim=3, minn=1, maxn=4, bucket=211, t=1, thread=11)
model.save_model(str(Path(__file__).with_name("model.bin")))
vectors = {word: [round(float(x), 7) for x in model[word]] for word in model.words + UNSEEN}
Path(__file__).with_name("vectors.json").write_text(json.dumps(vectors, ensure_ascii=False) + "\n", "utf-8")
