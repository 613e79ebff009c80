"""The equations of docs/method.md in plain float64 NumPy, for the kernels to be compared with."""

import numpy as np


def sigmoid(score):
    return 1 / (1 + np.exp(-score))


def log_likelihood(x, thetas, labels):
    chances = sigmoid(thetas @ x)
    return float(labels @ np.log(chances) + (1 - labels) @ np.log(1 - chances))


def block_step(read_input, deliver, inputs, outputs, rate):
    """One logistic step of `inputs` against `outputs`, a list of (matrix, row, label). Returns the loss.

    Every g comes from the rows as they stand before the step.
    """
    thetas = np.array([matrix[row] for matrix, row, _ in outputs])
    labels = np.array([label for _, _, label in outputs], float)
    gradients = [rate * (labels - sigmoid(thetas @ read_input(one))) for one in inputs]
    loss = -sum(log_likelihood(read_input(one), thetas, labels) for one in inputs)
    # Inputs are read two at a time, which matters only when both are the same word.
    for first in range(0, len(inputs), 2):
        pair = inputs[first : first + 2]
        xs = [read_input(one).copy() for one in pair]
        errors = [np.zeros_like(x) for x in xs]
        for k, (matrix, row, _) in enumerate(outputs):
            for x, error, g in zip(xs, errors, gradients[first:], strict=False):
                error += g[k] * matrix[row]
                matrix[row] += g[k] * x
        for one, error in zip(pair, errors, strict=True):
            deliver(one, error)
    return loss


def cbow(vectors, context, outputs, rate, mean=True, average_error=False, locks=None):
    def deliver(_, error):
        for word in context:
            vectors[word] += error / (len(context) if average_error else 1) * _lock(locks, word)

    x = vectors[context].sum(axis=0) / (len(context) if mean else 1)
    return block_step(lambda _: x, deliver, [None], outputs, rate)


def skip_gram(vectors, context, outputs, rate, block=2, locks=None):
    def deliver(word, error):
        vectors[word] += error * _lock(locks, word)

    blocks = (context[first : first + block] for first in range(0, len(context), block))
    return sum(block_step(vectors.__getitem__, deliver, inputs, outputs, rate) for inputs in blocks)


def _lock(locks, word):
    return 1 if locks is None else locks[word]


def path_of(tree, word):
    """[(node, label)] from the root down, found by climbing the tree's links."""
    path, link = [], tree.word_links[word]
    while link >= 0:
        path.append((int(link) >> 1, int(link) & 1))
        link = tree.node_links[link >> 1]
    return path[::-1]
