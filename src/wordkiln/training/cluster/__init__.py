"""The back end for a Dask cluster. docs/cluster.md explains the method.

On the client, `backend` runs the steps, `corpus` knows which worker has which of the `partitions`, and
`coordinator` makes the calls. On each worker, a `lease` passes them to a `worker`. That trains a `replica` of
the weights, and merges it with the others' through an `exchange`, as `rounds` and `damping` say.
"""

from typing import TYPE_CHECKING

from wordkiln._core.lazy import lazy_names
from wordkiln.errors import ClusterError

if TYPE_CHECKING:
    from wordkiln.training.cluster.backend import ClusterBackend
    from wordkiln.training.cluster.transport import connect

__all__ = ["ClusterBackend", "ClusterError", "connect"]

# A worker imports `lease` on its event loop, which must not wait for Numba.
__getattr__ = lazy_names(__name__, {"ClusterBackend": "backend", "connect": "transport"})
