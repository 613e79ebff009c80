"""From the Daguan Cup's two CSV files to a word index and an embedding matrix.

python examples/daguan.py FOLDER [word_seg|article]
"""

import pickle
import sys
from pathlib import Path

from wordkiln import Corpus, Word2Vec

folder, column = Path(sys.argv[1]), sys.argv[2] if len(sys.argv) > 2 else "word_seg"
# Leave out nrows to train on every row.
corpus = Corpus([folder / "train_set.csv", folder / "test_set.csv"], column=column, nrows=5000)
model = Word2Vec(corpus, vector_size=100, window=5, min_count=5, workers=8)
index, matrix = model.wv.embedding_matrix()  # Row 0 is for unknown words; matrix[index[w]] is w's vector.
for name, value in ("word_idx_dict", index), ("vectors_arr", matrix):
    with open(f"{column}_{name}.pkl", "wb") as file:
        pickle.dump(value, file)
