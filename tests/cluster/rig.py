"""Ways to watch a cluster's training, and to break it."""

import time

import psutil

from benchmarks.cluster_rig import local_client
from wordkiln.progress import Progress
from wordkiln.training.cluster.exchange import Exchange

__all__ = ["Watcher", "die_at_exchange", "local_client", "wait_until"]


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.05)
    raise AssertionError("it did not come to pass within 30 seconds")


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
    all_reduce = Exchange.all_reduce

    def dying(exchange, *arguments):
        if exchange.count == number:
            psutil.Process().kill()
        return all_reduce(exchange, *arguments)

    Exchange.all_reduce = dying
