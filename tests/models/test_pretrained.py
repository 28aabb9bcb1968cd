"""`--from resnet18`, on weights that are made up here, as the tests need no network."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import file_download
from image_sets import balls
from safetensors.numpy import save_file

from resnet_core import load_model
from resnet_core.data.spec import ImageSpec
from resnet_core.errors import BadInput
from resnet_core.models import pretrained
from resnet_core.networks import graphs, imagenet, sessions

SPEC = ImageSpec((128, 128, 3), tuple(range(1000)), None, handwriting=False)
TORCH_NAMES = {
    "weights": "weight",
    "biases": "bias",
    **{v: k for k, v in pretrained.NORM_NAMES.items()},
}


@pytest.fixture(scope="module")
def resnet18():
    return graphs.build_graphs(imagenet.imagenet_network("resnet18"), SPEC)


@pytest.fixture(scope="module")
def tensors(resnet18):
    """By PyTorch's names, and in its layout."""
    random, found = np.random.RandomState(0), {}
    for name, shape in resnet18.shapes.items():
        scope, _, kind = name.rpartition("/")
        value = random.uniform(0.5, 1, shape) * (0.1 if kind in ("beta", "moving_mean") else 1)
        if kind == "weights":
            value = random.normal(0, np.prod(shape[:-1]) ** -0.5, [*shape[:-3:-1], *shape[:-2]])
        found[f"{scope}.{TORCH_NAMES[kind]}".replace("/", ".")] = value.astype(np.float32)
    return found


@pytest.fixture(scope="module")
def file(tensors, tmp_path_factory):
    path = tmp_path_factory.mktemp("weights") / "model.safetensors"
    save_file(tensors, str(path))
    return path


def as_pytorch_does(image, tensors):
    """ResNet-18 in NumPy, on channels x height x width."""

    def windows(x, size, stride):
        x = np.pad(x, [(0, 0), (size // 2,) * 2, (size // 2,) * 2])
        count = (len(x[0]) - size) // stride + 1
        return [x[:, r::stride, c::stride][:, :count, :count] for r, c in np.ndindex(size, size)]

    def conv(x, name, norm, stride=1):
        kernel = tensors[f"{name}.weight"]
        patches = np.stack(windows(x, kernel.shape[-1], stride), axis=1)
        x = np.tensordot(kernel.reshape(*kernel.shape[:2], -1), patches, 2)
        scale, shift, mean, variance = (
            tensors[f"{norm}.{x}"][:, None, None] for x in pretrained.NORM_NAMES
        )
        return (x - mean) / np.sqrt(variance + 1e-5) * scale + shift

    x = np.float32((image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).transpose(2, 0, 1)
    x = np.max(windows(conv(x, "conv1", "bn1", 2).clip(0), 3, 2), axis=0)
    for stage, unit in np.ndindex(4, 2):
        name, stride = f"layer{stage + 1}.{unit}.", 2 if stage and not unit else 1
        branch = conv(
            conv(x, name + "conv1", name + "bn1", stride).clip(0), name + "conv2", name + "bn2"
        )
        x = (
            branch + (conv(x, name + "downsample.0", name + "downsample.1", 2) if stride > 1 else x)
        ).clip(0)
    return tensors["fc.weight"] @ x.mean(axis=(1, 2)) + tensors["fc.bias"]


def test_the_logits_are_those_of_pytorchs_layout_and_padding(resnet18, tensors, file):
    image = np.random.RandomState(0).randint(0, 256, SPEC.shape, np.uint8)
    name, weights = pretrained.load_weights(str(file))
    logits = sessions.Classifier(resnet18.inference, 1).logits(image[None], weights)
    assert name == "resnet18"
    np.testing.assert_allclose(logits[0], as_pytorch_does(image, tensors), atol=1e-4)


@pytest.mark.parametrize("name, parameters", [("resnet34", 21_797_672), ("resnet50", 25_557_032)])
def test_the_larger_networks_have_the_published_sizes(name, parameters):
    graph = graphs.build_logits(imagenet.imagenet_network(name), SPEC, is_training=True).graph
    assert (
        sum(v.shape.num_elements() for v in graph.get_collection("trainable_variables"))
        == parameters
    )


def test_only_the_last_layer_is_trained_and_the_run_is_an_ordinary_one(command, file, monkeypatch):
    monkeypatch.setattr(imagenet, "SIDE", 32)  # to which small images are enlarged
    balls(Path("set"), numbers=range(20))
    words = "train", "--from", file, "--data", "set", "--steps", 60, "--out", "run"
    assert "Test accuracy 100.00%" in command(*words).out
    model, (_, weights) = load_model("run"), pretrained.load_weights(str(file))
    assert model.spec.shape == (12, 12, 3)
    assert [k for k, v in model.weights.items() if not np.array_equal(v, weights[k])] == [
        "fc/weights",
        "fc/biases",
    ]
    for path in [Path("run/result.json"), *Path("run").glob("my_model-60.*")]:
        path.unlink()
    assert "Continuing" in command(*words).err
    np.testing.assert_allclose(
        load_model("run").weights["fc/weights"], model.weights["fc/weights"], atol=1e-5
    )
    assert model.predict("set/red/0.png").label == "red"
    assert model.export("a.onnx", "onnx").difference < 1e-3


def test_tune_fits_the_last_layer_and_then_trains_all(command, file, monkeypatch):
    monkeypatch.setattr(imagenet, "SIDE", 32)
    balls(Path("set"), numbers=range(20))
    command(
        "train", "--from", file, "--data", "set", "--recipe", "tune", "--steps", 2, "--out", "run"
    )
    record = json.loads(Path("run/result.json").read_text())
    assert record["before"] == record["after"] == {"test": 1}
    assert record["learning_rate"] < 1e-4


def test_without_a_network_one_message_says_what_to_download(
    command, small_set, monkeypatch, tmp_path
):
    monkeypatch.setattr(file_download, "HUGGINGFACE_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    result = command("train", "--from", "resnet18", "--data", small_set)
    assert result.status == 2
    assert f"timm/resnet18.a1_in1k/resolve/{pretrained.PINS['resnet18'].revision}" in result.err
    assert len(result.err.splitlines()) == 1


def test_a_download_must_have_its_checksum(file, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: file)
    with pytest.raises(BadInput, match="not the published file"):
        pretrained.download("resnet18")
    monkeypatch.setitem(
        pretrained.PINS, "resnet18", ("", hashlib.sha256(file.read_bytes()).hexdigest())
    )
    assert pretrained.download("resnet18") == file


@pytest.mark.parametrize(
    "content, message",
    [
        (b"version https://git-lfs", "Git LFS pointer"),
        (b"\x80\4pickle", "can't be read as"),
        (None, "none of"),
    ],
)
def test_another_file_is_refused(tmp_path, content, message):
    path = tmp_path / "a.safetensors"
    path.write_bytes(content) if content else save_file({"a": np.zeros(1)}, str(path))
    with pytest.raises(BadInput, match=message):
        pretrained.load_weights(str(path))
