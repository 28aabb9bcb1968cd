"""Find and read TensorFlow 1 checkpoints. Only their tensors are read, never a graph."""

import logging
import re
import tempfile
from pathlib import Path
from typing import Dict, Iterable, List, Optional, Sequence, Tuple

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf import text_format
from tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

from resnet_core.errors import BadInput

SUFFIX = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
WEIGHTS = re.compile(r"(^|/)(weights|biases|kernel|bias|beta|gamma)$")  # as libraries name them
Values = Dict[str, np.ndarray]
Shapes = Dict[str, List[int]]
TABLE_MAGIC = bytes.fromhex("57fb808b247547db")  # ends a checkpoint of the older, single file


class Damaged(BadInput):
    """A checkpoint that can't be read, as opposed to one of another network."""


def step_of(prefix: Path) -> int:
    number = re.search(r"-(\d+)$", prefix.name)
    return int(number[1]) if number else 0


def prefixes_in(folder: Path) -> List[Path]:
    """A folder's checkpoints, newest first."""
    prefixes = [index.with_suffix("") for index in sorted(folder.glob("[!.]*.index"))]
    prefixes = prefixes or [file for file in sorted(folder.glob("[!.]*")) if _is_single_file(file)]
    return sorted(prefixes, key=step_of, reverse=True)


def _is_single_file(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size < len(TABLE_MAGIC):
        return False
    with path.open("rb") as file:
        file.seek(-len(TABLE_MAGIC), 2)
        return file.read() == TABLE_MAGIC


def files_of(prefix: Path) -> List[Path]:
    found = [file for file in prefix.parent.iterdir() if SUFFIX.sub("", file.name) == prefix.name]
    return [file for file in found if not file.is_dir()]


def candidates(path: Path) -> List[Path]:
    """The checkpoints that `path` may mean, best first: a folder has several."""
    if path.name == "checkpoint" and path.is_file():
        path = path.parent
    prefix = Path(SUFFIX.sub("", str(path)))
    if Path(f"{prefix}.index").is_file() or _is_single_file(prefix):
        return [prefix]
    for folder in (path, path / "model"):  # the blog's script saves into model/
        found = prefixes_in(folder) if folder.is_dir() else []
        if found:
            # The highest number may be left over from an earlier, longer run of the script.
            listed = _listed_in(folder / "checkpoint")
            return sorted(found, key=lambda p: listed.index(p.name) if p.name in listed else 1e9)
    raise BadInput(
        f"{path} {'holds no checkpoint' if path.exists() else 'does not exist'}. "
        "Name a run folder, or a checkpoint such as model/my_model-301."
    )


def _listed_in(state_file: Path) -> List[str]:
    """The names in a `checkpoint` file, newest first. Its folders are stale after any move."""
    try:
        state = text_format.Parse(state_file.read_bytes(), CheckpointState())
    except (OSError, UnicodeDecodeError, text_format.ParseError):
        return []
    paths = [state.model_checkpoint_path, *reversed(state.all_model_checkpoint_paths)]
    return [re.split(r"[/\\]", path)[-1] for path in paths]


def read_checkpoint(prefix: Path, wanted: Optional[Shapes], optional: Iterable[str] = ()) -> Values:
    """The values of variables, or of all. TensorFlow verifies each against its checksum."""
    # TensorFlow takes a path as a pattern, and would miss a folder called run[1].
    with tempfile.TemporaryDirectory() as plain:
        for file in files_of(prefix):
            if file.suffix != ".meta":
                file.open("rb").close()  # a file that we may not read is not a damaged one
                Path(plain, "model" + file.name[len(prefix.name) :]).symlink_to(file.resolve())
        try:
            reader = tf.train.NewCheckpointReader(f"{plain}/model")
            found = reader.get_variable_to_shape_map()
            wanted = found if wanted is None else wanted
            require_fit(prefix, found, wanted, optional)
            return {name: reader.get_tensor(name) for name in {*wanted, *optional} if name in found}
        except tf.errors.OpError as error:
            cause = error.message.splitlines()[0].replace(f"{plain}/model", str(prefix))
            raise Damaged(f"The checkpoint {prefix} is damaged or incomplete ({cause}).") from None


def require_fit(
    source: object, found: Shapes, wanted: Shapes, optional: Iterable[str] = ()
) -> None:
    lines = [
        f"  {name}: {found.get(name, 'missing')}, expected {shape}"
        for name, shape in wanted.items()
        if found.get(name) != shape
    ]
    lines += [  # an optimiser's state is welcome, but further layers would be left out unseen
        f"  {name}: {found[name]}, not in this network"
        for name in sorted(found.keys() - wanted.keys() - set(optional))
        if WEIGHTS.search(name)
    ]
    if lines:
        more = [f"  and {len(lines) - 40:,} more"] if len(lines) > 40 else []
        raise BadInput(
            "\n".join([f"{source} is a checkpoint of another network:", *lines[:40], *more])
        )


def read_first(
    prefixes: Sequence[Path], wanted: Optional[Shapes], optional: Iterable[str] = ()
) -> Tuple[Path, Values]:
    """The first of `prefixes` that isn't damaged. Those passed over are reported."""
    errors = []
    for prefix in prefixes:
        try:
            values = read_checkpoint(prefix, wanted, optional)
        except Damaged as error:
            errors.append(error)
        else:
            for passed_over in errors:
                logging.getLogger(__name__).warning("%s Using %s.", passed_over, prefix.name)
            return prefix, values
    raise errors[0]
