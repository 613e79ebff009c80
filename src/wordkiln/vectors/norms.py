"""A matrix that remembers its rows' lengths for as long as nobody can have changed it."""

import numpy as np

from wordkiln.search import row_norms


class NormedMatrix:
    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self.measured = False

    def lend(self) -> np.ndarray:
        return self.array

    def norms(self) -> np.ndarray:
        self.measured = True
        return row_norms(self.array)
