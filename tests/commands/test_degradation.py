"""The deep networks, the article's identity argument, and the experiment's folder."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from resnet_core.data.spec import MNIST_SPEC
from resnet_core.networks import deep, graphs
from resnet_core.runs.degradation import RECIPE
from train import Training


@pytest.mark.parametrize("family, projections", [("plain", 0), ("article", 2), ("paper", 2)])
def test_depth_counts_the_layers_and_all_have_batch_norm(family, projections):
    with graphs.build_logits(deep.deep_network(family, 14), MNIST_SPEC, True).graph.as_default():
        assert len(tf.trainable_variables(".*weights")) == 14 + projections
        assert len(tf.global_variables(".*moving_mean")) == 13 + projections


@pytest.mark.parametrize("family", ["article", "paper"])
def test_a_trained_network_deepened_with_zeroed_branches_gives_the_same_logits(mnist, family):
    recipe = replace(RECIPE, steps=12, checked_parts=())
    shallow = Training(recipe, deep.deep_network(family, 8), mnist, 1, 2)
    list(shallow.steps())
    trained, images = shallow.checker.weights(), mnist.test.images[:20]
    assert trained["first/BatchNorm/moving_mean"].any()
    expected = shallow.checker.classifier.logits(images, trained)

    deeper = Training(
        recipe, deep.deep_network(family, 20, starts_as_identity=False), mnist, 1, 2
    ).checker
    new, classifier = deeper.weights(), deeper.classifier
    assert not np.allclose(classifier.logits(images, {**new, **trained}), expected, atol=0.1)
    zeroed = {name: 0 * value for name, value in new.items() if "Conv_1/weights" in name}
    np.testing.assert_array_equal(classifier.logits(images, {**new, **zeroed, **trained}), expected)


@pytest.mark.parametrize("family, scale", [("plain", 1), ("article", 0.1), ("paper", 0)])
def test_only_each_branchs_last_batch_norm_starts_small(family, scale):
    graph = graphs.build_logits(deep.deep_network(family, 8), MNIST_SPEC, True).graph
    with tf.Session(graph=graph) as session:
        session.run(tf.global_variables_initializer())
        gammas = session.run({v.op.name: v[0] for v in tf.trainable_variables(".*gamma")})
    last = ["stage_1/unit_1/Conv_1", "stage_2/unit_1/Conv_2", "stage_3/unit_1/Conv_2"]
    for name, value in gammas.items():
        assert value == pytest.approx(scale if name.split("/BatchNorm")[0] in last else 1)


def test_several_seeds_share_a_table_and_plot_passes_over_them(command, small_set, edited):
    flags = "--steps", 1, "--data", small_set
    result = command("degradation", "--depths", 8, "--seed", 4, 5, *flags, "--out", "runs/deep")
    assert " to " in result.out.splitlines()[-2]
    assert Path("runs/deep/degradation.png").exists()
    command("train", "--network", edited(), *flags, "--out", "runs/one")
    plotted = command("plot", "runs/deep", "runs/one")
    assert plotted.status == 0
    assert "Passed over" in plotted.err


def test_an_interrupted_experiment_continues(command, small_set):
    words = ["degradation", "--depths", 8, "--steps", 3, "--data", small_set, "--out", "run"]

    def errors():
        rows = json.loads(Path("run/result.json").read_text())["runs"]
        return [(r["network"], r["depth"], r["train_error"], r["test_error"]) for r in rows]

    first = command(*words)
    assert first.status == 0
    unbroken = errors()
    assert [row[:2] for row in unbroken] == [("plain", 8), ("article", 8), ("paper", 8)]
    assert Image.open("run/degradation.png").format == "PNG"
    assert command("plot", "run", "--out", "all.png").status == 0
    assert command("evaluate", "--model", "run/plain-8", "--data", small_set, "--json").json[
        "accuracy"
    ] == pytest.approx(1 - unbroken[0][3], abs=1e-5)
    Path("run/result.json").unlink()
    shutil.rmtree("run/paper-8")
    progress = command(*words).err
    assert "paper-8" in progress
    assert "plain-8" not in progress
    assert errors() == unbroken
