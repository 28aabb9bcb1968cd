"""A network as a table: each layer and each sum, with its shape, activation, inputs and cost."""

import json
from dataclasses import asdict, dataclass
from difflib import unified_diff
from os.path import commonprefix
from pathlib import Path
from posixpath import dirname
from typing import Any, Dict, List, NamedTuple, Sequence, Tuple

import tensorflow.compat.v1 as tf

from resnet_core import words
from resnet_core.errors import BadInput
from resnet_core.networks import layers
from resnet_core.networks.graphs import INPUT, OUTPUT

# Inside a layer only these are named: its other ops are how it is computed.
ACTIVATIONS = ("Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Softplus", "Softsign", "Sigmoid",
               "Tanh", "Softmax", "Maximum", "Minimum", "Erf", "Abs", "Sin")  # fmt: skip
SILENT = ("Identity", "IdentityN", "Reshape", "Squeeze", "ExpandDims", "BiasAdd", "Switch", "Merge")
SIGNS = {"Add": " + ", "AddV2": " + ", "AddN": " + ", "Sub": " - ", "Mul": " * "}


@dataclass
class Row:
    name: str
    shape: List[int]
    activation: str  # whatever is applied before anything reads it
    inputs: str
    parameters: int = 0
    multiply_adds: int = 0


class Origin(NamedTuple):
    """Where a tensor comes from: a row, and what has been applied to that since."""

    name: str
    applied: Tuple[str, ...] = ()


@dataclass(frozen=True)
class Summary:
    rows: List[Row]
    sums: List[str]  # the names of the rows that join two paths, and are no layers

    def as_json(self) -> Dict[str, Any]:
        rows = [asdict(row) for row in self.rows]
        return {
            "layers": [row for row in rows if row["name"] not in self.sums],
            "sums": [row for row in rows if row["name"] in self.sums],
            **{key: sum(row[key] for row in rows) for key in ("parameters", "multiply_adds")},
        }

    def __str__(self) -> str:
        cells = [("Layer", "Output", "Activation", "Parameters", "Multiply-adds", "Input")]
        for row, above in zip(self.rows, [INPUT, *(row.name for row in self.rows)]):
            costs = [f"{n:,}" if n else "" for n in (row.parameters, row.multiply_adds)]
            inputs = "" if row.inputs == above else row.inputs  # only what isn't the row above
            cells.append((row.name, words.shape_of(row.shape), row.activation, *costs, inputs))  # type: ignore[arg-type]
        totals = self.as_json()
        total = "Total", "", "", f"{totals['parameters']:,}", f"{totals['multiply_adds']:,}", ""
        return words.table([*cells, total], left=(0, 2, 5))

    def changes_since(self, path: Path) -> List[str]:
        """Against an earlier `as_json`. What that doesn't hold isn't compared."""
        try:
            earlier = json.loads(path.read_bytes())
            before, now = (_lines(one, "sums" in earlier) for one in (earlier, self.as_json()))
        except OSError as error:
            raise BadInput(
                f"{path} can't be read: {error.strerror}. Make it with `summary --json`."
            ) from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise BadInput(f"{path} is not what `summary --json` prints. Make it again.") from None
        changes = [line for line in list(unified_diff(before, now, n=0))[2:] if line[0] != "@"]
        return [f"{'was' if line[0] == '-' else 'now'}  {line[1:]}" for line in changes]


def _lines(report: Dict[str, Any], with_wiring: bool) -> List[str]:
    return [
        f"{row['name']}: {words.shape_of(row['shape'])}, {row['parameters']:,} parameters, "
        f"{row['multiply_adds']:,} multiply-adds"
        + (f", {row['activation'] or 'linear'}, from {row['inputs']}" if with_wiring else "")
        for row in report["layers"] + (report["sums"] if with_wiring else [])
    ]


def summarise(graph: tf.Graph) -> Summary:
    """Follow each tensor from the images to the logits, and note which row it comes from."""
    found = {layer.name: layer for layer in layers.find_layers(graph)}
    makers = {op: layer.name for layer in found.values() for op in layer.ops}
    origins = {graph.get_operation_by_name(INPUT): Origin(INPUT)}
    rows: Dict[str, Tuple[tf.Operation, List[Origin]]] = {}  # each one's first op, and its inputs
    for op in layers.path_through(graph):
        inputs = [origins[tensor.op] for tensor in op.inputs if tensor.op in origins]
        layer = makers.get(op) or next((x for x in layers.scopes_of(op.name) if x in found), None)
        latest = next(reversed(list(rows)), None)
        own = [origin for origin in inputs if origin.name == layer]
        if layer and layer not in rows:
            rows[layer], own = (op, inputs), [Origin(layer)]
        elif layer and layer == latest:
            own = own or [Origin(layer)]
        elif len({origin.name for origin in inputs}) > 1:
            is_first = dirname(op.name) and f"{dirname(op.name)}/sum" not in rows
            name = (
                f"{dirname(op.name)}/sum" if is_first and SIGNS.get(op.type) == " + " else op.name
            )
            rows[name], origins[op] = (op, inputs), Origin(name)
            continue
        name, applied = max(own or inputs, key=lambda origin: len(origin.applied))
        is_named = op.type in ACTIVATIONS or not (layer or op.type in SILENT)
        is_repeat = op.type == "Relu" and applied[-1:] == ("relu",)  # which changes nothing
        origins[op] = Origin(name, applied + (op.type.lower(),) * (is_named and not is_repeat))

    reads = [origins[graph.get_operation_by_name(OUTPUT)]]
    reads += [origin for _, inputs in rows.values() for origin in inputs]
    activations: Dict[str, Sequence[str]] = {
        name: commonprefix([x.applied for x in reads if x.name == name])  # noqa: RUF071
        for name in rows
    }

    def described(origin: Origin) -> str:
        text = origin.name
        for function in origin.applied[len(activations.get(origin.name, ())) :]:
            text = f"{function}({text})"
        return text

    table = []
    for name, (op, inputs) in rows.items():
        output = found[name].output if name in found else op.outputs[0]
        costs = (found[name].parameters, found[name].multiply_adds) if name in found else ()
        sign = ", " if name in found else SIGNS.get(op.type, ", ")
        sources = sign.join(dict.fromkeys(map(described, inputs)))
        table.append(
            Row(name, output.shape.as_list()[1:], " ".join(activations[name]), sources, *costs)
        )
    return Summary(table, [name for name in rows if name not in found])
