"""For each export format: how to write a model in it, and how to run what was written.

Each file says how to feed it, and has the class names unless they are 0, 1, 2 and so on.
"""

import io
import json
import os
import sys
import zipfile
from pathlib import Path
from typing import Any, Callable, Dict, List, NamedTuple
from unittest import mock

import cv2
import numpy as np
import tensorflow.compat.v1 as tf

from resnet_core.data.spec import ImageSpec
from resnet_core.errors import BadInput
from resnet_core.models.model import Model
from resnet_core.networks import graphs
from resnet_core.networks.graphs import INPUT, OUTPUT

LABELS, FEEDING = "labels.txt", "input.json"
SAVED_MODEL_FILES = {  # all that one may hold
    "saved_model.pb",
    "variables",
    "variables/variables.index",
    "variables/variables.data-00000-of-00001",
    "assets.extra",
    f"assets.extra/{LABELS}",
    f"assets.extra/{FEEDING}",
}


class Format(NamedTuple):
    write: Callable[[Model, Path], object]
    run: Callable[[Model, Path, np.ndarray], np.ndarray]  # on float images
    metadata: str  # where it is


def input_of(spec: ImageSpec) -> Dict[str, Any]:
    """How a picture becomes the input, for programs and as `steps` for people."""
    height, width, channels = spec.shape
    colour = "RGB" if channels == 3 else "grey"
    polarity = {"dark": "light on dark", "light": "dark on light"}.get(spec.background or "")
    black, white = spec.scale or (0, 255)
    if spec.handwriting:
        steps = (
            f"Take one symbol in grey, {polarity or 'light on dark'} with no paper showing. "
            "Scale it to 20 pixels and centre its mass in 28 x 28, as in MNIST. "
            f"The model reads {height} x {width}."
        )
    else:
        steps = (
            f"Turn the picture upright, take it as {colour}, crop its middle to the proportions of "
            f"{height} x {width}, and scale that to this size by area averaging."
        ) + (f" Invert it unless it is {polarity}." if polarity else "")
    return {
        "shape": graphs.input_shape(spec),
        "size": [height, width],
        "channels": colour,
        "conversion": "handwriting" if spec.handwriting else "none",
        "crop": "symbol" if spec.handwriting else "middle",
        "resize": "area",
        "polarity": polarity,
        "training_scale": [black, white],
        "steps": f"{steps} Pixels run from 0 (black) to 1 (white).",
    }


def names_of(model: Model) -> List[str]:
    """The class names, or none if each logit's position is its label."""
    return [] if model.classes == tuple(range(len(model.classes))) else [*map(str, model.classes)]


def frozen(model: Model) -> tf.GraphDef:
    """The inference graph with the weights as constants."""
    graph = tf.GraphDef()
    graph.CopyFrom(model.graphs.inference)
    # IdentityN only carries a custom gradient, such as swish's, and the converters don't know it.
    passed_on = {
        f"{node.name}:{n}" if n else node.name: source
        for node in graph.node
        if node.op == "IdentityN"
        for n, source in enumerate(node.input)
    }
    for node in graph.node:
        node.input[:] = [passed_on.get(source, source) for source in node.input]
        if node.name in model.weights:
            node.op = "Const"
            node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(model.weights[node.name]))
            del node.attr["shape"]
    return tf.graph_util.extract_sub_graph(graph, [INPUT, OUTPUT])


def _metadata(model: Model) -> Dict[str, Any]:
    names = {"classes": names_of(model)} if names_of(model) else {}
    return {"input": json.dumps(input_of(model.spec)), **names}


def _metadata_files(model: Model) -> Dict[str, str]:
    names = {LABELS: "".join(f"{name}\n" for name in names_of(model))} if names_of(model) else {}
    return {FEEDING: _metadata(model)["input"], **names}


def _write_frozen(model: Model, path: Path) -> None:
    with graphs.imported(frozen(model)).as_default() as graph:
        for name, value in _metadata(model).items():
            tf.constant(value, name=name)
    path.write_bytes(graph.as_graph_def().SerializeToString())


def _run_frozen(_: Model, path: Path, images: np.ndarray) -> np.ndarray:
    with tf.Session(graph=graphs.imported(tf.GraphDef.FromString(path.read_bytes()))) as session:
        return session.run(f"{OUTPUT}:0", {f"{INPUT}:0": images})


def _write_saved_model(model: Model, path: Path) -> None:
    with tf.Session(graph=graphs.imported(frozen(model))) as session:
        tensor = session.graph.get_tensor_by_name
        inputs, outputs = ({name: tensor(f"{name}:0")} for name in (INPUT, OUTPUT))
        tf.saved_model.simple_save(session, str(path), inputs, outputs)
    (path / "assets.extra").mkdir()
    for name, text in _metadata_files(model).items():
        (path / "assets.extra" / name).write_text(text, "utf-8")


def _run_saved_model(_: Model, path: Path, images: np.ndarray) -> np.ndarray:
    with tf.Session(graph=tf.Graph()) as session:
        loaded = tf.saved_model.load(session, ["serve"], str(path))
        signature = loaded.signature_def["serving_default"]
        return session.run(signature.outputs[OUTPUT].name, {signature.inputs[INPUT].name: images})


def _write_tflite(model: Model, path: Path) -> None:
    shape = [1, *graphs.input_shape(model.spec)]
    # The converter is a program of TensorFlow's, which it looks for on PATH.
    search = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    with tf.Session(graph=graphs.imported(frozen(model))) as session:
        source, result = (session.graph.get_tensor_by_name(f"{name}:0") for name in (INPUT, OUTPUT))
        source.set_shape(shape)
        with mock.patch.dict(os.environ, PATH=search):
            path.write_bytes(
                tf.lite.TFLiteConverter.from_session(session, [source], [result]).convert()
            )
    with zipfile.ZipFile(path, "a") as archive:  # as TFLite's own metadata tools do
        for name, text in _metadata_files(model).items():
            archive.writestr(name, text)


def _run_tflite(_: Model, path: Path, images: np.ndarray) -> np.ndarray:
    interpreter = tf.lite.Interpreter(model_content=path.read_bytes())
    source, result = interpreter.get_input_details()[0], interpreter.get_output_details()[0]
    interpreter.resize_tensor_input(source["index"], images.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(source["index"], images)
    interpreter.invoke()
    return interpreter.get_tensor(result["index"])


def _write_onnx(model: Model, path: Path) -> None:
    try:
        import tf2onnx
    except ModuleNotFoundError as error:
        raise BadInput(
            f'ONNX export needs {error.name}. In a clone of the project: pip install ".[onnx]"'
        ) from None
    proto, _ = tf2onnx.convert.from_graph_def(
        frozen(model),
        input_names=[f"{INPUT}:0"],
        output_names=[f"{OUTPUT}:0"],
        opset=13,
        tensors_to_rename={f"{name}:0": name for name in (INPUT, OUTPUT)},
    )
    for name, value in _metadata(model).items():
        proto.metadata_props.add(key=name, value=value if name == "input" else json.dumps(value))
    path.write_bytes(proto.SerializeToString())


def _run_onnx(_: Model, path: Path, images: np.ndarray) -> np.ndarray:
    # Not ONNX Runtime: its last build for this NumPy doesn't load on glibc 2.41 and later.
    network = cv2.dnn.readNetFromONNX(np.frombuffer(path.read_bytes(), np.uint8))
    network.setInput(images, INPUT)
    return network.forward(OUTPUT)


def _write_npz(model: Model, path: Path) -> None:
    content = io.BytesIO()
    np.savez(content, **model.weights, **_metadata(model))
    path.write_bytes(content.getvalue())


def _run_npz(model: Model, path: Path, images: np.ndarray) -> np.ndarray:
    with np.load(path) as stored:
        feed = {f"{name}:0": stored[name] for name in model.weights}
    return model.classifier.session.run(f"{OUTPUT}:0", {f"{INPUT}:0": images, **feed})


FORMATS = {
    "savedmodel": Format(_write_saved_model, _run_saved_model, "assets.extra/"),
    "frozen": Format(_write_frozen, _run_frozen, "the constants `input` and `classes`"),
    "tflite": Format(_write_tflite, _run_tflite, "the files that `unzip` takes out of it"),
    "onnx": Format(_write_onnx, _run_onnx, "the metadata `input` and `classes`"),
    "npz": Format(_write_npz, _run_npz, "the arrays `input` and `classes`"),
}
