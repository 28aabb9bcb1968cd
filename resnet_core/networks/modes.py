"""Switch a network between training and evaluation, whichever library its layers come from."""

import sys
from contextlib import ExitStack, contextmanager
from typing import Any, Dict, Iterator, List

import tensorflow.compat.v1 as tf
from tensorflow.python.keras import backend
from tensorflow.python.keras.engine.base_layer import Layer
from tensorflow.python.keras.layers.normalization import BatchNormalizationBase
from tensorflow.python.layers.base import Layer as LegacyLayer
from tensorflow.python.ops import nn_ops
from tensorflow.python.util import tf_decorator, tf_inspect

from resnet_core.networks import wiring

SLIMS = ("tf_slim", "tensorflow.contrib.slim", "tensorflow_core.contrib.slim")


@contextmanager
def mode(is_training: bool, dropout: bool) -> Iterator[None]:
    """Layers that aren't told follow `is_training`. In evaluation all do, whatever they're told."""
    with ExitStack() as stack:
        stack.enter_context(backend.learning_phase_scope(int(is_training)))
        # These default to `training=False`. With None they ask Keras' learning phase.
        classes = tf.layers.Dropout, tf.layers.BatchNormalization
        for layer in (tf.layers.dropout, tf.layers.batch_normalization, *(x.call for x in classes)):
            function = tf_decorator.unwrap(layer)[1]
            names = tf_inspect.getfullargspec(function).args[-len(function.__defaults__) :]
            defaults = {**dict(zip(names, function.__defaults__)), "training": None}
            stack.enter_context(_replaced(function, "__defaults__", (*defaults.values(),)))
        if not is_training:  # each copy of slim keeps its own scopes
            for slim in filter(None, map(sys.modules.get, SLIMS)):
                stack.enter_context(slim.arg_scope([slim.batch_norm], is_training=False))
            # Most batch norms end in this class, also those that are told `is_training=True`.
            stack.enter_context(_replaced(BatchNormalizationBase, "_get_training_value", _never))
        if not dropout:  # every dropout ends in this function, under whatever name it is called
            stack.enter_context(_replaced(nn_ops.dropout_v2, "__code__", _keep_all.__code__))
        yield


def _never(*_: object) -> bool:
    return False


def _keep_all(
    x: Any, rate: Any, noise_shape: Any = None, seed: Any = None, name: Any = None
) -> Any:
    return x


@contextmanager
def _replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def collecting_from_keras(images: tf.Tensor) -> Iterator[None]:
    """Keras' layers keep their penalties and updates to themselves. Put them with all others."""
    called: Dict[Any, None] = {}
    call = Layer.__call__

    def noting(layer: Layer, *arguments: Any, **keywords: Any) -> Any:
        called[layer] = None
        return call(layer, *arguments, **keywords)

    with _replaced(Layer, "__call__", noting):
        yield
    inner = {one for layer in called for one in _inner_layers(layer)}
    for layer in (x for x in called if x not in inner and not isinstance(x, LegacyLayer)):
        found = {
            tf.GraphKeys.REGULARIZATION_LOSSES: layer.losses,
            tf.GraphKeys.UPDATE_OPS: layer.updates,
        }
        for key, item in ((key, item) for key, items in found.items() for item in items):
            # A functional model also has those of its own `Input`, which nothing feeds.
            sources = {*wiring.ancestors(getattr(item, "op", item))} - {
                *wiring.ancestors(images.op)
            }
            if all(op.type != "Placeholder" for op in sources):
                images.graph.add_to_collection(key, item)


def _inner_layers(layer: Any) -> List[Any]:
    direct = getattr(layer, "_layers", ())
    return [
        one for inner in direct for one in (inner, *_inner_layers(inner)) if isinstance(one, Layer)
    ]
