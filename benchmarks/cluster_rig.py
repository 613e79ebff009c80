"""Dask clusters on this machine, for benchmarks and tests. Everything in them listens on 127.0.0.1 only."""

import contextlib
import logging

from distributed import Client, Nanny, Scheduler, SpecCluster, Worker

LOCAL = {"host": "127.0.0.1", "protocol": "tcp", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


@contextlib.contextmanager
def local_client(workers, threads=1, processes=False):
    """Workers talk over TCP, whether they are processes or run in this one."""
    options = LOCAL | {"nthreads": threads, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    worker = {"cls": Nanny if processes else Worker, "options": options}
    scheduler = {"cls": Scheduler, "options": LOCAL | {"port": 0}}
    with (
        SpecCluster(
            dict.fromkeys(range(workers), worker), scheduler, worker, silence_logs=logging.CRITICAL
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client
