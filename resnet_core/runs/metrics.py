"""metrics.jsonl: what a run did at each step."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Dict, Iterator

from resnet_core import files

NAME = "metrics.jsonl"
Metrics = Dict[str, Any]  # step, loss, and at checks such as validation_accuracy


def logged_steps(folder: Path) -> Iterator[Metrics]:
    """The steps that are logged, in order. Damaged lines are passed over."""
    last = 0
    with suppress(FileNotFoundError), (folder / NAME).open("rb") as file:
        for line in file:
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                metrics = json.loads(line)
                numbers = all(isinstance(x, (int, float, type(None))) for x in metrics.values())
                if numbers and isinstance(metrics["step"], int) and metrics["step"] > last:
                    last = metrics["step"]
                    yield metrics


def series(folder: Path, name: str) -> Dict[int, float]:
    """From step to value, for the steps that have this metric."""
    return {line["step"]: line[name] for line in logged_steps(folder) if line.get(name) is not None}


def _line(metrics: Metrics) -> bytes:
    return json.dumps(metrics).encode() + b"\n"


class Log:
    """Continues the file after step `start`, dropping what a killed run wrote beyond it."""

    def __init__(self, folder: Path, start: int) -> None:
        kept = [_line(metrics) for metrics in logged_steps(folder) if metrics["step"] <= start]
        self.lost = start - len(kept)
        files.write(folder / NAME, b"".join(kept))
        self.file = (folder / NAME).open("ab")

    def add(self, step: int, loss: float, check: Dict[str, float]) -> Metrics:
        numbers = {name: files.finite(x) for name, x in {"loss": loss, **check}.items()}
        metrics = {"step": step, **numbers}
        self.file.write(_line(metrics))
        self.file.flush()
        return metrics

    def sync(self) -> None:
        os.fsync(self.file.fileno())

    def close(self) -> None:
        self.file.close()
