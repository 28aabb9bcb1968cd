"""Write a run's checkpoints, and delete the old ones only once a later one is on the disk."""

import shutil
import tempfile
from pathlib import Path
from typing import List, Optional

import tensorflow.compat.v1 as tf
from tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

from resnet_core import files
from resnet_core.runs import checkpoints


def name_of(step: int) -> str:
    return f"my_model-{step}"  # the blog's


def saved_in(folder: Path) -> List[Path]:
    """The run's own checkpoints, newest first."""
    found = checkpoints.prefixes_in(folder)
    return [prefix for prefix in found if prefix.name == name_of(checkpoints.step_of(prefix))]


def save(folder: Path, step: int, saver: tf.train.Saver, session: tf.Session, meta: bytes) -> None:
    before, after = files.PARTIAL.split("*")
    with tempfile.TemporaryDirectory(after, before, folder.resolve()) as scratch:
        draft = Path(scratch, name_of(step))
        draft.with_suffix(".meta").write_bytes(meta)
        saver.save(session, str(draft), write_meta_graph=False, write_state=False)
        # The index comes last, so a checkpoint that has one is whole.
        for file in sorted(checkpoints.files_of(draft), key=lambda file: file.suffix == ".index"):
            files.put_in_place(file, folder / file.name)


def prune(folder: Path, step: int, good: Optional[str]) -> None:
    """After saving `step`: keep the newest two up to it, any later ones, and the last good one."""
    earlier = [p for p in saved_in(folder) if checkpoints.step_of(p) <= step]
    kept = earlier[:2] + [p for p in earlier[2:] if p.name == good]
    names = [prefix.name for prefix in kept]  # without folders, so that the run can be moved
    state = CheckpointState(model_checkpoint_path=names[0], all_model_checkpoint_paths=names[::-1])
    files.write(folder / "checkpoint", str(state).encode())
    for file in folder.glob("my_model-*.*"):
        prefix = folder / checkpoints.SUFFIX.sub("", file.name)
        number = checkpoints.step_of(prefix)
        if prefix.name == name_of(number) and number < step and prefix not in kept:
            file.unlink()
    for leftover in folder.glob(files.PARTIAL):  # of a killed run
        shutil.rmtree(leftover) if leftover.is_dir() else leftover.unlink()
