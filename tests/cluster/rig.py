"""Dask clusters for tests and benchmarks. Everything in them listens on 127.0.0.1 only."""

import contextlib
import logging

import psutil
from distributed import Client, Nanny, Scheduler, SpecCluster, Worker

from wordkiln.progress import Progress
from wordkiln.training.cluster.post import Post

LOCAL = {"host": "127.0.0.1", "protocol": "tcp", "dashboard": False, "dashboard_address": "127.0.0.1:0"}


@contextlib.contextmanager
def local_client(workers, threads=1, processes=False):
    """Workers talk over TCP, whether they are processes or run in this one."""
    options = LOCAL | {"nthreads": threads, "memory_limit": 0, "silence_logs": logging.CRITICAL}
    specs = {number: {"cls": Nanny if processes else Worker, "options": options} for number in range(workers)}
    scheduler = {"cls": Scheduler, "options": LOCAL | {"port": 0}}
    with (
        SpecCluster(specs, scheduler, silence_logs=logging.CRITICAL) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


class Watcher(Progress):
    """Counts the trained tokens, and calls `act` once when they pass `tokens`."""

    def __init__(self, tokens=float("inf"), act=None):
        self.tokens, self.act, self.trained, self.is_training = tokens, act, 0, False

    def start(self, stage, total, unit):
        self.is_training = stage == "Training"

    def advance(self, amount):
        self.trained += amount * self.is_training
        if self.trained > self.tokens:
            self.tokens = float("inf")
            self.act()


def die_at_exchange(number):
    """Runs on a worker, which will be killed half-way through a step."""
    exchange = Post.exchange

    def dying(post, *arguments):
        if post._number == number:
            psutil.Process().kill()
        return exchange(post, *arguments)

    Post.exchange = dying
