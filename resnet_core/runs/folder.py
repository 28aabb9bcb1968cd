"""Make a run folder, and hold it so that only one process works in it."""

import fcntl
import os
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Callable, Iterator, Optional

from resnet_core import files
from resnet_core.errors import BadInput
from resnet_core.runs.records import RESULT, RUN, Record, Result, Settings, State, load_record

LOCK = ".lock"
# What a file manager, a file system or a killed first write may leave in an empty folder.
HARMLESS = (".DS_Store", "Thumbs.db", "desktop.ini", "lost+found", LOCK, files.PARTIAL)


def new_folder(name: str) -> Path:
    """Make a folder under runs/ that nobody else has."""
    files.make_folder(Path("runs"))
    files.require_writable(Path("runs"))
    stem = f"runs/{name}-{time.strftime('%Y%m%d-%H%M%S')}"
    for attempt in count(1):
        folder = Path(stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir()
            break
        except FileExistsError:
            continue
    files.sync(folder.parent)
    return folder


def finish(
    folder: Path, settings: Settings, threads: int, work: Callable[[Record], Optional[Result]]
) -> Record:
    """The record of the run with these settings. Unless it has a result, `work` is asked for one,
    and gives none if it was stopped."""
    record_of(folder, settings)  # a folder that isn't this run's isn't touched, even by the lock
    if not (folder / RESULT).exists():
        files.make_folder(folder)
        files.require_writable(folder)
        with _held(folder):
            record = record_of(folder, settings)
            if not record:
                record = Record(settings, State(threads))
                record.save(folder)
            result = None if (folder / RESULT).exists() else work(record)
            if result:
                replace(record, result=result).save(folder)
    record = load_record(folder)
    assert record
    return record


def record_of(folder: Path, settings: Settings) -> Optional[Record]:
    """The folder's record, if it is the run with these settings; None for a new folder."""
    record = load_record(folder, RUN)
    if not record:
        others = [p.name for p in sorted(folder.glob("*")) if not any(map(p.match, HARMLESS))]
        if others:
            raise BadInput(
                f"{folder} is not a run folder and not empty (it holds {others[0]}). "
                "Choose a new or empty --out."
            )
        return None
    differences = record.settings.differences(settings)
    if differences:
        advice = "Repeat its settings to continue it, or choose another --out."
        raise BadInput("\n".join([f"{folder} holds a different run:", *differences, advice]))
    return record


@contextmanager
def _held(folder: Path) -> Iterator[None]:
    """The kernel releases this lock however the process ends. NFS needs a file open to write."""
    path = folder / LOCK
    with path.open("ab") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = os.path.samestat(os.fstat(lock.fileno()), path.stat())  # or it was just removed
        except (BlockingIOError, FileNotFoundError):
            held = False
        if not held:
            raise BadInput(f"A live run holds {folder}. Stop it, or choose another --out.")
        try:
            yield
        finally:
            path.unlink()
