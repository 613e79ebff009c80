"""What a kernel is compiled for."""

from typing import NamedTuple

from wordkiln.method.config import Config


class Variant(NamedTuple):
    """The parameters that shape the machine code. Runs that differ only in others share a kernel."""

    size: int
    sg: int
    hs: int
    negative: int
    mean: int
    average_error: int
    position_weights: int
    loss: int
    cutoff: int
    """Whether a pair with an extreme score is skipped."""

    @classmethod
    def of(cls, config: Config, cutoff: bool = False) -> "Variant":
        is_cbow = not config.sg
        return cls(
            size=config.vector_size,
            sg=config.sg,
            hs=config.hs,
            negative=config.negative,
            mean=int(is_cbow and config.cbow_mean),
            average_error=int(is_cbow and config.average_error),
            position_weights=int(config.position_weights),
            loss=int(config.compute_loss),
            cutoff=int(cutoff),
        )
