"""A network as a value: a function from a file or a notebook, and how to call it."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Dict, Optional

import tensorflow.compat.v1 as tf

from resnet_core.data.spec import ImageSpec
from resnet_core.errors import BadInput
from resnet_core.networks import blame, modes

SHIPPED = Path(__file__).parents[1] / "models" / "shipped"  # its graphs are the article's
SOURCE = "network.py.txt"  # a model's copy of its network's code, which is never executed


@dataclass(frozen=True)
class Network:
    """Typical use:

        network = load_network("examples/batch_norm.py")
        logits = network.inference(images, spec, is_training=True)

    `function` has one of two forms, and the second may leave `is_training` out:

        inference(inputs)                            inputs: [batch, pixels], the article's
        inference(inputs, num_classes, is_training)  inputs: [batch, height, width, channels]
    """

    function: Callable[..., Any]
    name: str
    source: bytes
    path: Optional[Path] = None

    def __str__(self) -> str:
        return self.name

    @property
    def classes_parameter(self) -> Optional[str]:
        rest = list(inspect.signature(self.function).parameters.values())[1:]
        needed = [
            p.name for p in rest if p.default is p.empty and p.kind == p.POSITIONAL_OR_KEYWORD
        ]
        names = [p.name for p in rest if p.name == "num_classes"] + needed
        return next((name for name in names if name != "is_training"), None)

    def inference(
        self, images: tf.Tensor, spec: ImageSpec, is_training: bool, dropout: Optional[bool] = None
    ) -> tf.Tensor:
        """[batch, classes] logits for images from 0 to 1, flat or in the spec's shape.

        Dropout and batch norm follow `is_training`, also where the function doesn't pass it on.
        """
        extra: Dict[str, Any] = {}
        shape, classes = [spec.pixels], len(spec.classes)
        if self.classes_parameter:
            extra[self.classes_parameter], shape = classes, list(spec.shape)
        if "is_training" in inspect.signature(self.function).parameters:
            extra["is_training"] = is_training
        if images.shape.as_list()[1:] != shape:
            images = tf.reshape(images, [-1, *shape])
        dropout = is_training if dropout is None else dropout
        with blame.executing(self.name, self.path), modes.mode(is_training, dropout):  # noqa: SIM117
            with modes.collecting_from_keras(images):
                result = self.function(images, **extra)
        # TF-Slim's own nets return their end points too, and logits of [batch, 1, 1, classes].
        logits = result[0] if isinstance(result, (tuple, list)) and result else result
        if not isinstance(logits, tf.Tensor):
            raise BadInput(f"{self} must return the logits, not {result!r:.60}.")
        logits = _before_softmax(logits)
        sizes = logits.shape[1:]
        if logits.shape.rank and sizes.num_elements() not in (None, classes):
            raise BadInput(
                f"{self} gives logits of shape {sizes.as_list()} for each image, but there are "
                f"{classes} classes. Give it the form `inference(inputs, num_classes)`, and end "
                "in a layer with `num_classes` outputs."
            )
        logits = logits if logits.shape.rank == 2 else tf.reshape(logits, [-1, classes])
        logits.set_shape([None, classes])
        return logits


def _before_softmax(output: tf.Tensor) -> tf.Tensor:
    """The loss applies a softmax of its own, so one at the network's end is passed over."""
    op = output.op
    while op.type in ("Identity", "Reshape", "Squeeze"):
        op = op.inputs[0].op
    return op.inputs[0] if op.type == "Softmax" else output
