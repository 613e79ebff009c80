"""The back end for a Dask cluster. docs/cluster.md explains the method.

The client runs `backend`, `text` and `crew`. Each worker runs a `member`, whose `replica` of the weights is
merged with the others' as `rounds` and `damping` say.
"""

from wordkiln.training.cluster.backend import ClusterBackend
from wordkiln.training.cluster.crew import connect
from wordkiln.training.cluster.errors import ClusterError

__all__ = ["ClusterBackend", "ClusterError", "connect"]
