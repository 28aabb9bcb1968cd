"""Sessions: how they use the cores, setting variables, and classifying many images."""

import weakref
from typing import Callable, Dict, List, Optional

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.core.protobuf.config_pb2 import CallableOptions

from resnet_core import parallel
from resnet_core.data.parts import to_floats
from resnet_core.errors import BadInput
from resnet_core.networks import graphs, wiring

Values = Dict[str, np.ndarray]  # of variables, by name
BATCH_PIXELS = 25_000  # larger batches outgrow the processor's cache
# But the networks for large images have so many weights that reading those should be shared.
SMALLEST_BATCH, MOST_PIXELS = 4, 250_000
ALIGNMENT = 64  # bytes. TensorFlow copies a fed array that starts anywhere else, at every run


def config(threads: int, faithful: bool = False) -> tf.ConfigProto:
    """At one thread count results repeat exactly. Another rounds differently."""
    settings = tf.ConfigProto(
        intra_op_parallelism_threads=threads,
        inter_op_parallelism_threads=min(threads, 2),
        use_per_session_threads=True,
    )
    if not faithful:  # of TensorFlow's rewrites, only fusing ops wins back the time that it takes
        settings.graph_options.rewrite_options.optimizers.append("remap")
        settings.graph_options.rewrite_options.meta_optimizer_iterations = 1
    return settings


def assign(session: tf.Session, values: Values) -> None:
    """Set variables by name. Feeding their initialisers adds no op to the graph."""
    variables = wiring.saved_variables(session.graph)
    feed = {variables[name].initializer: x for name, x in values.items() if name in variables}
    session.run(list(feed), {op.inputs[1]: value for op, value in feed.items()})


def aligned(array: np.ndarray) -> np.ndarray:
    if array.__array_interface__["data"][0] % ALIGNMENT == 0:
        return array
    room = np.empty(array.nbytes + ALIGNMENT, np.uint8)
    copy = room[-room.ctypes.data % ALIGNMENT :][: array.nbytes].view(array.dtype)
    copy[:] = array.ravel()
    return copy.reshape(array.shape)


class Classifier:
    """Runs an inference graph on any weights. Each core takes batches of its own."""

    def __init__(self, graph: tf.GraphDef, threads: int) -> None:
        self.graph, self.threads = graphs.imported(graph), threads
        settings = config(threads=1)
        # Ops run on the thread that asks.
        settings.inter_op_parallelism_threads, settings.use_per_session_threads = -1, False
        self.session = tf.Session(graph=self.graph, config=settings)
        self.input, self.output = (
            self.graph.get_tensor_by_name(f"{name}:0") for name in (graphs.INPUT, graphs.OUTPUT)
        )
        fed = (node.name for node in graph.node if node.op == "Placeholder")
        self.names = [name for name in fed if name != graphs.INPUT]  # of the weights
        self.calls: Dict[tf.Tensor, Callable[..., List[np.ndarray]]] = {}
        weakref.finalize(self, self.calls.clear)  # at exit, while TensorFlow can still free them

    def feed(self, images: np.ndarray, weights: Values) -> Dict[object, np.ndarray]:
        floats = to_floats(images).reshape(-1, *self.input.shape.as_list()[1:])
        return {self.input: floats, **{f"{name}:0": value for name, value in weights.items()}}

    def logits(
        self, images: np.ndarray, weights: Values, layer: Optional[tf.Tensor] = None, size: int = 0
    ) -> np.ndarray:
        """[count, classes], for images of bytes. Or else the output of an earlier `layer`.
        Batches have this `size`, or else the fastest."""
        pixels = images[0, ..., 0].size
        size = size or max(1, BATCH_PIXELS // pixels, min(SMALLEST_BATCH, MOST_PIXELS // pixels))
        wanted = self.output if layer is None else layer
        if wanted not in self.calls:  # `Session.run` would check every weight's feed every time
            feeds = [self.input.name, *(f"{name}:0" for name in self.names)]
            options = CallableOptions(feed=feeds, fetch=[wanted.name])
            self.calls[wanted] = self.session._make_callable_from_options(options)
        values = [aligned(np.asarray(weights[name])) for name in self.names]
        result = np.empty((len(images), *wanted.shape.as_list()[1:]), np.float32)

        def fill(start: int) -> None:
            batch = images[start : start + size]
            (logits,) = self.calls[wanted](self.feed(batch, {})[self.input], *values)
            if len(logits) != len(batch):
                raise BadInput(
                    f"The network gives {len(logits)} rows of logits for {len(batch)} images. "
                    "Check its reshapes."
                )
            result[start : start + size] = logits

        parallel.in_parallel(fill, range(0, len(images), size), self.threads)
        return result


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
