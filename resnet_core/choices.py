"""The names and numbers that users choose among. They stand here so that --help is quick."""

import numbers
from typing import Any, Collection, Dict

from resnet_core.errors import BadInput

SEED = 1  # one on which the blog's training gets off the ground; 0 is not
MAX_PIXELS = 150_000_000  # of a picture
RECIPES = {
    "quick": "seconds",
    "best": "minutes",
    "plain": "the textbook loop",
    "blog": "the published script's training",
    "tune": "a gentle one for --from",
    "head": "only the last layer, for --from",
    "reader": "best, which also learns what is no digit",
}
NAMES: Dict[str, Collection[str]] = {
    "recipe": RECIPES,
    "optimizer": ("sgd", "momentum", "adam", "muon"),
    "augment": ("none", "shift", "mirror", "distort"),
    "images": ("photos", "handwriting"),
    "format": ("savedmodel", "frozen", "tflite", "onnx", "npz"),
    "init": ("identity", "random"),
}
WHOLE_NUMBERS = {
    "seed": range(2**31 - 1),
    "steps": range(1, 10**7 + 1),
    "batch_size": range(1, 5001),
    "size": range(4, 1025),
    "threads": range(1, 257),
    "depth": range(8, 303, 6),
}
LARGEST_FLOAT = 1e38  # about float32's


def check(**settings: Any) -> None:
    """Refuse a setting that is out of range. Any that isn't listed above is a positive number."""
    for name, value in settings.items():
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if name in NAMES:
            fits = isinstance(value, str) and value in NAMES[name]
            wanted = f"one of {', '.join(NAMES[name])}"
        elif name in WHOLE_NUMBERS:
            allowed = WHOLE_NUMBERS[name]
            fits = is_number and isinstance(value, numbers.Integral) and int(value) in allowed
            wanted = f"a whole number from {allowed[0]} to {allowed[-1]}"
            if name == "depth":
                wanted = f"6n+2, up to {allowed[-1]}: try 8, 14, 20, 32, 44, 56 or 110"
        else:
            fits, wanted = is_number and 0 < value < LARGEST_FLOAT, "a positive number"
        if value is not None and not fits:
            raise BadInput(f"The {name.replace('_', ' ')} is {value!r}, but must be {wanted}.")
