"""A plain gensim program: python gensim_script.py CORPUS SOURCE PARAMETERS OUTPUT"""

import json
import sys

from gensim.models.word2vec import LineSentence, Word2Vec


class Lines:
    def __init__(self, path):
        self.path = path

    def __iter__(self):
        with open(self.path, encoding="utf-8") as file:
            for line in file:
                yield line.split()


SOURCES = {
    "lists": lambda path: {"sentences": list(Lines(path))},
    "LineSentence": lambda path: {"sentences": LineSentence(path)},
    "corpus_file": lambda path: {"corpus_file": path},
    "an iterable": lambda path: {"sentences": Lines(path)},
}

if __name__ == "__main__":
    corpus, source, parameters, output = sys.argv[1:]
    Word2Vec(**SOURCES[source](corpus), **json.loads(parameters)).save(output)
