"""Given the same draws, the kernels equal the float64 reference."""

import numpy as np
import pytest
import reference
from corpora import MODES
from kernel_rig import Rig

from wordkiln._core.jit import entry
from wordkiln.kernels.job import Matrices, job_kernel
from wordkiln.kernels.objectives import WARM_DEPTH
from wordkiln.kernels.rows import Matrix, copy_hot_rows, merge_hot_rows
from wordkiln.kernels.simd import Simd
from wordkiln.training.threads import staging

# Of a weight, after some hundred steps that move it by up to 1; float32 and the sigmoid account for it.
TOLERANCE = 1e-5


@pytest.fixture(autouse=True)
def trained_as_text_is(monkeypatch):
    monkeypatch.setattr("wordkiln.training.threads.plan.LIKE_WALKS", 0)
    monkeypatch.setattr("wordkiln.training.threads.plan.LEAST_VARIETY", 0)


def sentences(words=40):
    rng = np.random.default_rng(1)
    return [(rng.zipf(1.3, length) % words).tolist() for length in (1, 2, 3, 30, 0, 45, 8, 1)]


def assert_equals_reference(rig, locks=None, rate=0.06, block=4):
    config, expected = rig.config, {name: matrix.copy() for name, matrix in rig.start.items()}
    shares = rig.rates["vectors"] * (1 if locks is None else locks)
    tally, loss = rig.train(rates=(rate, rate / 2)), 0
    for index in range(tally.kept):
        target, context = rig.window(index)
        listed = []
        if config.hs:
            listed += [("syn1", node, label) for node, label in reference.path_of(rig.tree, target)]
        if config.negative:
            listed += [("syn1neg", target, 1)]
            listed += [("syn1neg", word, 0) for word in rig.negatives(index) if word != target]
        outputs = [(expected[name], row, label, rig.rates[name][row]) for name, row, label in listed]
        step = expected["vectors"], context, outputs, rate * (1 - index / (tally.kept + 1) / 2)
        if context and config.sg:
            loss += reference.skip_gram(*step, block, shares)
        elif context:
            weights = None
            if config.position_weights:
                before = index - rig.trainer.scratch.spans[index, 0]
                weights = expected["positions"][config.window - before :][: len(context)]
            loss += reference.cbow(*step, config.cbow_mean, config.average_error, shares, weights, 0.5)
    for name, matrix in expected.items():
        assert np.abs(matrix - rig.start[name]).max() > 1000 * TOLERANCE
        np.testing.assert_allclose(rig.weights[name], matrix, rtol=0, atol=TOLERANCE)
    assert rig.margins_are_untouched()
    assert tally.loss == pytest.approx(loss if config.compute_loss else 0, rel=1e-4)


@pytest.mark.parametrize("size", [1, 17, 100, 300])
@pytest.mark.parametrize("mode", MODES)
def test_each_mode(mode, size):
    assert_equals_reference(
        Rig(sentences(), keep=0.8, vector_size=size, compute_loss=size == 17, **MODES[mode])
    )


@pytest.mark.parametrize(
    "parameters",
    [
        {"cbow_mean": 0, "window": 2},
        {"average_error": True, "negative": 1},
        {"position_weights": True},
        {"position_weights": True, "threads": 2, "rates": True, "shrink_windows": False},
        {"sg": 1, "hs": 1, "negative": 3, "rates": True},
        {"sg": 1, "negative": 20, "ns_exponent": 0, "window": 13, "shrink_windows": False},
        {"sg": 1, "hs": 1, "negative": 3, "window": 10**9},
    ],
    ids=str,
)
def test_other_parameters(parameters):
    assert_equals_reference(Rig(sentences(), vector_size=17, compute_loss=True, **parameters))


@pytest.mark.parametrize(("rate", "block"), [(0.025, 10), (0.1, 2), (0.2, 2)])
def test_blocks_shrink_as_the_rate_rises(rate, block):
    rig = Rig(sentences(), sg=1, window=8, vector_size=17, compute_loss=True)
    assert_equals_reference(rig, rate=rate, block=block)


@pytest.mark.parametrize("registers", [16, 32])
@pytest.mark.parametrize("negative", [5, 7, 8])
def test_lists_that_lose_most_draws_to_the_target(negative, registers, monkeypatch):
    """The code depends on the processor's registers, and any processor can run that of another."""
    construct = Simd.__init__

    def with_registers(simd, *arguments):
        construct(simd, *arguments)
        simd.registers = registers

    monkeypatch.setattr(Simd, "__init__", with_registers)
    monkeypatch.setattr("wordkiln.training.threads.plan.job_kernel", job_kernel.__wrapped__)
    monkeypatch.setattr("wordkiln._core.code_cache.load", lambda *_: None)
    monkeypatch.setattr("wordkiln._core.code_cache.store", lambda *_: None)
    counts = np.array([1000, 10, 1])
    rig = Rig(
        [[0, 1, 2] * 20], counts=counts, negative=negative, rates=True, vector_size=17, compute_loss=True
    )
    assert_equals_reference(rig, rate=0.03)


def test_repetitive_text_is_trained_a_word_at_a_time(monkeypatch):
    monkeypatch.undo()
    assert_equals_reference(Rig(sentences(), sg=1, vector_size=17, compute_loss=True), block=1)


def test_blocks_shrink_where_one_word_is_drawn_many_times():
    assert_equals_reference(Rig(sentences(), sg=1, negative=20, vector_size=17, compute_loss=True), block=2)


@pytest.mark.parametrize("mode", MODES)
def test_private_rows_with_locks_and_rates(mode):
    text = [*sentences(), list(range(1100))]
    locks = np.resize(np.float32([1, 0, 0.5]), 1100)
    rig = Rig(text, locks=locks, rates=True, threads=2, vector_size=17, compute_loss=True, **MODES[mode])
    assert_equals_reference(rig, locks)
    assert np.array_equal(rig.weights["vectors"][locks == 0], rig.start["vectors"][locks == 0])


@pytest.mark.parametrize("threads", [1, 2])
def test_staged_rows_give_the_same_bits(threads, monkeypatch):
    monkeypatch.setattr(staging, "WRITE_BACK_SECONDS", -1)
    text, parameters = (
        [*sentences(), list(range(1500))],
        {"sg": 1, "hs": 1, "negative": 3, "threads": threads},
    )
    plain, staged = (Rig(text, vector_size=17, compute_loss=True, **parameters) for _ in range(2))
    plain.train()
    with staging.Staging([staged.trainer]).rows_for(tokens=1200 * staging.TOKENS_PER_ROW) as catch_up:
        staged.train()
        for name, matrix in staged.weights.items():
            assert np.array_equal(matrix[:1200], staged.start[name][:1200])
        catch_up()
        assert np.array_equal(staged.weights["vectors"], plain.weights["vectors"])
        staged.train(), plain.train()
    assert all(np.array_equal(staged.weights[name], plain.weights[name]) for name in plain.weights)
    scratch = staged.trainer.scratch
    assert (scratch.outputs.rows == scratch.hidden.ctypes.data).all(), "addresses of freed memory are left"


@pytest.mark.parametrize("sg", [0, 1])
def test_a_tree_60_deep(sg):
    counts = 2 ** np.arange(61)
    rig = Rig([list(range(61))], counts=counts, sg=sg, hs=1, vector_size=17, compute_loss=True)
    assert rig.plan.depth == 60
    assert_equals_reference(rig)


@pytest.mark.parametrize(("level_nodes", "plain_depth"), [(1, 1), (4, 4), (30, WARM_DEPTH)])
def test_each_node_has_its_own_rate_below_the_level_top(level_nodes, plain_depth):
    counts = 2 ** np.arange(61)
    rig = Rig(
        [list(range(61))],
        counts=counts,
        rates=True,
        level_nodes=level_nodes,
        hs=1,
        vector_size=17,
        compute_loss=True,
    )
    assert rig.plan.tables.paths.plain_depth == plain_depth
    assert_equals_reference(rig)


@entry
def _merge(matrices, theirs, mine):
    matrix = matrices.vectors
    copy_hot_rows(16, matrices)
    for column in range(16):
        matrix.rows[0, column] += theirs[column]
        matrix.copies[0, column] += mine[column]
    merge_hot_rows(16, matrices)


@pytest.mark.parametrize(
    ("theirs", "mine", "merged"),
    [
        ((0, 0), (1, 2), (1, 2)),
        ((1, 0), (0, 2), (1, 2)),
        ((1, 0), (1, 0), (1, 0)),
        ((1, 0), (3, 1), (3, 1)),
        ((2, 0), (1, 1), (2, 1)),
        ((2, 0), (-1, 0), (1, 0)),
    ],
)
def test_merge_leaves_out_what_others_did(theirs, mine, merged):
    weights = np.ones((3, 16), np.float32)
    _merge(
        Matrices(Matrix(weights[:1], weights[:0], weights[1:2], weights[2:], np.ones(1))),
        np.pad(np.float32(theirs), (0, 14)),
        np.pad(np.float32(mine), (0, 14)),
    )
    np.testing.assert_allclose(weights[0], 1 + np.pad(merged, (0, 14)), atol=1e-6)
