"""Find a network's layers and residual blocks in its graph, whatever library built them."""

import re
from collections import Counter
from posixpath import dirname
from typing import Dict, Iterator, List, NamedTuple, Set, Tuple

import tensorflow.compat.v1 as tf

from resnet_core.networks import wiring
from resnet_core.networks.graphs import INPUT, OUTPUT

WEIGHTS = (*wiring.VARIABLES, "Placeholder")  # in a training graph, and in an inference graph
MULTIPLYING = ("Conv2D", "Conv3D", "Depthwise", "MatMul")
WEIGHTLESS = ("MaxPool", "AvgPool", "FusedBatchNorm", "LRN", "Concat", "Resize")


class Layer(NamedTuple):
    name: str
    output: tf.Tensor
    parameters: int
    multiply_adds: int
    ops: Tuple[tf.Operation, ...] = ()  # those that make it a layer


class Block(NamedTuple):
    name: str
    shortcut: tf.Tensor  # the article's x
    branch: tf.Tensor  # its F(x)
    total: tf.Tensor


def find_layers(graph: tf.Graph) -> List[Layer]:
    """Whatever has weights, pools, normalises, drops out, joins or flattens, in order."""
    path = path_through(graph)
    on_path = {*path, graph.get_operation_by_name(INPUT)}
    weights = {}  # for each op that makes a layer
    for op in path:
        sources = _side_sources(op, on_path)
        own = sorted((one for one in sources if one.type in WEIGHTS), key=lambda one: one.name)
        if own or any(map(wiring.is_random, sources)) or _is_weightless_layer(op):
            weights[op] = own
    names = _names(weights)
    # A layer ends with the last op in its scope: its activation, if it has one.
    ends = {name: op for op, name in names.items()}
    for op in path:
        scope = next((scope for scope in scopes_of(op.name) if scope in ends), None)
        if scope and op.outputs[0].dtype == tf.float32:
            ends[scope] = op

    found = {name: Layer(name, end.outputs[0], 0, 0) for name, end in ends.items()}
    counted: Set[tf.Operation] = set()
    for op, name in names.items():
        layer = found[name]
        # Each weight of a kernel is used once at every position.
        places = op.inputs[2] if op.type == "Conv2DBackpropInput" else layer.output
        uses = op.type.startswith(MULTIPLYING) and places.shape[1:-1].num_elements()
        found[name] = layer._replace(
            parameters=layer.parameters + sum(map(_size, set(weights[op]) - counted)),
            multiply_adds=layer.multiply_adds + sum(map(_size, weights[op])) * (uses or 0),
            ops=(*layer.ops, op),
        )
        counted.update(weights[op])
    return list(found.values())


def find_blocks(graph: tf.Graph) -> List[Block]:
    """Each sum of two paths from the images. The one through fewer layers is the shortcut."""
    depths = {graph.get_operation_by_name(INPUT): 0}
    found = []
    for op in path_through(graph):
        sides = sorted((x for x in op.inputs if x.op in depths), key=lambda x: depths[x.op])
        depths[op] = depths[sides[-1].op] + op.type.startswith(MULTIPLYING)
        is_sum = op.type in ("Add", "AddV2", "AddN") and len(sides) == 2
        if is_sum and len({str(x.shape) for x in sides}) == 1 and depths[sides[0].op] < depths[op]:
            found.append(Block(dirname(op.name) or op.name, sides[0], sides[1], op.outputs[0]))
    return found


def path_through(graph: tf.Graph) -> List[tf.Operation]:
    """The ops between the images and the logits."""
    ops = wiring.ancestors(graph.get_operation_by_name(OUTPUT))
    return wiring.descendants([graph.get_operation_by_name(INPUT)], ops)


def _side_sources(op: tf.Operation, on_path: Set[tf.Operation]) -> Set[tf.Operation]:
    """What an op's other inputs, which don't come from the images, are made of."""
    found, waiting = set(), [x.op for x in op.inputs]
    while waiting:
        source = waiting.pop()
        if source not in on_path and source not in found and source.type != "Shape":
            found.add(source)
            waiting += [x.op for x in source.inputs]
    return found


def _is_weightless_layer(op: tf.Operation) -> bool:
    before, after = op.inputs[0].shape, op.outputs[0].shape
    if before.rank != 4 or not after.rank:
        return bool(op.type.startswith(WEIGHTLESS))
    is_flatten = op.type == "Reshape" and after.rank == 2 and before[1:3].num_elements() != 1
    is_global_pool = op.type in ("Mean", "Max") and "moments/" not in op.name
    return bool(op.type.startswith(WEIGHTLESS) or is_flatten or is_global_pool)


def _names(weights: Dict[tf.Operation, List[tf.Operation]]) -> Dict[tf.Operation, str]:
    """The scope that an op shares with its weights. Else the widest that it has to itself."""
    members = Counter(scope for op in weights for scope in scopes_of(op.name))
    names = {}
    for op, own in weights.items():
        scopes, homes = list(scopes_of(op.name)), {_unnumbered(dirname(one.name)) for one in own}
        shared = [scope for scope in scopes if _unnumbered(scope) in homes]
        alone = [op.name, *(scope for scope in scopes if members[scope] == 1)]
        names[op] = shared[0] if shared else alone[-1]
    # In a scope of the file's own, such as a block's, each multiplication is a layer of its own.
    counts = Counter(name for op, name in names.items() if op.type in wiring.WEIGHTED)
    return {op: op.name if counts[name] > 1 else name for op, name in names.items()}


def _unnumbered(scope: str) -> str:
    """A scope that is entered again gets a number for its ops, but not for its variables."""
    return re.sub(r"_\d+(?=/|$)", "", scope)


def scopes_of(name: str) -> Iterator[str]:
    """From the innermost outwards."""
    while "/" in name:
        name = dirname(name)
        yield name


def _size(weights: tf.Operation) -> int:
    return int(tf.TensorShape(weights.get_attr("shape")).num_elements())
