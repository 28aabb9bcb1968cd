"""A run's metrics and its graph, as TensorBoard reads them."""

import time
from pathlib import Path

import tensorflow.compat.v1 as tf

from resnet_core.runs import metrics


class Events:
    """Written anew from metrics.jsonl, which keeps one copy of the graph however often a run
    is continued."""

    def __init__(self, folder: Path, graph: bytes) -> None:
        for old in folder.glob("events.out.tfevents.*.resnet-slim"):
            old.unlink()
        name = f"events.out.tfevents.{int(time.time())}.resnet-slim"
        self.file = tf.io.TFRecordWriter(str(folder.resolve() / name))
        self._write(file_version="brain.Event:2")
        self._write(session_log=tf.SessionLog(status=tf.SessionLog.START))
        self._write(graph_def=graph)
        for line in metrics.logged_steps(folder):
            self.add(line)

    def add(self, line: metrics.Metrics) -> None:
        values = [
            tf.Summary.Value(tag=name, simple_value=value)
            for name, value in line.items()
            if name != "step" and value is not None
        ]
        self._write(step=line["step"], summary=tf.Summary(value=values))
        self.file.flush()

    def close(self) -> None:
        self.file.close()

    def _write(self, **fields: object) -> None:
        self.file.write(tf.Event(wall_time=time.time(), **fields).SerializeToString())
