"""`export`, and that no output destroys anything but an earlier output."""

import json
import os
import shutil
import stat
import zipfile
from pathlib import Path

import drawings
import numpy as np
import pytest

from resnet_core import load_model
from resnet_core.data.parts import to_floats
from resnet_core.models import formats
from resnet_core.networks.network import SHIPPED


@pytest.mark.parametrize("name", formats.FORMATS)
def test_export(command, model, mnist, name):
    words = "export", "--format", name, "--out", "out/model"
    assert command(*words).status == 0
    assert os.listdir("out") == ["model"]
    images = mnist.train.images[:3]
    logits = formats.FORMATS[name].run(model, Path("out/model"), to_floats(images).reshape(3, 784))
    np.testing.assert_allclose(logits, model.logits(images), atol=1e-4)
    assert command(*words).status == 2
    assert command(*words, "--force").status == 0
    assert os.listdir("out") == ["model"]


def test_onnx_runtime_agrees(command, model, mnist):
    try:
        import onnxruntime
    except ImportError:
        pytest.skip("ONNX Runtime 1.10 doesn't load on glibc 2.41 and later")
    command("export", "--format", "onnx", "--out", "model.onnx")
    feed = {"images": to_floats(mnist.test.images[:3]).reshape(3, 784)}
    logits = onnxruntime.InferenceSession("model.onnx").run(["logits"], feed)[0]
    np.testing.assert_allclose(logits, model.logits(mnist.test.images[:3]), atol=1e-4)


def test_every_format_holds_batch_norm_colour_and_the_class_names(command, edited):
    images = np.random.RandomState(0).randint(0, 256, (30, 8, 12, 3))
    np.savez("set.npz", x=images, y=["cat", "dog"] * 15)
    path = edited(
        "inputs, 8, 3", "inputs, 8, 3, normalizer_fn=slim.batch_norm, activation_fn=tf.nn.swish"
    )
    command("train", "--network", path, "--data", "set.npz", "--steps", 2, "--out", "run")
    for name in formats.FORMATS:
        assert (
            "the classes cat, dog"
            in command("export", "--model", "run", "--format", name, "--out", name).out
        )
    assert Path("savedmodel/assets.extra/labels.txt").read_text() == "cat\ndog\n"
    assert zipfile.ZipFile("tflite").read("labels.txt") == b"cat\ndog\n"
    assert b'["cat", "dog"]' in Path("onnx").read_bytes()
    feeding = json.loads(zipfile.ZipFile("tflite").read("input.json"))
    assert [feeding[key] for key in ("size", "channels", "crop")] == [[8, 12], "RGB", "middle"]
    assert json.loads(Path("savedmodel/assets.extra/input.json").read_text()) == feeding
    assert json.loads(np.load("npz")["input"].item()) == feeding
    assert b"classes" in Path("frozen").read_bytes()
    np.testing.assert_equal(
        np.load("npz")["branch/weights"], load_model("run").weights["branch/weights"]
    )


def test_a_failed_tflite_export_gives_the_converters_reason(command, edited, small_set):
    path = edited("slim.flatten(x)", "slim.batch_norm(slim.flatten(x))")
    command("train", "--network", path, "--data", small_set, "--steps", 1, "--out", "run")
    result = command("export", "--model", "run", "--format", "tflite", "--out", "a.tflite")
    assert result.status == 1
    assert "The converter says: Check failed" in result.err
    assert "line" not in result.err


def test_a_tflite_file_that_cant_be_resized_says_so(command, edited, small_set):
    squeezed = "slim.fully_connected(tf.reduce_mean(x, [1, 2]), 8, tf.sigmoid)"
    gate = f"tf.reshape({squeezed}, [tf.shape(x)[0], 1, 1, 8])"
    path = edited("x = x +", f"x = x * {gate} +")
    command("train", "--network", path, "--data", small_set, "--steps", 1, "--out", "run")
    result = command("export", "--model", "run", "--format", "tflite", "--out", "a.tflite")
    assert "It takes one image at a time" in result.out


def test_a_wrong_export_replaces_nothing(command, monkeypatch):
    frozen = formats.FORMATS["frozen"]
    monkeypatch.setitem(
        formats.FORMATS, "frozen", frozen._replace(run=lambda *x: frozen.run(*x) + 0.01)
    )
    Path("model.pb").write_text("older")
    assert command("export", "--format", "frozen", "--out", "model.pb", "--force").status == 1
    assert os.listdir() == ["model.pb"]
    assert Path("model.pb").read_text() == "older"


@pytest.fixture
def things(command, small_set):
    """Inputs of every kind. Gives a function that reads every file there is."""
    shutil.copy(small_set, "set.npz")
    shutil.copytree(SHIPPED, "model", ignore=shutil.ignore_patterns("*.pb"))
    for folder in ("pictures/7", "project/variables"):
        os.makedirs(folder)
    drawings.mouse_seven(100).save("pictures/7/a.png")
    Path("project/variables/notes.txt").write_text("mine")
    os.symlink("set.npz", "soft")
    os.link("set.npz", "hard")
    return lambda: {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words, expected",
    [
        ("predict set.npz --csv set.npz", "destroy the input"),
        ("predict set.npz --sheet pictures/../soft", "destroy the input"),
        ("predict --data soft --csv hard", "destroy the input"),
        ("predict pictures --sheet pictures/7/a.png", "destroy the input"),
        ("predict set.npz --csv x --sheet ./x", "are one file"),
        ("evaluate --data pictures --mistakes pictures/7/a.png", "destroy the input"),
        ("export --model model --format frozen --out model/my_model.index", "destroy the input"),
        ("export --format savedmodel --out project", "notes.txt"),
    ],
)
def test_force_destroys_nothing_else(command, things, words, expected):
    before = things()
    result = command(*words.split(), "--force")
    assert result.status == 2
    assert expected in result.err
    assert things() == before


def test_force_replaces_an_earlier_output_and_leaves_its_neighbours(command, things):
    for name in ("a.csv", "a.csv.partial"):
        Path(name).write_text("older")
    before = things()
    assert command("predict", "pictures", "--csv", "a.csv", "--force").status == 0
    assert [path.name for path, content in things().items() if before.get(path) != content] == [
        "a.csv"
    ]


def test_a_pipe_is_written_into(command, things):
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    assert command("predict", "pictures", "--csv", "pipe").status == 0
    assert os.read(reader, 999).startswith(b"source,label")
    assert stat.S_ISFIFO(os.stat("pipe").st_mode)
    os.close(reader)
