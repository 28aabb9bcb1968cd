"""Every command and flag. This imports nothing heavy, so that --help answers at once."""

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Callable, Dict, Optional, Sequence

from resnet_core import VERSION, choices
from resnet_core.errors import BadInput

RECIPES = "; ".join(f"{name}: {what}" for name, what in choices.RECIPES.items())


def _number(name: str, text: str) -> Any:
    """The library's own check, with argparse's way of reporting."""
    value: Any = text
    with suppress(ValueError):
        value = int(text) if name in choices.WHOLE_NUMBERS else float(text)
    try:
        choices.check(**{name: value})
    except BadInput as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return value


def _numeric(name: str, help: str, metavar: str = "N") -> Dict[str, Any]:
    parse: Callable[[str], Any] = partial(_number, name)
    return dict(type=parse, metavar=metavar, help=help)


def _path(metavar: str, help: str, **more: Any) -> Dict[str, Any]:
    return dict(type=Path, metavar=metavar, help=help, **more)


def _choice(name: str, help: str, **more: Any) -> Dict[str, Any]:
    return dict(choices=list(choices.NAMES[name]), help=help, **more)


SHARED: Dict[str, Dict[str, Any]] = {
    "seed": _numeric("seed", f"fixes weights, dropout and batches (default: {choices.SEED})"),
    "steps": _numeric("steps", "how many batches to train on"),
    "threads": _numeric("threads", "default: the CPUs that the process may use"),
    "batch-size": _numeric("batch_size", "images in a step"),
    "learning-rate": _numeric("learning_rate", "default: one that works", "X"),
    "size": _numeric("size", "scale and crop the images to N x N (default for photos: 32)"),
    "data": _path("PATH", "picture folders, IDX files, or an .npz, .csv or .zip (default: MNIST)"),
    "network": _path(
        "FILE[:FUNCTION]",
        "a Python file that defines `inference`, or the function named. It is executed, with "
        "your rights. Default: resnet_slim.py, or what a run has stored",
    ),
    "out": _path("DIR", "the run folder; an unfinished run continues (default: new, in runs/)"),
    "model": _path("PATH", "a run folder or checkpoint (default: the shipped model)"),
    "json": dict(action="store_true", help="print the result as JSON"),
    "force": dict(action="store_true", help="replace an output that exists"),
}
BARE_SIZE = _numeric("size", "for a bare checkpoint: the side of its images")

# For each command: its purpose, its own flags, and those that it shares with others.
COMMANDS: Dict[str, Any] = {
    "train": (
        "train a network",
        {
            "--recipe": _choice("recipe", f"{RECIPES} (default: quick)"),
            "--from": _path(
                "MODEL",
                "start from resnet18, resnet34, resnet50, a run, a checkpoint or `shipped`",
                dest="start",
            ),
            "--epochs": _numeric("epochs", "passes over the training images, in place of --steps"),
            "--optimizer": _choice("optimizer", "default: the recipe's"),
            "--augment": _choice(
                "augment", "how to vary the training images. Only `mirror` mirrors"
            ),
            "--images": _choice(
                "images",
                "scale and crop them, or convert them as ink on paper (the default for digits)",
            ),
        },
        "network data size steps batch-size learning-rate seed threads out",
    ),
    "summary": (
        "list a network's layers and sums with their shapes and costs",
        {
            "--model": _path("PATH", "the network of this run"),
            "--check": _path("FILE", "exit with 1 unless it is as in this earlier --json"),
        },
        "network data size json",
    ),
    "compare": (
        "check our training against the blog's script, stage by stage",
        {
            "--script": _path(
                "FILE",
                "your copy of resnet_mnist.py. The file is executed, with your rights. "
                "Without it, numbers recorded from the published script are used",
            ),
            "--timeout": _numeric(
                "timeout", "stop a script that makes no step for this long (default: 60)", "SECONDS"
            ),
            "--record": _path("FILE", "store the script's numbers"),
            "--optimizer": dict(choices=["sgd", "momentum", "adam"], help="default: adam"),
            "--learning-rate": _numeric("learning_rate", "default: the blog's 0.01", "X"),
        },
        "network batch-size seed steps threads json force",
    ),
    "evaluate": (
        "measure a model's accuracy on a labelled data set",
        {
            "--mistakes": _path("PNG", "draw the most confident mistakes"),
            "--confusion": _path("PNG", "draw the confusion matrix"),
            "--size": BARE_SIZE,
        },
        "model network data threads json force",
    ),
    "predict": (
        "read the handwriting in pictures, or classify any images",
        {
            "inputs": _path("FILE_OR_FOLDER", "pictures, folders of them, or data sets", nargs="*"),
            "--data": _path(
                "PATH",
                "a data set, labelled or not. With pictures and a bare checkpoint, it only tells "
                "the images and classes",
            ),
            "--csv": _path("FILE", "write the answers as CSV"),
            "--sheet": _path("PNG", "draw each picture beside what the network saw"),
            "--features": _path("PNG", "draw what each layer makes of one picture"),
            "--size": BARE_SIZE,
        },
        "model network threads json force",
    ),
    "export": (
        "write a model in a format that outlives TensorFlow 1",
        {
            "--format": _choice("format", "what to write", required=True),
            "--out": _path("PATH", "where to write it", required=True),
            "--data": _path("PATH", "for a bare checkpoint: a set with its images and classes"),
            "--size": BARE_SIZE,
        },
        "model network force",
    ),
    "plot": (
        "draw several runs' curves together, and list their settings and results",
        {
            "runs": _path("RUN", "run folders", nargs="+"),
            "--out": _path("PNG", "default: a new plot.png"),
        },
        "force",
    ),
    "degradation": (
        "show that depth hurts a plain network, and helps a residual one",
        {
            "--depths": {**_numeric("depth", "default: 20 56"), "nargs": "+"},
            "--seed": {**SHARED["seed"], "nargs": "+"},
            "--init": _choice("init", "how a residual block starts (default: as the identity)"),
        },
        "steps data size threads out",
    ),
}


def parse(argv: Optional[Sequence[str]]) -> argparse.Namespace:
    main = argparse.ArgumentParser(
        prog="resnet-slim",
        description="A 2018 article's residual network for MNIST, on TensorFlow 1.15 and slim.",
        epilog="`resnet-slim COMMAND --help` lists a command's flags.",
    )
    main.add_argument("--version", action="version", version=f"resnet-slim {VERSION}")
    commands = main.add_subparsers(dest="command", metavar="COMMAND")
    for name, (purpose, own, shared) in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose)
        for flag, options in {**own, **{f"--{x}": SHARED[x] for x in shared.split()}}.items():
            command.add_argument(flag, **options)
    args, unknown = main.parse_known_args(argv)
    if not args.command:
        main.exit(2, main.format_help())
    if unknown:  # argparse would show the main usage, which lists no flags
        commands.choices[args.command].error(f"unrecognized arguments: {' '.join(unknown)}")
    return args
