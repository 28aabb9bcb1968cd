"""The entry point: parse, set up, run one command, and turn expected failures into messages."""

import logging
import os
import signal
import sys
import warnings
from argparse import Namespace
from typing import NoReturn, Optional, Sequence

from resnet_commands import advice, arguments, commands, process, signals
from resnet_core import parallel
from resnet_core.errors import BadInput, Failure, Interrupted, NotPermitted

NO_MEMORY = "There is not enough memory. Allow more, or use fewer or smaller images at a time."


def program(argv: Optional[Sequence[str]] = None) -> NoReturn:
    """Every file is closed by the end of `main`, so skip Python's slow teardown of TensorFlow."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed; the next file to be opened would take its place
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    os._exit(main(argv))


def main(argv: Optional[Sequence[str]] = None) -> int:
    args = arguments.parse(argv)
    signals.install()
    logging.basicConfig(format="resnet-slim: %(message)s")
    for name in ("matplotlib", "tf2onnx"):  # they remark on their caches and their options
        logging.getLogger(name).setLevel(logging.CRITICAL)
    warnings.filterwarnings("ignore", module="PIL|matplotlib|pandas")
    process.set_up()
    for stream in (sys.stdout, sys.stderr):  # `program` ends without flushing them
        stream.reconfigure(line_buffering=True, errors="backslashreplace")  # type: ignore[attr-defined]
    try:
        return _run(args)
    except BrokenPipeError:  # such as `predict | head`
        return 128 + signal.SIGPIPE
    except Interrupted as stop:
        advice.warn_if_unmounted(stop.folder)
        logging.error("Stopped. To continue: %s", advice.how_to_continue(args, stop.folder))
        return 128 + getattr(stop.__cause__, "signal", signal.SIGINT)
    except signals.Stopped as stop:
        logging.error("Stopped.")
        return 128 + stop.signal
    except MemoryError:
        logging.error(NO_MEMORY)
        return 1
    except (BadInput, Failure, OSError) as error:
        logging.error("%s%s", error, advice.how_to_get_rights() * isinstance(error, NotPermitted))
        return 2 if isinstance(error, (BadInput, PermissionError)) else 1


def _run(args: Namespace) -> int:
    if args.command != "plot" and "tensorflow" not in sys.modules:
        reading = None
        if args.command in ("train", "compare", "degradation") and not vars(args).get("data"):
            from resnet_core.data import datasets

            sys.setswitchinterval(2e-4)  # unpacking needs Python's lock often, and briefly
            reading = parallel.in_background(datasets.mnist)  # which remembers what it has read
        process.import_tensorflow()
        if reading:
            reading.result()
    return int(getattr(commands, args.command)(args))
