"""Write files so that a kill, a power cut or a full disk never leaves half of one."""

import json
import math
import os
import secrets
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Dict, Iterable, Optional, Union

from resnet_core.errors import BadInput, NotPermitted

AnyPath = Union[str, "os.PathLike[str]"]

PARTIAL = ".*.partial"  # the names of what is still being written


def write(path: Path, content: bytes) -> None:
    try:
        if is_stream(path):
            with path.open("ab") as file:
                file.write(content)
            return
        target = path.resolve()  # a link stays a link
        partial = target.with_name(PARTIAL.replace("*", secrets.token_hex(6)))
        try:
            partial.write_bytes(content)
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            put_in_place(partial, target)
        finally:
            with suppress(FileNotFoundError):
                partial.unlink()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # a full disk names no file


def put_in_place(draft: Path, target: Path) -> None:
    """Once this returns, `target` is on the disk. Until then, what was there before still is."""
    for path in [*draft.rglob("*"), draft]:
        sync(path)
    os.replace(draft, target)
    sync(target.parent)


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError:
        if not path.is_dir():  # some network file systems can't sync a folder
            raise
    finally:
        os.close(descriptor)


def is_stream(path: Path) -> bool:
    """Whether it is a pipe, a terminal or the like, which is written into and never replaced."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return path.exists() and not path.is_dir() and (is_descriptor or not path.is_file())


def write_json(path: Path, record: Dict[str, Any]) -> None:
    write(path, (json.dumps(record, indent=2, allow_nan=False) + "\n").encode())


def finite(value: float) -> Optional[float]:
    """JSON has no NaN or infinity, so those are written as null."""
    return value if math.isfinite(value) else None


def make_folder(path: Path) -> None:
    missing = [folder for folder in (path, *path.parents) if not folder.exists()]
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(f"Can't make the folder {path}", error) from None
    for folder in missing:
        sync(folder.parent)


def require_writable(folder: Path) -> None:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise _unwritable(f"Can't write into {folder}", error) from None


def _unwritable(what: str, error: OSError) -> BadInput:
    kind = NotPermitted if isinstance(error, PermissionError) else BadInput
    return kind(f"{what}: {error.strerror}. Choose another folder.")


def refuse_stand_in(start: bytes, name: object) -> None:
    """What a failed download or clone leaves in a file's place."""
    if start.lstrip()[:9].lower().startswith((b"<!doctype", b"<html", b"<?xml", b"<head")):
        raise BadInput(f"{name} is an HTML page, not data. Download the file itself.")
    if start.startswith(b"version https://git-lfs"):
        raise BadInput(f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")


def prepare_outputs(
    outputs: Iterable[Optional[Path]],
    inputs: Iterable[Union[Path, str, None]],
    force: bool,
    may_be_folder: bool = False,
) -> None:
    """Make sure, before any work is done, that the outputs can be written and nothing is lost."""
    paths = [path for path in outputs if path and (path.is_block_device() or not is_stream(path))]
    if len({_identity(path) for path in paths}) < len(paths):
        raise BadInput(f"{paths[0]} and {paths[1]} are one file. Give each output its own.")
    refuse_overwriting(paths, inputs)
    for path in paths:
        if path.is_dir() and not may_be_folder:
            raise BadInput(f"{path} is a folder. Name a file.")
        if os.path.lexists(path) and not force:
            raise BadInput(f"{path} exists. Choose another name, or add --force to replace it.")
    for path in paths:
        make_folder(path.parent)
        require_writable(path.resolve().parent)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[Union[Path, str, None]]) -> None:
    existing = [path for path in outputs if path.exists()]
    taken = {_identity(one): path for path in existing for one in (path, *path.rglob("*"))}
    for source in inputs if taken else ():
        if source and _identity(source) in taken:
            output = taken[_identity(source)]
            raise BadInput(
                f"Writing {output} would destroy the input {source}. Choose another name."
            )


def _identity(path: Union[Path, str]) -> object:
    """The same for every link to a file, and every spelling of its path."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
