"""Commands to suggest, spelled for the way the program was started."""

import os
import shlex
import sys
from argparse import Namespace
from pathlib import Path

DOCKER = 'docker run --rm --user "$(id -u):$(id -g)" -v "$PWD:/work" resnet-slim'
DOCKER_RIGHTS = (
    ' Or give `docker run` --user "$(id -u):$(id -g)", or under rootless Docker --user 0. '
    'Under SELinux, mount the folder as -v "$PWD:/work:z".'
)


def _in_image() -> bool:
    return "RESNET_SLIM_IMAGE" in os.environ


def command(*words: object) -> str:
    program = (
        DOCKER if _in_image() else shlex.quote(os.environ.get("RESNET_SLIM_RUN", "resnet-slim"))
    )
    return " ".join([program, *(shlex.quote(str(word)) for word in words)])


def warn_if_unmounted(folder: Path) -> None:
    """In a container with no volume, say that the run goes when the container does."""
    if not _in_image():
        return
    lines = Path("/proc/self/mounts").read_bytes().splitlines()
    mounts = {line.split()[1].replace(b"\\040", b" ") for line in lines} - {b"/"}
    folder = folder.resolve()
    if not mounts & {bytes(path) for path in (folder, *folder.parents)}:
        kept = folder.parent if folder.parent.name == "runs" else folder
        copy = f"docker cp {os.uname().nodename}:{shlex.quote(str(kept))} ."
        print(
            f"This run lives only in this container. Without --rm, `{copy}` copies it out.\n"
            f"To keep results from the start, mount a volume: {command('train')}",
            file=sys.stderr,
        )


def how_to_get_rights() -> str:
    return DOCKER_RIGHTS if _in_image() else ""


def how_to_continue(args: Namespace, folder: Path) -> str:
    words = [args.command]
    for name, value in vars(args).items():
        if value is not None and name not in ("command", "out", "threads"):  # a run knows its own
            flag = "--from" if name == "start" else "--" + name.replace("_", "-")
            words += [flag, *(value if isinstance(value, list) else [value])]
    return command(*words, "--out", folder)
