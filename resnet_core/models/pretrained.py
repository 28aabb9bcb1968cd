"""The ImageNet weights of "ResNet strikes back" (Wightman et al., 2021), from timm.

This is the only code that uses the network. A safetensors file holds numbers, and nothing to run.
"""

import hashlib
import os
from pathlib import Path
from typing import Dict, NamedTuple, Tuple

import numpy as np
from safetensors import SafetensorError  # type: ignore[attr-defined]
from safetensors.numpy import load_file

from resnet_core import files
from resnet_core.errors import BadInput
from resnet_core.networks.imagenet import LAYOUTS

FILE = "model.safetensors"
CREDIT = "The weights are timm's (Wightman et al., 2021), trained on ImageNet, under Apache-2.0."
# PyTorch's names for batch norm's variables, and slim's.
NORM_NAMES = {
    "weight": "gamma",
    "bias": "beta",
    "running_mean": "moving_mean",
    "running_var": "moving_variance",
}


class Pin(NamedTuple):
    revision: str
    sha256: str


PINS = {
    "resnet18": Pin(
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    "resnet34": Pin(
        "0e8757122c4c09b15fb9300c0fd09b3fe89e28bf",
        "829a220f9529d2b1ffdc8719d3273463001e0daf411eaf1916865d9db62c0ed2",
    ),
    "resnet50": Pin(
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
    ),
}


def is_pretrained(start: str) -> bool:
    """A run folder may be called resnet18 too. Then that is meant."""
    return start.endswith(".safetensors") or (start in PINS and not os.path.exists(start))


def download(name: str) -> Path:
    """Into Hugging Face's cache, unless it is there. HF_ENDPOINT names a mirror."""
    from huggingface_hub import constants, hf_hub_download

    repository, (revision, sha256) = f"timm/{name}.a1_in1k", PINS[name]
    try:
        path = Path(hf_hub_download(repository, FILE, revision=revision))
    except (OSError, ValueError) as error:
        address = f"{constants.ENDPOINT}/{repository}/resolve/{revision}/{FILE}"
        cause = error.strerror if isinstance(error, OSError) and error.filename else "no answer"
        raise BadInput(
            f"The weights of {name} can't be downloaded ({cause}). Set HF_ENDPOINT to a mirror of "
            f"the Hugging Face hub, or get {address} elsewhere and give --from {FILE}."
        ) from None
    if hashlib.sha256(path.read_bytes()).hexdigest() != sha256:
        raise BadInput(f"{path.resolve()} is not the published file. Delete it, and try again.")
    return path


def load_weights(start: str) -> Tuple[str, Dict[str, np.ndarray]]:
    """Which of the networks the weights are for, and their values by slim's names and layouts."""
    path = download(start) if start in PINS else Path(start)
    try:
        tensors = load_file(str(path))
    except (OSError, SafetensorError, TypeError) as error:
        if path.is_file():
            with path.open("rb") as file:
                files.refuse_stand_in(file.read(100), path)
        raise BadInput(f"{path} can't be read as a safetensors file: {error}.") from None
    weights = {}
    for key in list(tensors):
        scope, _, kind = key.replace(".", "/").rpartition("/")
        value = tensors.pop(key).astype(np.float32, copy=False)
        if value.ndim > 1:  # [out, in, rows, columns] becomes [rows, columns, in, out]
            weights[f"{scope}/weights"] = np.ascontiguousarray(np.moveaxis(value, (0, 1), (-1, -2)))
        elif scope == "fc":
            weights["fc/biases"] = value
        elif kind in NORM_NAMES:
            weights[f"{scope}/{NORM_NAMES[kind]}"] = value
    for name, (block, units) in reversed(list(LAYOUTS.items())):
        last = f"layer3/{units[2] - 1}/conv{3 if block.__name__ == 'bottleneck' else 2}/weights"
        if last in weights and f"layer3/{units[2]}/conv1/weights" not in weights:
            return name, weights
    raise BadInput(f"{path} has the weights of none of {', '.join(LAYOUTS)}, as timm names them.")
