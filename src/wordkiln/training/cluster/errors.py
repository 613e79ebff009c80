"""What can go wrong on a cluster."""

from wordkiln.errors import TrainingError


class ClusterError(TrainingError):
    """The cluster cannot be reached, or cannot do the work."""


class WorkerLostError(ClusterError):
    """A worker has gone, and its work must be given to others."""


class HaltedError(ClusterError):
    """The client has called off what a worker was doing."""
