"""Compiled code: SIMD lanes, the logistic step, the objectives and the architectures."""
