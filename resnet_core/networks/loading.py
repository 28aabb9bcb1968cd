"""Get the network that the user names, or else the article's, fitted to the images."""

import ast
import functools
import importlib.util
import inspect
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional, Union

import tensorflow.compat.v1 as tf

from resnet_core.data.spec import MNIST_SPEC, ImageSpec
from resnet_core.errors import BadInput
from resnet_core.networks import blame, imagenet
from resnet_core.networks.blame import OURS
from resnet_core.networks.network import SHIPPED, SOURCE, Network
from resnet_core.words import list_of, size_of

GENERAL = Path(__file__).resolve().with_name("general.py")
NetworkSource = Union[str, "os.PathLike[str]", Callable[..., Any]]  # FILE, FILE:FUNCTION or itself


def load_network(source: NetworkSource) -> Network:
    """A file is executed."""
    if callable(source):
        code = b""
        with suppress(OSError, TypeError):  # typed at a prompt, or no plain function
            code = inspect.getsource(source).encode()
        return Network(source, getattr(source, "__name__", "the function"), code)
    if str(source) in imagenet.LAYOUTS and not os.path.isfile(source):
        return imagenet.imagenet_network(str(source))
    file, _, name = str(source).rpartition(":")
    if os.path.exists(source) or not (file and name.isidentifier()):
        file, name = str(source), ""
    path = Path(file)
    try:
        code = path.read_bytes()
    except OSError as error:
        raise BadInput(f"The network {path} can't be read: {error.strerror}.") from None
    names: Dict[str, Any] = {"__name__": "network", "__file__": str(path)}
    with tf.Graph().as_default(), blame.executing(file, path):
        imported = sys.modules.pop("resnet_slim", None)  # it may have been edited since
        try:
            exec(compile(code, file, "exec", dont_inherit=True), names)
        finally:
            sys.modules.update({"resnet_slim": imported} if imported else {})
    function = names.get(name or "inference")
    if not callable(function):
        own = [key for key, x in names.items() if getattr(x, "__globals__", None) is names]
        hint = f"Name one of its functions as {file}:NAME: {list_of(own)}." if own else ""
        raise BadInput(f"{path} defines no `{name or 'inference'}`. {hint}".strip())
    shown = (path.name if OURS in path.parents else file) + (f":{name}" if name else "")
    return Network(_in_arg_scope(function, name, names), shown, code, path)


def _in_arg_scope(function: Callable[..., Any], name: str, names: Dict[str, Any]) -> Any:
    """TF-Slim's nets keep their batch norm apart: `vgg_16` belongs inside `vgg_arg_scope()`."""
    stems = [key[: -len("_arg_scope")] for key in names if key.endswith("_arg_scope")]
    stem = max((one for one in stems if name.startswith(one)), key=len, default=None)
    if not stem:
        return function

    @functools.wraps(function)
    def scoped(*arguments: Any, **keywords: Any) -> Any:
        with names["slim"].arg_scope(names[f"{stem}_arg_scope"]()):
            return function(*arguments, **keywords)

    return scoped


def default_path() -> Path:
    found = importlib.util.find_spec("resnet_slim")
    return Path(found.origin if found and found.origin else OURS / "resnet_slim.py").resolve()


def network_for(source: Optional[NetworkSource], spec: ImageSpec) -> Network:
    """The one given; else resnet_slim.py if the images fit it; else its blocks, fitted to them."""
    if not source:
        _warn_of_unused_copy(default_path())
    network = load_network(source or default_path())
    if spec.fits_the_article:
        return network
    if not source and _statements(network.source) == _statements((SHIPPED / SOURCE).read_bytes()):
        return load_network(GENERAL)
    if not network.classes_parameter:
        _require_fit(network, spec)
    return network


def _statements(source: bytes) -> List[str]:
    """Those of `inference`, without its docstring, comments and layout."""
    found = [x for x in ast.parse(source).body if getattr(x, "name", "") == "inference"]
    if len(found) != 1 or not isinstance(found[0], ast.FunctionDef):
        return []
    body = found[0].body[bool(ast.get_docstring(found[0])) :]
    return [ast.dump(node) for node in (found[0].args, *found[0].decorator_list, *body)]


def _require_fit(network: Network, spec: ImageSpec) -> None:
    """With a fixed batch size, TensorFlow checks every reshape while it builds."""

    def fits(spec: ImageSpec) -> bool:
        with tf.Graph().as_default():
            images = tf.placeholder(tf.float32, [1, spec.pixels])
            logits = network.inference(images, spec, is_training=True)
        shapes = [op.outputs[0].shape for op in images.consumers() if op.type == "Reshape"]
        is_scrambled = any(x.rank == 4 and tuple(x.as_list()[1:]) != spec.shape for x in shapes)
        return not is_scrambled and logits.shape.as_list()[0] in (1, None)

    try:
        if fits(spec):
            return
    except BadInput as error:
        try:
            fits(MNIST_SPEC)
        except BadInput as other:  # then the images aren't the cause
            raise (other if network.path == default_path() else error) from None
    raise BadInput(
        f"{network} is not written for images of {size_of(spec.shape)} in {len(spec.classes):,} "
        "classes. Change its reshape and its last layer, or give it the form `inference(inputs, "
        f"num_classes)`, which gets images in their shape. {GENERAL} is the article's in that form."
    )


def _warn_of_unused_copy(used: Path) -> None:
    here = Path("resnet_slim.py")
    if here.is_file() and here.read_bytes().splitlines() != used.read_bytes().splitlines():
        logging.getLogger(__name__).warning(
            "This folder has a different resnet_slim.py, which is not used: %s is. "
            "To use yours, add --network resnet_slim.py.",
            used,
        )
