"""Record a training from outside, by standing between it and `Session.run`.

The same watcher serves the script and our own loop. It fetches more from the steps that the
training makes anyway and adds no op, so the random streams are undisturbed.
"""

import hashlib
from contextlib import contextmanager
from typing import Any, Callable, Dict, Iterator, List, Optional, Sequence
from unittest import mock

import numpy as np
import tensorflow.compat.v1 as tf
from tensorflow.python.client.session import BaseSession

from resnet_core.data import datasets
from resnet_core.data.parts import to_floats
from resnet_core.fidelity.trace import Trace, new_trace
from resnet_core.networks import wiring

RUN = BaseSession.run
INSIDE_LAYERS = ("Conv2D", "MatMul", "BiasAdd")  # their results go straight into an activation


def ancestors(op: tf.Operation) -> List[tf.Operation]:
    return wiring.ancestors(op, control=True)


def describe_ops(logits: tf.Tensor) -> Dict[str, str]:
    """Each op of a network as text. Seeds are left out: the initial weights show those."""

    def name(op: tf.Operation) -> str:
        return "input" if op.type == "Placeholder" else str(op.name)

    def attribute(op: tf.Operation, key: str) -> str:
        value = op.get_attr(key)
        return str(tf.make_ndarray(value).tolist() if key == "value" else value)

    described = {}
    for op in ancestors(logits.op):
        keys = [key for key in sorted(op.node_def.attr) if not key.startswith(("_", "seed"))]
        words = [name(tensor.op) for tensor in op.inputs]
        words += [f"{key}={attribute(op, key)}" for key in keys]
        described[name(op)] = " ".join(f"{op.type}({', '.join(words)})".split())
    return described


def digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array, np.float32)).hexdigest()[:16]


class Watcher:
    def __init__(self, before_step: Callable[[], None] = lambda: None) -> None:
        self.before_step = before_step
        self.trace: Trace = new_trace()
        self.steps = 0
        self.session: tf.Session = None
        self._trains: Dict[tf.Operation, bool] = {}

    @contextmanager
    def watching(self) -> Iterator[None]:
        def run(
            session: tf.Session, fetches: Any, feed_dict: Any = None, *rest: Any, **named: Any
        ) -> Any:
            train_op = self._train_op_in(fetches)
            if train_op is None:
                return RUN(session, fetches, feed_dict, *rest, **named)
            self.before_step()
            if not self.steps:
                self._inspect(session, train_op, fetches)
                self._note_settings(train_op, fetches, feed_dict or {})
            result, seen = RUN(session, [fetches, self._wanted()], feed_dict, *rest, **named)
            self._note(seen, feed_dict or {})
            return result

        with mock.patch.object(BaseSession, "run", run):
            yield

    def finish(self, printed: Sequence[str]) -> None:
        self.trace["printed"] = {f"line {n}": line for n, line in enumerate(printed, 1)}
        if self.steps:
            self.trace["final"] = RUN(self.session, self.variables)

    def logits(self) -> np.ndarray:
        """The logits of 100 test images, with dropout made to keep everything."""
        images = to_floats(datasets.mnist().test.images[:100])
        feed = {**self.others, self.images: images.reshape(-1, *self.images.shape.as_list()[1:])}
        feed.update({x: False for x in self.others if x.dtype == tf.bool})
        noise = [
            op for op in self.network if op.type == "RandomUniform" and op.graph.is_fetchable(op)
        ]
        for op, shape in zip(noise, RUN(self.session, [op.inputs[0] for op in noise], feed)):
            feed[op.outputs[0]] = np.ones(shape)
        return RUN(self.session, self.output, feed)

    def _train_op_in(self, fetches: Any) -> Optional[tf.Operation]:
        for fetch in tf.nest.flatten(fetches):
            op = getattr(fetch, "op", fetch)
            if isinstance(op, tf.Operation):
                if op not in self._trains:
                    self._trains[op] = any(map(_updates_weights, ancestors(op)))
                if self._trains[op]:
                    return op
        return None

    def _inspect(self, session: tf.Session, train_op: tf.Operation, fetches: Any) -> None:
        """Before the first step: find the network, its loss and its gradients in the graph."""
        self.session = session
        ops = ancestors(train_op)
        forward = [op for op in ops if not op.name.startswith("gradients")]
        self.output = [op for op in forward if op.type in INSIDE_LAYERS][-1].outputs[0]
        self.network = ancestors(self.output.op)
        placeholders = [op.outputs[0] for op in self.network if op.type == "Placeholder"]
        self.images = next(x for x in placeholders if (x.shape.rank or 0) > 1)
        self.gradients = {
            op.inputs[0].op.name: tensor
            for op in filter(_updates_weights, ops)
            for argument, tensor in zip(op.op_def.input_arg, op.inputs)
            if argument.name in ("grad", "delta")
        }
        # The loss is the first scalar made from the logits, unless the training fetches another.
        scalars = [
            t for t in _made_from(self.output) if t.shape.rank == 0 and t.graph.is_fetchable(t)
        ]
        fetched = [t for t in scalars if any(t is fetch for fetch in tf.nest.flatten(fetches))]
        self.loss = (fetched or scalars)[0]

        variables = session.graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)
        self.variables = {variable.op.name: variable for variable in variables}
        self.trace["variables"] = {
            name: f"{variable.dtype.base_dtype.name} {variable.shape.as_list()}"
            for name, variable in self.variables.items()
        }
        self.trace["ops"] = describe_ops(self.output)
        self.trace["initial"] = {
            name: value.copy() for name, value in RUN(session, self.variables).items()
        }

    def _note_settings(self, train_op: tf.Operation, fetches: Any, given: Dict[Any, Any]) -> None:
        graph = self.session.graph
        feed = {graph.as_graph_element(key): value for key, value in given.items()}
        self.others = {
            x: value for x, value in feed.items() if x.op in self.network and x is not self.images
        }
        apply = next(filter(_updates_weights, ancestors(train_op)))
        rates = [
            x for arg, x in zip(apply.op_def.input_arg, apply.inputs) if arg.name in ("lr", "alpha")
        ]
        asked = [getattr(fetch, "op", fetch) for fetch in tf.nest.flatten(fetches)]
        run = {one for op in asked if isinstance(op, tf.Operation) for one in ancestors(op)}
        updates = [getattr(one, "op", one) for one in graph.get_collection(tf.GraphKeys.UPDATE_OPS)]
        self.trace["settings"] = {
            "batch": str(len(feed.get(self.images, ()))),
            "rate": f"{RUN(self.session, rates[0], feed):g}" if rates else "unknown",
            "optimiser": apply.type.split("Apply")[-1],
            "fed": ", ".join(x.op.name for x in self.others) or "nothing",
            **({"updates": str(len(run.intersection(updates)) or "none")} if updates else {}),
        }

    def _wanted(self) -> Dict[str, Any]:
        if self.steps:
            return {"loss": self.loss}
        layers = {
            tensor.op.name: tensor
            for tensor in _made_from(self.images)
            if tensor.op in self.network
            and tensor.graph.is_fetchable(tensor)  # what lies inside a `cond` is not
            and (tensor.op.type not in INSIDE_LAYERS or tensor is self.output)
        }
        # From the loss backwards, which is the order in which a difference spreads.
        return {
            "loss": self.loss,
            "layers": layers,
            "gradients": dict(reversed([*self.gradients.items()])),
        }

    def _note(self, seen: Dict[str, Any], feed: Dict[tf.Tensor, Any]) -> None:
        self.steps += 1
        self.trace["losses"][f"step {self.steps}"] = np.asarray(seen.pop("loss"))
        self.trace.update(seen)
        digests = sorted(digest(value) for value in feed.values() if np.ndim(value))
        self.trace["batches"][f"step {self.steps}"] = " ".join(digests)


def _updates_weights(op: tf.Operation) -> bool:
    return bool(op.type.startswith(("Apply", "ResourceApply")))


def _made_from(source: tf.Tensor) -> List[tf.Tensor]:
    """The float tensors that are computed from `source`, in the order in which they were built."""
    reached = {source.op}
    tensors = []
    for op in source.graph.get_operations():
        if any(tensor.op in reached for tensor in op.inputs):
            reached.add(op)
            tensors += [tensor for tensor in op.outputs[:1] if tensor.dtype == tf.float32]
    return tensors
