"""Random numbers for compiled code. Each is a hash of a seed and a counter, so threads share no state."""

from numba import int64, uint64

from wordkiln._core.jit import helper


@helper
def random_bits(seed: int, counter: int) -> int:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    bits = uint64(seed) + uint64(counter) * uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    return bits ^ (bits >> uint64(31))


@helper
def below(bits: int, bound: int) -> int:
    """A number in range(bound), from the upper half of `bits`."""
    return int64(((bits >> uint64(32)) * uint64(bound)) >> uint64(32))
