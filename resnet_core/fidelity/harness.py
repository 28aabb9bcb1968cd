"""Inside the script's process: apply the seed, threads, data and step limit, and watch it."""

import faulthandler
import io
import logging
import os
import runpy
import signal
import sys
import threading
import time
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, NoReturn, Optional

import tensorflow as tf
from tensorflow.contrib.learn.python.learn.datasets import base
from tensorflow.python.client.session import BaseSession

from resnet_core.data.readers.finding import MNIST
from resnet_core.fidelity import trace
from resnet_core.fidelity.watcher import Watcher
from resnet_core.networks import sessions


class Harness:
    def __init__(self, scratch: Path, steps: int) -> None:
        self.scratch, self.steps = scratch, steps
        self.watcher = Watcher(self.before_step)
        self.printed = io.StringIO()

    def before_step(self) -> None:
        (self.scratch / "heartbeat").touch()
        if self.watcher.steps == self.steps:  # the last step's prints and saves are done by now
            self.end()
        if self.watcher.steps == 1:  # in case it hangs later
            trace.save(self.watcher.trace, self.scratch / "trace.npz")

    def end(self, error: Optional[BaseException] = None) -> NoReturn:
        """Hand over the trace, and leave without running any more of the script."""
        if isinstance(error, SystemExit) and not error.code:
            error = None
        try:
            lines = self.printed.getvalue().splitlines()
            # TensorFlow's reader, not the script, announces each file with "Extracting".
            self.watcher.finish([line for line in lines if not line.startswith("Extracting ")])
            if self.watcher.steps and not error:
                self.swap_checkpoints()
        except Exception as later:
            error = error or later
        trace.save(self.watcher.trace, self.scratch / "trace.npz")
        if error:
            print(_explain(error), file=sys.stderr, flush=True)
        os._exit(1 if error else 0)

    def swap_checkpoints(self) -> None:
        """Save with an ordinary Saver, as the script does. Then load ours, once it is there."""
        session, seen = self.watcher.session, self.watcher.trace["checkpoints"]
        with session.graph.as_default():
            saver = tf.train.Saver()
        saver.save(session, str(self.scratch / "script"), write_meta_graph=False)
        while not (self.scratch / "ours.index").exists():
            (self.scratch / "heartbeat").touch()
            time.sleep(0.05)
        try:
            seen["the script's checkpoint"] = self.watcher.logits()
            saver.restore(session, str(self.scratch / "ours"))
            seen["our checkpoint"] = self.watcher.logits()
        except (tf.errors.OpError, ValueError):
            pass  # it has other variables or inputs, and the table will show them as missing


def _explain(error: BaseException) -> str:
    """A traceback without the frames of TensorFlow and of this harness."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(
            part in frame.filename for part in ("/fidelity/", "/runpy.py", "/site-packages/")
        )
    ]
    message = "".join(traceback.format_exception_only(type(error), error)).splitlines()[:5]
    return "".join(traceback.format_list(frames[-3:])) + "\n".join(message)


def _apply_settings(seed: int, threads: int) -> None:
    new_graph, new_session = tf.Graph.__init__, BaseSession.__init__

    def seeded(self: tf.Graph) -> None:
        new_graph(self)
        self.seed = seed

    def threaded(self: tf.Session, target: str = "", graph: Any = None, config: Any = None) -> None:
        config = config or tf.ConfigProto()
        config.MergeFrom(sessions.config(threads, faithful=True))
        new_session(self, target, graph, config)

    def shipped(name: str, folder: str, _: str) -> str:
        own = Path(folder, name)
        return str(own if own.exists() else MNIST / name)

    tf.set_random_seed(seed)
    tf.Graph.__init__, BaseSession.__init__, base.maybe_download = seeded, threaded, shipped


def _leave_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(1)
    os.killpg(0, signal.SIGKILL)


def main() -> None:
    script, scratch, seed, steps, threads = sys.argv[1:]
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    faulthandler.register(signal.SIGUSR1, all_threads=False)
    threading.Thread(target=_leave_with, args=[os.getppid()], daemon=True).start()
    harness = Harness(Path(scratch), int(steps))
    (harness.scratch / "heartbeat").touch()
    _apply_settings(int(seed), int(threads))
    BaseSession.close = lambda _: None  # its variables are still needed when the script is done
    sys.argv, sys.path[0] = [script], str(Path(script).parent)
    with harness.watcher.watching(), redirect_stdout(harness.printed):
        try:
            runpy.run_path(script, run_name="__main__")
        except BaseException as error:
            harness.end(error)
        harness.end()
