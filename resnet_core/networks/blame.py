"""Show a fault in a network at the lines of its own file, and not in our stack or TensorFlow's."""

import linecache
import logging
import sys
import threading
import traceback
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, Iterator, List, Optional
from unittest import mock

import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.errors import BadInput

OURS = Path(__file__).resolve().parents[2]
CALLER = str(Path(__file__).with_name("network.py"))
NO_NETWORKS = (
    OURS / "resnet_core",
    OURS / "resnet_commands",
    OURS / "train.py",
    Path(traceback.__file__).resolve().parent,
    Path(sys.prefix, "bin").resolve(),
)


ONE_AT_A_TIME = threading.RLock()  # building a network changes the whole process for a moment


@contextmanager
def executing(name: str, path: Optional[Path]) -> Iterator[None]:
    """Run a network's code. What it raises is shown at its own lines."""
    beside = [str(path.resolve().parent)] if path else []
    with ONE_AT_A_TIME, mock.patch.object(sys, "path", [*beside, *sys.path]):
        # It is built several times, and must draw the same NumPy constants each time.
        state = np.random.get_state()
        np.random.seed(0)
        try:
            with redirect_stdout(sys.stderr):
                yield
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            frames = [tuple(frame) for frame in traceback.extract_tb(error.__traceback__)]
            cause = "".join(traceback.format_exception_only(type(error), error))
            raise BadInput(f"The network {name} failed:\n{explained(frames, cause)}") from None
        finally:
            np.random.set_state(state)


@contextmanager
def running() -> Iterator[None]:
    """An op that fails in a session is shown at the line of the network file that made it.

    Meanwhile TensorFlow doesn't remark that each of its own functions is deprecated.
    """
    logger, only_errors = logging.getLogger("tensorflow"), logging.Filter()
    only_errors.filter = lambda record: record.levelno >= logging.ERROR  # type: ignore[method-assign]
    logger.addFilter(only_errors)
    try:
        yield
    except tf.errors.ResourceExhaustedError:
        raise MemoryError from None
    except tf.errors.OpError as error:
        frames = error.op.traceback if error.op else []
        raise BadInput(f"The network can't be run:\n{explained(frames, error.message)}") from None
    finally:
        logger.removeFilter(only_errors)


def refusal(network: object, op: tf.Operation, fault: str) -> BadInput:
    cause = f"Its op {op.name} ({op.type}) {fault}."
    return BadInput(f"{network} can't be used:\n{explained(op.traceback, cause)}")


def explained(frames: List[Any], cause: str) -> str:
    """The frames of a stack that lie in network files, and the start of the cause."""
    calls = [n for n, frame in enumerate(frames) if frame[0] == CALLER]
    frames = frames[calls[-1] :] if calls else frames  # what led there is the user's script
    own: List[Any] = [tuple(frame)[:4] for frame in frames if _is_network(frame[0])]
    lines = [line[:300] for line in cause.split("[[node")[0].strip().splitlines()[:5]]
    return "".join(traceback.format_list(own[-4:])) + "\n".join(lines)


def _is_network(name: str) -> bool:
    path = Path(name).resolve()
    has_lines = path.is_file() or name in linecache.cache  # a notebook's cells are no files
    is_library = "site-packages" in path.parts or {path, *path.parents} & {*NO_NETWORKS}
    return path.name == "resnet_slim.py" or (has_lines and not is_library)
