import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

from resnet_commands import process

process.set_up()  # before OpenCV and TensorFlow load

from resnet_commands import cli, signals
from resnet_core import load_model
from resnet_core.data import datasets
from resnet_core.networks import loading

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
TRAIN_PY = ROOT / "train.py"
# Small enough to build and train in a moment, with one of everything that the article has.
TINY = """
import tensorflow as tf
import tf_slim as slim

def inference(inputs, num_classes):
    x = slim.max_pool2d(slim.conv2d(inputs, 8, 3), 4, 4)
    x = x + slim.conv2d(x, 8, 3, scope="branch")
    return slim.fully_connected(slim.dropout(slim.flatten(x), 0.9), num_classes, activation_fn=None)
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def command(capsys, caplog, tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RESNET_SLIM_IMAGE", raising=False)
    handlers = {number: signal.getsignal(number) for number in signals.SIGNALS}

    def run(*words):
        caplog.clear()
        try:
            status = cli.main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return Result(status, out, err + "\n".join(caplog.messages))

    yield run
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def spawn(tmp_path, monkeypatch):
    """Starts `python train.py` as a process of its own."""
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    processes = []

    def start(*words, **options):
        words = [sys.executable, TRAIN_PY, *map(str, words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(words, cwd=tmp_path, **pipes, **options))
        return processes[-1]

    yield start
    for child in processes:
        child.kill()
        child.wait()


@pytest.fixture(scope="session")
def mnist():
    return datasets.mnist()


@pytest.fixture(scope="session")
def article():
    return loading.load_network(loading.default_path())


@pytest.fixture
def edited(tmp_path):
    """Writes a small network's file, with each old text replaced by the new one after it."""

    def write(*changes, name="net.py", text=TINY):
        for old, new in zip(changes[::2], changes[1::2]):
            assert old in text
            text = text.replace(old, new, 1)
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture(scope="session")
def model():
    return load_model()


@pytest.fixture(scope="session")
def digits(mnist, tmp_path_factory):
    path = tmp_path_factory.mktemp("digits") / "digits.npz"
    np.savez(path, x=mnist.train.images[:1400], y=mnist.train.labels[:1400])
    return path


@pytest.fixture(scope="session")
def tiny():
    """The small network as a function, as a notebook has it."""
    names = {}
    exec(TINY, names)
    return names["inference"]


@pytest.fixture(scope="session")
def small_set(mnist, tmp_path_factory):
    """200 labelled images with no parts, so that a run's own test takes no time."""
    path = tmp_path_factory.mktemp("data") / "small.npz"
    np.savez(path, x=mnist.train.images[:200], y=mnist.train.labels[:200])
    return path
