"""Questions about a built graph: what depends on what."""

from typing import Dict, Iterable, List

import tensorflow.compat.v1 as tf

VARIABLES = ("VariableV2", "Variable", "VarHandleOp")
WEIGHTED = ("Conv2D", "MatMul")


def ancestors(op: tf.Operation, control: bool = False) -> List[tf.Operation]:
    """An op and all that it is computed from, in the order in which they were built."""
    found, waiting = {op}, [op]
    while waiting:
        current = waiting.pop()
        new = {*(x.op for x in current.inputs), *(current.control_inputs if control else ())}
        waiting += new - found
        found |= new
    return [op for op in op.graph.get_operations() if op in found]


def descendants(
    sources: Iterable[tf.Operation], among: Iterable[tf.Operation]
) -> List[tf.Operation]:
    """Those of `among`, given in order, that are computed from the values of `sources`."""
    reached, found = set(sources), []
    for op in among:
        if op.type not in ("Shape", "Size", "Rank") and any(x.op in reached for x in op.inputs):
            reached.add(op)
            found.append(op)
    return found


def variable_behind(tensor: tf.Tensor) -> str:
    """The name of the variable that this tensor is, unchanged; or else nothing."""
    op = tensor.op
    while op.type in ("Identity", "ReadVariableOp"):
        op = op.inputs[0].op
    return str(op.name) if op.type in VARIABLES else ""


def is_random(op: tf.Operation) -> bool:
    return "seed2" in op.node_def.attr


def saved_variables(graph: tf.Graph) -> Dict[str, tf.Variable]:
    return {one.op.name: one for one in graph.get_collection(tf.GraphKeys.GLOBAL_VARIABLES)}


def last_layer_input(logits: tf.Tensor) -> tf.Tensor:
    """What the last convolution or dense layer gets: the features that the classes are told by."""
    weighted = [op for op in ancestors(logits.op) if op.type in WEIGHTED]
    return weighted[-1].inputs[0] if weighted else logits


def last_layer(logits: tf.Tensor) -> List[str]:
    """The variables first used after those features. In an inference graph they are fed."""
    earlier = set(ancestors(last_layer_input(logits).op))
    later = [op for op in ancestors(logits.op) if op not in earlier]
    return [op.name for op in later if op.type in (*VARIABLES, "Placeholder")]
