"""A network's graphs as data: what a run stores, so that using it needs no Python file."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Dict, FrozenSet, List, Optional

import numpy as np
import tensorflow.compat.v1 as tf
from google.protobuf.message import DecodeError

from resnet_core import files
from resnet_core.data.spec import MNIST_SPEC, ImageSpec
from resnet_core.errors import BadInput
from resnet_core.networks import allowed, blame, wiring
from resnet_core.networks.network import SHIPPED, SOURCE, Network

INPUT, OUTPUT = "images", "logits"
FILES = ("network.pb", "network-training.pb")
MAX_BYTES = 500 * 10**6


@dataclass(frozen=True)
class Graphs:
    # Plain arithmetic from the images to the logits, with a placeholder for each variable.
    inference: tf.GraphDef
    # The network as it is trained, with its dropout and initialisers. It is never run.
    training: tf.GraphDef

    @property
    def shapes(self) -> Dict[str, List[int]]:
        """Of the variables that the logits depend on."""
        return {
            node.name: tf.TensorShape(node.attr["shape"].shape).as_list()
            for node in self.inference.node
            if node.op == "Placeholder" and node.name != INPUT
        }

    @property
    def variables(self) -> List[str]:
        """All of the network's, also those that the logits don't need."""
        return [node.name for node in self.training.node if node.op in wiring.VARIABLES]

    def save(self, folder: Path) -> None:
        for name, graph in zip(FILES, (self.inference, self.training)):
            files.write(folder / name, graph.SerializeToString(deterministic=True))


def input_shape(spec: ImageSpec) -> List[int]:
    """Of one image. MNIST's stay flat, as the article's network takes them."""
    return [spec.pixels] if spec.shape == MNIST_SPEC.shape else list(spec.shape)


def build_logits(
    network: Network, spec: ImageSpec, is_training: bool, dropout: Optional[bool] = None
) -> tf.Tensor:
    """The logits of the network, alone in a new graph."""
    for name_is_taken in (False, True):
        with tf.Graph().as_default() as graph:
            tf.set_random_seed(0)
            if name_is_taken:  # by one of the network's own ops, which now gets a number
                graph.unique_name(OUTPUT)
            images = tf.placeholder(tf.float32, [None, *input_shape(spec)], INPUT)
            logits = network.inference(images, spec, is_training, dropout)
            if all(op.name != OUTPUT for op in graph.get_operations()):
                break
    # The slash makes the name exact, even if a scope has it too.
    return graph.create_op("Identity", [logits], name=f"{OUTPUT}/").outputs[0]


def graphs_of(network: Network, spec: ImageSpec) -> Graphs:
    """The article's file, unedited, has the shipped graphs. Reading beats building them again."""
    is_the_articles = network.path and network.source == (SHIPPED / SOURCE).read_bytes()
    if spec.fits_the_article and is_the_articles and network.function.__name__ == "inference":
        return load_graphs(SHIPPED)
    return build_graphs(network, spec)


def build_graphs(network: Network, spec: ImageSpec) -> Graphs:
    training = build_logits(network, spec, is_training=True).graph
    logits = build_logits(network, spec, is_training=False)
    ops = wiring.ancestors(logits.op, control=True)
    for op in ops:
        fault = allowed.fault_of(op, INPUT)
        if fault:
            raise blame.refusal(network, op, fault)
    # With their shapes, as some are known only to the Python that built them.
    nodes = {node.name: node for node in logits.graph.as_graph_def(add_shapes=True).node}
    inference = tf.GraphDef(
        node=[_without_state(nodes[op.name]) for op in ops], versions=training.graph_def_versions
    )
    graphs = Graphs(inference, training.as_graph_def(add_shapes=True))
    unknown = graphs.shapes.keys() - {node.name for node in graphs.training.node}
    if unknown:
        raise BadInput(f"{network} makes the variable {min(unknown)} only when it isn't training.")
    return graphs


def _without_state(node: tf.NodeDef) -> tf.NodeDef:
    """A variable becomes a placeholder, and whatever reads it passes the value on."""
    if node.op in wiring.VARIABLES:
        attr = {key: node.attr[key] for key in ("dtype", "shape")}
        return tf.NodeDef(name=node.name, op="Placeholder", attr=attr)
    if node.op == "ReadVariableOp":
        return tf.NodeDef(
            name=node.name, op="Identity", input=node.input, attr={"T": node.attr["dtype"]}
        )
    return _plain(node)


def _plain(node: tf.NodeDef) -> tf.NodeDef:
    """Without a device or private attributes, which could choose another kernel."""
    attr = {k: v for k, v in node.attr.items() if not k.startswith("_") or k == "_output_shapes"}
    kind = node.op.replace("RefSwitch", "Switch")
    return tf.NodeDef(name=node.name, op=kind, input=node.input, attr=attr)


def load_graphs(folder: Path) -> Graphs:
    """The graphs in a run folder. The one that is run may hold nothing but arithmetic."""
    inference, training = (_load(folder / name) for name in FILES)
    return Graphs(checked(inference, allowed.ARITHMETIC, folder / FILES[0]), training)


def _load(path: Path) -> tf.GraphDef:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise BadInput(f"{path} is over the limit of {MAX_BYTES // 10**6} MB for a graph.")
        graph = tf.GraphDef.FromString(path.read_bytes())
    except (FileNotFoundError, DecodeError):
        graph = tf.GraphDef()
    if not {INPUT, OUTPUT} <= {node.name for node in graph.node}:
        raise BadInput(
            f"{path} is missing or damaged. Restore it. To only use the model, give its network's "
            "file as --network."
        )
    return graph


def checked(graph: tf.GraphDef, kinds: FrozenSet[str], source: object) -> tf.GraphDef:
    for node in graph.node:
        if node.op not in kinds:
            raise BadInput(
                f"{source} has the op {node.name} ({node.op}), which is not plain arithmetic. "
                "It could read or write files, so the model is refused."
            )
    return tf.GraphDef(node=map(_plain, graph.node), versions=graph.versions)


def imported(graph: tf.GraphDef) -> tf.Graph:
    with tf.Graph().as_default() as result:
        try:
            tf.import_graph_def(graph, name="")
        except (ValueError, tf.errors.OpError) as error:
            raise BadInput(f"The stored network is damaged: {str(error)[:200]}") from None
    return result


def first_difference(stored: Graphs, current: Graphs, in_training: bool = True) -> Optional[str]:
    """The first op that differs, in words. Comments and formatting leave no trace in a graph."""
    pairs = [(stored.training, current.training)] if in_training else []
    for graphs in [*pairs, (stored.inference, current.inference)]:
        before, now = ({node.name: _described(node) for node in g.node} for g in graphs)
        for name, parts in now.items():
            if name not in before:
                return f"{name} ({parts['op']}) is new"
            for key in {**parts, **before[name]}:
                old, new = before[name].get(key), parts.get(key)
                if old != new:
                    return f"{name}: its {key} was {old}, and is {new} now"
        for name in before:
            if name not in now:
                return f"{name} ({before[name]['op']}) is gone"
    return None


def _described(node: tf.NodeDef) -> Dict[str, str]:
    parts = {"op": node.op, "input": ", ".join(node.input)}
    for key, value in sorted(node.attr.items()):
        if value.HasField("tensor"):
            array = tf.make_ndarray(value.tensor)
            digest = hashlib.sha256(value.tensor.SerializeToString()).hexdigest()[:8]
            text = " ".join(map(str, np.ravel(array)[:8]))
            parts[key] = text if array.size <= 8 else f"{array.size:,} numbers (checksum {digest})"
        elif not key.startswith("_"):
            parts[key] = " ".join(str(value).replace("i:", "").split())
    return parts
