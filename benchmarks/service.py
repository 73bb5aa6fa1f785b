"""Stolp as a user reaches it: a real `stolp serve`, over HTTP, with default requests."""

import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from stolp_core.methods import METHODS
from tests.service.running import serving

ROUTES = (*METHODS, "auto")


class Training(NamedTuple):
    seconds: float  # from the train request to the finished version
    version: dict


def as_csv(case):
    return case.features.assign(label=case.labels).to_csv(index=False).encode()


@contextmanager
def warm_server():
    with TemporaryDirectory() as folder, serving(Path(folder)) as server:
        server.wait_for("worker ready")
        yield server


def train(server, route, dataset):
    start = time.perf_counter()
    number = server.train("benchmark", route, dataset=dataset, target="label")
    seconds = time.perf_counter() - start
    return Training(seconds, server.http.get(f"/v1/models/benchmark/versions/{number}").json())


def train_and_score(server, route, training, test):
    """The new version, and its probabilities for the test rows."""
    version = train(server, route, server.upload(as_csv(training))).version
    predictions = server.predict("benchmark", as_csv(test), version=version["version"])
    return version, np.array([prediction["probabilities"] for prediction in predictions])
