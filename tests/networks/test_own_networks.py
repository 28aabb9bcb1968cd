"""Readers' own networks: loading them, storing them with a run, and looking into them."""

import json
import shutil
import sys
from pathlib import Path

import drawings
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from resnet_core import Run
from resnet_core.data.spec import MNIST_SPEC, ImageSpec
from resnet_core.networks import graphs, layers, loading, sessions
from resnet_core.networks.network import SHIPPED, SOURCE

EXAMPLES = Path(__file__).parents[2] / "examples"
SLIMS_OWN = """
import tf_slim as slim
from tf_slim.nets import resnet_v2

def inference(inputs, num_classes, is_training):
    with slim.arg_scope(resnet_v2.resnet_arg_scope()):
        blocks = [resnet_v2.resnet_v2_block("block", 8, 2, 1)]
        return resnet_v2.resnet_v2(inputs, blocks, num_classes, is_training=is_training)
"""
NO_SLIM = """
import tensorflow as tf

def inference(inputs):
    hidden = tf.nn.relu(inputs @ tf.Variable(tf.random.normal([784, 600], stddev=0.03)))
    return tf.keras.layers.Dense(10, name="logits")(tf.nn.dropout(hidden, 0.9))
"""


@pytest.fixture
def run(command, edited, small_set):
    """Trains the small network, or an edit of it, into the folder `run`."""

    def train(*changes):
        flags = "--data", small_set, "--steps", 2, "--out", "run"
        return command("train", "--network", edited(*changes), *flags)

    assert train().status == 0
    return train


@pytest.mark.parametrize(
    "text", [*(path.read_text() for path in sorted(EXAMPLES.glob("*.py"))), SLIMS_OWN, NO_SLIM],
    ids=[*(path.stem for path in sorted(EXAMPLES.glob("*.py"))), "slim's own", "no slim"],
)  # fmt: skip
def test_a_network_trains_and_is_used_without_its_file(command, edited, digits, text):
    path = edited(text=text)
    flags = "--steps", 40, "--batch-size", 32, "--data", digits, "--out", "run"
    assert command("train", "--network", path, *flags).status == 0
    listed = command("summary", "--network", path).out
    path.unlink()
    Path("run/network.py.txt").write_text("raise SystemExit('never executed')")
    report = command("evaluate", "--model", "run", "--data", digits, "--json").json
    assert (
        report["accuracy"] == json.loads(Path("run/result.json").read_text())["test_accuracy"] > 0.7
    )
    assert command("summary", "--model", "run").out == listed


@pytest.mark.parametrize(
    "call",
    ["slim.batch_norm(x, is_training=True)", "tf.layers.batch_normalization(x, training=True)"],
)
def test_batch_norm_that_is_always_told_to_train_is_switched_for_evaluation(edited, call):
    built = graphs.build_graphs(
        loading.load_network(edited("x = x +", f"x = {call} +")), MNIST_SPEC
    )
    for graph, is_training in ((built.training, True), (built.inference, False)):
        norms = [node for node in graph.node if node.op.startswith("FusedBatchNorm")]
        assert [node.attr["is_training"].b for node in norms] == [is_training]


def test_an_op_may_be_called_logits(run):
    shutil.rmtree("run")
    assert run("x = x +", "x = tf.identity(x, 'logits') +").status == 0


def test_the_shipped_graphs_are_the_articles(article):
    for source in (article, loading.load_network(SHIPPED / SOURCE)):
        built = graphs.build_graphs(source, MNIST_SPEC)
        assert graphs.first_difference(graphs.load_graphs(SHIPPED), built) is None


def test_an_edit_of_resnet_slim_is_trained_but_leaves_the_shipped_model_alone(
    command, edited, monkeypatch, article, small_set
):
    path = edited("tf.nn.tanh", "tf.nn.sigmoid", name="clone.py", text=article.source.decode())
    monkeypatch.setattr(loading, "default_path", lambda: path)
    assert command("evaluate", "--data", small_set, "--json").json["accuracy"] > 0.98
    command("train", "--steps", 1, "--data", small_set, "--out", "run")
    assert "Sigmoid" in {node.op for node in graphs.load_graphs(Path("run")).inference.node}


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("tf.nn.tanh", "tf.nn.sigmoid", "not written for images of 40 x 40 grey"),
        ("tf.nn.tanh", "tf.nn.tahn", "no attribute 'tahn'"),
    ],
)
def test_an_edit_of_inference_is_never_replaced(
    command, edited, monkeypatch, article, old, new, expected
):
    path = edited(old, new, name="clone.py", text=article.source.decode())
    monkeypatch.setattr(loading, "default_path", lambda: path)
    result = command("summary", "--size", 40)
    assert result.status == 2
    assert expected in result.err


def test_an_edit_of_a_block_reaches_other_images(command, edited, monkeypatch, article, tmp_path):
    edited(
        " + input_tensor)",
        ")",
        "# 512",
        "# flat",
        name="resnet_slim.py",
        text=article.source.decode(),
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "resnet_slim", raising=False)
    sums = command("summary", "--size", 40, "--json").json["sums"]
    sys.modules.pop("resnet_slim", None)
    assert [row["name"] for row in sums] == ["layer_3/sum", "layer_5/sum"]


@pytest.mark.parametrize("name", ["batch_norm.py", "he_unit.py", "no_shortcuts.py"])
def test_the_examples_fit_any_images(name):
    spec = ImageSpec((20, 50, 3), ("a", "b", "c"), None, handwriting=False)
    network = loading.network_for(EXAMPLES / name, spec)
    assert graphs.build_logits(network, spec, True).shape.as_list() == [None, 3]


def test_a_function_is_named_after_its_file_and_gets_its_arg_scope(command, edited):
    scope = """
def small_arg_scope():
    with slim.arg_scope([slim.conv2d], activation_fn=tf.nn.elu) as scope:
        return scope
"""
    path = edited("def inference", f"{scope}def small_v1")
    assert "net.py:NAME: small_arg_scope, small_v1" in command("summary", "--network", path).err
    layers = command("summary", "--network", f"{path}:small_v1", "--json").json["layers"]
    assert layers[0]["activation"] == "elu"


def test_a_different_resnet_slim_in_this_folder_is_pointed_out(command, edited, article):
    edited(name="resnet_slim.py", text=article.source.decode())
    assert command("summary").err == ""
    edited(name="resnet_slim.py")
    assert "add --network resnet_slim.py" in command("summary").err


@pytest.mark.parametrize(
    "old, new, line, cause",
    [
        ("x + slim.conv2d(x, 8", "x + slim.conv2d(x, 9", 7, "Dimensions must be equal"),
        ("x = x +", "x = x + + =", 7, "SyntaxError"),
        ("import tf_slim", "import no_such_module", 3, "No module named"),
        ("x = x +", "x = tf.random.normal([]) +", 7, "RandomStandardNormal) is random"),
        (
            "x = x +",
            "x = tf.nn.fused_batch_norm(x, [1.0] * 8, [0.0] * 8)[0] +",
            7,
            "rest of its batch",
        ),
        ("x = x +", "x = x - tf.reduce_mean(x) +", 7, "rest of its batch"),
        ("x = x +", "x = tf.nn.softmax(x, axis=0) +", 7, "rest of its batch"),
        ("x = x +", "x = tf.get_local_variable('a', []) +", 7, "local variable"),
        ("x = x +", "x = tf.placeholder(tf.float32, []) +", 7, "nothing feeds"),
        ("x = x +", "x = tf.reshape(tf.py_func(abs, [1.0], tf.float32), []) +", 7, "(PyFunc)"),
        ("x = x +", "x = tf.reshape(x, [3, 7, 7, 8]) +", 7, "can't be run"),
    ],
)
def test_a_fault_shows_the_files_own_line(command, edited, small_set, old, new, line, cause):
    result = command("train", "--network", edited(old, new), "--data", small_set, "--out", "run")
    assert result.status == 2
    assert f'net.py", line {line}' in result.err
    assert cause in result.err
    assert "resnet_core" not in result.err
    assert "site-packages" not in result.err


def test_a_network_that_does_not_fit_the_data_is_refused(command, edited, article):
    assert (
        "but there are 10 classes"
        in command("summary", "--network", edited("), num_classes,", "), 7,")).err
    )
    np.savez("wide.npz", x=np.random.RandomState(0).rand(30, 14, 56), y=np.arange(30) % 10)
    assert (
        "not written for images of 14 x 56"
        in command("train", "--data", "wide.npz", "--network", article.path).err
    )


@pytest.mark.parametrize(
    "shape", [(4, 4, 1), (16, 16, 1), (32, 32, 3), (30, 200, 1), (224, 224, 3)]
)
def test_the_articles_blocks_fit_any_images_with_few_weights(shape):
    form = ImageSpec(shape, tuple(range(1000)), handwriting=False)
    found = layers.find_layers(
        graphs.build_logits(loading.network_for(None, form), form, True).graph
    )
    assert found[-1].output.shape.as_list() == [None, 1000]
    assert sum(layer.parameters for layer in found) < 800_000


def test_continuing_takes_the_same_graph_but_not_the_same_text(run):
    assert run("def inference", "# A comment.\ndef inference").status == 0
    for change, expected in [
        (("0.9", "0.5"), "was 0.1, and is 0.5 now"),
        (("4, 4)", "4, 2)"), "MaxPool2D/MaxPool: its strides"),
    ]:
        result = run(*change)
        assert result.status == 2
        assert expected in result.err


def test_a_stored_graph_that_is_more_than_arithmetic_is_refused(run, command):
    graph = tf.GraphDef.FromString(Path("run/network.pb").read_bytes())
    with tf.Graph().as_default() as trap:
        tf.io.write_file("written", "text", name="trap")
    graph.node.extend(trap.as_graph_def().node)
    next(node for node in graph.node if node.name == "logits").input.append("^trap")
    Path("run/network.pb").write_bytes(graph.SerializeToString())
    result = command("evaluate", "--model", "run")
    assert result.status == 2
    assert "trap (WriteFile)" in result.err
    assert not (Path("written").exists())


def test_a_bare_checkpoint_needs_its_network(run, command, edited, small_set):
    Path("bare").mkdir()
    for file in Path("run").glob("my_model-2.*"):
        shutil.copy(file, "bare")
    words = "evaluate", "--data", small_set, "--model"
    assert "another network" in command(*words, "bare").err
    assert command(*words, "bare", "--network", "net.py").status == 0
    assert (
        "not this model's network"
        in command(*words, "run", "--network", edited("4, 4", "3, 4")).err
    )


def test_a_bare_checkpoint_is_told_its_images_and_classes_and_can_be_given_others(command, edited):
    images = np.random.RandomState(0).randint(0, 256, (30, 12, 12, 3))
    np.savez("two.npz", x=images, y=["cat", "dog"] * 15)
    np.savez("three.npz", x=images, y=["a", "b", "c"] * 10)
    Image.fromarray(np.uint8(images[0])).save("a.png")
    command("train", "--network", edited(), "--data", "two.npz", "--steps", 1, "--out", "run")
    for file in Path("run").glob("my_model-1.*"):
        shutil.copy(file, ".")
    bare = "my_model-1", "--network", "net.py", "--data"
    (answer,) = command("predict", "a.png", "--json", "--model", *bare, "two.npz").json
    assert answer["top"] == command("predict", "a.png", "--json", "--model", "run").json[0]["top"]
    exported = command("export", "--format", "npz", "--out", "a.npz", "--model", *bare, "two.npz")
    assert "for the classes cat, dog" in exported.out
    trained = command("train", "--steps", 1, "--from", *bare, "three.npz")
    assert "afresh: fully_connected/weights, fully_connected/biases." in trained.out


@pytest.mark.parametrize(
    "old, new, was, now",
    [
        (" + input_tensor)", ")", "layer_2/Conv_1 + MaxPool2D", "from layer_2/Conv_1"),
        ("tf.nn.tanh", "tf.nn.sigmoid", "tanh, from Dropout", "sigmoid, from Dropout"),
        (" + input_tensor)", " + relu)", "Conv_1 + MaxPool2D", "Conv_1 + layer_2/Conv"),
        (" + input_tensor)", " + 0.1 * input_tensor)", "+ MaxPool2D", "+ mul(MaxPool2D)"),
        ("x, 32, [3, 3]", "x, 32, [5, 5]", "320 parameters", "832 parameters"),
    ],
)
def test_summary_check_tells_what_changed(command, edited, article, old, new, was, now):
    Path("shapes.json").write_text(command("summary", "--json").out)
    assert command("summary", "--check", "shapes.json").status == 0
    path = edited(old, new, text=article.source.decode())
    result = command("summary", "--check", "shapes.json", "--network", path)
    lines = result.out.splitlines()
    assert result.status == 1
    assert [line for line in lines if line.startswith("was") and was in line]
    assert [line for line in lines if line.startswith("now") and now in line]


def test_the_blocks_are_found_in_the_graph(model, mnist):
    blocks = layers.find_blocks(model.classifier.graph)
    assert [block.name for block in blocks] == [f"layer_{n}" for n in range(2, 6)]
    assert [block.shortcut.op.name for block in blocks[:2]] == [
        "MaxPool2D/MaxPool",
        "layer_3/Conv_1/Relu",
    ]
    feed = model.classifier.feed(mnist.test.images[:1], model.weights)
    x, branch, total = model.classifier.session.run(blocks[0][1:], feed)
    np.testing.assert_array_equal(x + branch, total)
    plain = graphs.build_graphs(loading.load_network(EXAMPLES / "no_shortcuts.py"), MNIST_SPEC)
    assert layers.find_blocks(sessions.Classifier(plain.inference, 1).graph) == []


def test_features_and_plots_are_drawn(run, command):
    drawings.mouse_seven(100).save("seven.png")
    for name, model in (("small.png", "run"), ("article.png", "shipped")):
        assert command("predict", "seven.png", "--model", model, "--features", name).status == 0
    assert Image.open("article.png").height > 2 * Image.open("small.png").height  # it has more rows
    shutil.copytree("run", "$copy_$")
    Path("$copy_$/result.json").unlink()
    rows = command("plot", "run", "$copy_$").out.splitlines()
    accuracy = Run("run").test_accuracy
    assert f"{accuracy:.2%}" in rows[1]
    assert "unfinished" in rows[2]
    assert "plot-2.png" in command("plot", "run").out
