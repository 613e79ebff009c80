"""The tests in gensim's installed wheel."""

import unittest


def cases_of(module):
    """By "class::method"."""
    return {
        f"{type(case).__name__}::{case._testMethodName}": case
        for suite in unittest.defaultTestLoader.loadTestsFromModule(module)
        for case in suite
    }
