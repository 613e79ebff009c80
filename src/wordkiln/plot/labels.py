"""Place labels beside their dots so that none covers another."""

import numpy as np

_CELL = 2.0  # Points. Space is handed out in squares of this size.
_FIRST_RING = 24  # Cells around a dot that are searched first.
_NUDGES = 150


def spread(dots: np.ndarray, sizes: np.ndarray, area: tuple[float, float], clearance: float) -> np.ndarray:
    """Nudge crowded dots apart, until most have room for their label on their right."""
    room = sizes + np.array([2 * clearance + 4 * _CELL, 2 * _CELL])
    shift = np.column_stack([room[:, 0] / 2 - clearance - _CELL, np.zeros(len(dots))])
    # The jitter parts dots that lie on one another.
    centres = dots + np.random.default_rng(0).uniform(-0.1, 0.1, dots.shape)
    for step in range(_NUDGES):
        if step % 5 == 0:
            near = abs(centres[:, None] - centres) < (room[:, None] + room) / 2 + room[:, 1].max()
            first, second = np.nonzero(np.triu(near.all(axis=2), 1))
        apart, needed = centres[first] - centres[second], (room[first] + room[second]) / 2
        overlap = np.maximum(needed - abs(apart), 0).min(axis=1, keepdims=True)
        # Scaled so that a crowd grows round, though its labels are wide.
        away = apart / np.sqrt(needed)
        push = 0.5 * overlap * away / np.maximum(np.linalg.norm(away, axis=1, keepdims=True), 1e-9)
        np.add.at(centres, first, push)
        np.add.at(centres, second, -push)
        centres = np.clip(centres, room / 2 + 2 * clearance, area - room / 2 - 2 * clearance)
    return centres - shift


def place(
    dots: np.ndarray, sizes: np.ndarray, area: tuple[float, float], clearance: float
) -> np.ndarray | None:
    """The lower left corners of boxes of `sizes`, each in the gap nearest its dot; None if one has none.

    Earlier labels choose first. No label comes within `clearance` of a dot's centre.
    """
    taken = np.zeros((int(area[0] / _CELL), int(area[1] / _CELL)), bool)
    for low, high in zip((dots - clearance) // _CELL, np.ceil((dots + clearance) / _CELL), strict=True):
        (left, bottom), (right, top) = np.maximum(low, 0).astype(int), high.astype(int)
        taken[left:right, bottom:top] = True
    corners = []
    for dot, (width, height) in zip(dots / _CELL, np.ceil(sizes / _CELL).astype(int), strict=True):
        for reach in (_FIRST_RING, 4 * _FIRST_RING, max(taken.shape)):
            if corner := _nearest_gap(taken, dot, width, height, reach):
                break
        else:
            return None
        taken[corner[0] : corner[0] + width, corner[1] : corner[1] + height] = True
        corners.append(corner)
    return np.array(corners) * _CELL


def _nearest_gap(
    taken: np.ndarray, dot: np.ndarray, width: int, height: int, reach: int
) -> tuple[int, int] | None:
    x, y = dot
    left, bottom = max(0, int(x) - reach - width), max(0, int(y) - reach - height)
    window = taken[left : int(x) + reach + width, bottom : int(y) + reach + height]
    # A summed-area table gives the taken cells under every position of the box at once.
    sums = np.pad(window.cumsum(0).cumsum(1), ((1, 0), (1, 0)))
    covered = (
        sums[width:, height:] - sums[:-width, height:] - sums[width:, :-height] + sums[:-width, :-height]
    )
    columns, rows = np.nonzero(covered == 0)
    if not len(columns):
        return None
    across, up = left + columns + width / 2 - x, bottom + rows + height / 2 - y
    gap = np.hypot(np.maximum(abs(across) - width / 2, 0), np.maximum(abs(up) - height / 2, 0))
    # Of places equally near, one level with the dot and to its right reads best.
    best = np.argmin(gap + 0.3 * abs(up) + 1.5 * (across < 0))
    return left + int(columns[best]), bottom + int(rows[best])
