"""The equations of docs/method.md in plain float64 NumPy, for the kernels to be compared with."""

import numpy as np


def sigmoid(score):
    return 1 / (1 + np.exp(-score))


def log_likelihood(x, thetas, labels):
    chances = sigmoid(thetas @ x)
    return float(labels @ np.log(chances) + (1 - labels) @ np.log(1 - chances))


def block_step(xs, outputs, rate, in_turn=False):
    """One logistic step of the inputs `xs` against `outputs`, a list of (matrix, row, label, row's rate).

    Returns each input's error, and the loss. All comes from the rows as they stood before the step. With
    `in_turn`, e += gθ and θ += gx alternate, which differs only if a row is listed twice.
    """
    thetas = np.array([matrix[row] for matrix, row, *_ in outputs])
    labels = np.array([label for _, _, label, _ in outputs], float)
    gradients, errors = rate * (labels - sigmoid(xs @ thetas.T)), np.zeros_like(xs)
    for g, theta, (matrix, row, _, row_rate) in zip(gradients.T, thetas, outputs, strict=True):
        errors += np.outer(g, matrix[row] if in_turn else theta)
        matrix[row] += row_rate * g @ xs
    return errors, -sum(log_likelihood(x, thetas, labels) for x in xs)


def cbow(
    vectors, context, outputs, rate, mean=True, average_error=False, locks=None, weights=None, weights_rate=1
):
    """`weights` has a view of the position weights for each word of the context."""
    weights = np.ones_like(vectors[context]) if weights is None else weights
    x = (weights * vectors[context]).sum(axis=0) / (len(context) if mean else 1)
    (error,), loss = block_step(x[None], outputs, rate, in_turn=True)
    error /= len(context) if average_error else 1
    for word, weight in zip(context, weights, strict=True):
        word_change = error * weight * _lock(locks, word)
        weight += error * vectors[word] * weights_rate
        vectors[word] += word_change
    return loss


def skip_gram(vectors, context, outputs, rate, block=10, locks=None):
    total = 0
    for first in range(0, len(context), block):
        words = context[first : first + block]
        errors, loss = block_step(vectors[words], outputs, rate)
        total += loss
        for word, error in zip(words, errors, strict=True):
            vectors[word] += error * _lock(locks, word)
    return total


def _lock(locks, word):
    return 1 if locks is None else locks[word]


def path_of(tree, word):
    """[(node, label)] from the root down, found by climbing the tree's links."""
    path, link = [], tree.word_links[word]
    while link >= 0:
        path.append((int(link) >> 1, int(link) & 1))
        link = tree.node_links[link >> 1]
    return path[::-1]
