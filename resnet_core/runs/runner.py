"""Carry a training through a run folder: resume it, log it, save it, and stop when asked."""

import logging
import math
import platform
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Dict, Iterator, Optional

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core import VERSION, files, scores
from resnet_core.data.datasets import Dataset
from resnet_core.data.hashes import SeenImages
from resnet_core.data.parts import Part
from resnet_core.errors import Failure
from resnet_core.networks import graphs, sessions
from resnet_core.networks.network import SOURCE, Network
from resnet_core.runs import metrics, resuming, saving
from resnet_core.runs.events import Events
from resnet_core.runs.progress import Progress
from resnet_core.runs.records import ONE_DEPTH, Record, Result
from resnet_core.training.loop import Step, Training
from resnet_core.training.recipes import Recipe

# A run is saved at the first check after so many steps, and in any case after so many seconds.
SAVE_STEPS, SAVE_SECONDS = 50, 15
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    recipe: Recipe
    network: Network
    graphs: graphs.Graphs
    data: Dataset
    threads: Optional[int]  # if they were asked for
    started: float  # when this stretch of work began
    weights: sessions.Values = field(default_factory=dict)  # to start from
    seen: SeenImages = field(default_factory=SeenImages)  # by the model that they are from
    other_tests: Dict[str, Part] = field(default_factory=dict)  # of what is rehearsed

    def save_seen(self, folder: Path) -> None:
        trained = np.concatenate([x.hashes for x in (self.data.train, self.data.rehearsed) if x])
        self.seen.adding(trained, self.data.validation.hashes).save(folder)


class Runner:
    def __init__(self, folder: Path, record: Record, job: Job) -> None:
        self.folder, self.record, self.job = folder, record, job
        self.started, state = job.started - record.state.seconds, record.state
        threads, seed = job.threads or state.threads, record.settings.seed
        self.training = Training(job.recipe, job.network, job.data, seed, threads, job.graphs)
        if job.weights:
            sessions.assign(self.training.session, job.weights)
        resuming.resume(self.training, folder, record.settings, job.graphs)
        self.saved_step = self.training.step
        if threads != state.threads and self.saved_step:
            logger.warning("Other threads round differently: the run won't be bit-identical.")
            state.earlier_threads.append({"until_step": self.saved_step, "threads": state.threads})
        state.threads = threads

    def train(self, stop: threading.Event, on_trouble: Callable[[Step], None] = id) -> None:  # type: ignore[assignment]
        """To the end, to a step whose numbers aren't finite, or until `stop` is set."""
        training, health, last_save = self.training, self.record.health, time.monotonic()
        with training.graph.as_default():
            meta = training.saver.export_meta_graph()
        with self.writing():
            self.job.graphs.save(self.folder)
            self.job.save_seen(self.folder)
            files.write(self.folder / SOURCE, self.job.network.source)
            log = metrics.Log(self.folder, training.step)
            events = Events(self.folder, meta.graph_def.SerializeToString())
        if log.lost:
            logger.warning(
                "metrics.jsonl lacks %d of the steps so far, so the curves will.", log.lost
            )
        is_watched = self.record.settings.kind != ONE_DEPTH  # there, not learning is a result
        progress = Progress(training, "" if is_watched else f"{self.job.network}  ")
        with closing(log), closing(events), closing(progress):
            for step in training.steps():
                with self.writing():
                    events.add(log.add(step.number, step.loss, step.check))
                if not all(map(math.isfinite, [step.loss, *step.check.values()])):
                    health.failure = f"the loss is not finite at step {step.number:,}"
                    return
                is_last = step.number == self.job.recipe.steps or stop.is_set()
                is_due = bool(step.check) and step.number >= self.saved_step + SAVE_STEPS
                is_due = is_due or is_last or time.monotonic() - last_save > SAVE_SECONDS
                if step.check and is_watched:
                    self._watch(step, is_due, on_trouble)
                if is_due:
                    if not step.check:
                        training.checker.settle()
                    self._save(log, meta.SerializeToString())
                    last_save = time.monotonic()
                progress.show(step)
                if is_last:
                    return

    def result(self, train_images: int) -> Result:
        """After `train`: the scores on the test, and on so many of the training images."""
        checker, data = self.training.checker, self.job.data
        versions = {
            "python": platform.python_version(),
            "tensorflow": tf.__version__,
            "numpy": np.__version__,
            "resnet-slim": VERSION,
        }
        about = dict(test_images=len(data.test), last_step=self.training.step, versions=versions)
        logits = checker.logits(data.test) if self.saved_step == self.job.recipe.steps else np.nan
        if not np.isfinite(logits).all():
            self.record.health.failure = f"the loss is not finite at step {self.training.step:,}"
            return Result(None, **about)  # type: ignore[arg-type]
        answers, labels = logits.argmax(axis=1), data.test.labels
        accuracy, after = float(np.mean(answers == labels)), None
        if self.record.settings.before:
            others = {name: checker.accuracy(part) for name, part in self.job.other_tests.items()}
            after = {"test": accuracy, **others}
        is_uneven = any(scores.are_uneven(np.bincount(x)) for x in (labels, data.train.labels))
        return Result(
            test_accuracy=accuracy,
            interval=scores.wilson_interval(accuracy, data.test.distinct),
            baseline=scores.baseline(labels),
            balanced_accuracy=scores.balanced_accuracy(answers, labels) if is_uneven else None,
            train_accuracy=files.finite(checker.accuracy(data.train.sample(train_images))),
            test_is_seen=data.test_is_seen,
            after=after,
            **about,  # type: ignore[arg-type]
        )

    def close(self) -> None:
        self._note_time()
        self.training.session.close()

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, tf.errors.OpError) as error:
            cause = error.strerror if isinstance(error, OSError) else error.message.splitlines()[0]
            raise Failure(
                f"Can't write into {self.folder}: {cause}. Earlier checkpoints are intact. "
                f"Make room, then continue with the same settings and --out {self.folder}."
            ) from None

    def _watch(self, step: Step, is_saved: bool, on_trouble: Callable[[Step], None]) -> None:
        recipe, data, health = self.job.recipe, self.job.data, self.record.health
        was_well = not health.failure
        health.update(
            step.number, step.check, data.train.sample(recipe.check_images), recipe.patience
        )
        if is_saved and health.is_good(step.check, data.validation.sample(recipe.check_images)):
            health.last_good_checkpoint = saving.name_of(step.number)
        if health.failure and was_well and step.number < recipe.steps:
            on_trouble(step)

    def _note_time(self) -> None:
        self.record.state.seconds = round(time.monotonic() - self.started, 2)

    def _save(self, log: metrics.Log, meta: bytes) -> None:
        """Each thing is on the disk before the next relies on it."""
        training = self.training
        with self.writing():
            log.sync()
            saving.save(self.folder, training.step, training.saver, training.session, meta)
            self.saved_step = training.step
            self._note_time()
            self.record.save(self.folder)
            saving.prune(self.folder, training.step, self.record.health.last_good_checkpoint)
