"""`evaluate`, `predict`, `export` and the Python interface."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import drawings
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from resnet_core import load_model
from resnet_core.errors import BadInput
from resnet_core.networks.network import SHIPPED
from resnet_core.runs import checkpoints
from resnet_core.scores import wilson_interval


def test_evaluate_the_shipped_model(command, mnist):
    report = command("evaluate", "--json", "--mistakes", "out/wrong.jpg").json
    assert report["count"] == 10_000
    assert "shipped" in report["model"]
    assert report["interval"][0] < report["accuracy"] < report["interval"][1]
    assert report["accuracy"] > 0.995
    assert np.sum(report["confusion"], axis=1).tolist() == np.bincount(mnist.test.labels).tolist()
    assert Image.open("out/wrong.jpg").format == "JPEG"
    assert report["part"] == "test"
    assert len(report["mistakes"]) == round(10_000 * (1 - report["accuracy"]))


def test_wilson_interval():
    assert wilson_interval(81 / 263, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(1, 20) == pytest.approx((0.8389, 1), abs=1e-4)


def test_confidence_is_about_the_accuracy(model, mnist):
    labels, confidences = model.classify(mnist.test.images[:2000])
    assert confidences.mean() == pytest.approx(
        np.mean(labels == mnist.test.labels[:2000]), abs=0.01
    )


def test_classify_takes_either_scale_and_refuses_other_sizes(model, mnist):
    images = mnist.test.images[:3]
    assert np.array_equal(model.logits(images.reshape(3, 28, 28) / 255), model.logits(images))
    with pytest.raises(BadInput, match="32 x 32"):
        model.classify(np.zeros((1, 32, 32)))
    with pytest.raises(ValueError, match="str"):
        model.classify(np.full((28, 28), "0"))


def test_classify_turns_what_is_plainly_the_other_way_round(model, mnist, caplog):
    images = mnist.test.images[:6].copy()
    images[::2] = 220 - images[::2] * 0.7  # pencil on grey paper
    assert model.classify(images)[0].tolist() == mnist.test.labels[:6].tolist()
    assert "were inverted" in caplog.text


def test_load_model_leaves_its_callers_process_alone(tmp_path):
    (tmp_path / "train.py").write_text("raise SystemExit('not ours')")
    (tmp_path / "resnet_slim.py").write_text("raise SystemExit('not needed')")
    program = (
        "import logging, os, sys, resnet_core; sys.modules['resnet_commands'] = None;"
        "logging.getLogger('tensorflow').setLevel(5); resnet_core.load_model();"
        "print(logging.getLogger('tensorflow').level, os.environ['TF_CPP_MIN_LOG_LEVEL'])"
    )
    environment = {"PYTHONPATH": str(Path(__file__).parents[2]), "TF_CPP_MIN_LOG_LEVEL": "1"}
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=environment, capture_output=True
    )
    assert result.stdout == b"5 1\n"


def test_precision_recall_and_f1(model, mnist):
    sevens, ones = (mnist.test.images[mnist.test.labels == n][:4] for n in (7, 1))
    found = model.evaluate((np.concatenate([sevens, ones]), [7] * 4 + [1, 1, 1, 7]))
    assert found.recall[7] == 4 / 5
    assert found.precision[1] == 3 / 4
    assert found.f1[7] == pytest.approx(8 / 9)
    assert found.precision[0] is None


def test_json_has_the_five_likeliest_classes(command):
    drawings.mouse_seven(100).save("7.png")
    (answer,) = command("predict", "7.png", "--json").json
    probabilities = [one["probability"] for one in answer["top"]]
    assert answer["top"][0] == {"label": 7, "probability": answer["confidence"]}
    assert probabilities == sorted(probabilities, reverse=True)
    assert len(probabilities) == 5


def test_predict_answers_the_rest_in_order(command):
    os.mkdir("folder")
    drawings.mouse_seven(300).save("=7.png")
    drawings.BLANKS["white"].save("folder/10.png")
    Path("folder/9.jpg").write_text("no picture")
    result = command("predict", "folder", "=7.png", "--json", "--csv", "a.csv", "--sheet", "a.png")
    answers = [(item["source"], item["label"]) for item in result.json]
    assert answers == [("folder/9.jpg", None), ("folder/10.png", None), ("=7.png", 7)]
    assert result.json[1]["error"] == "no digit found"
    assert result.status == 2
    assert "folder/9.jpg is not a picture" in result.err
    assert [*csv.reader(Path("a.csv").read_text().splitlines())][3][:2] == ["./=7.png", "7"]
    assert "--force" in command("predict", "=7.png", "--sheet", "a.png").err


def test_predict_writes_kaggles_submission(command, mnist):
    header = ",".join(f"pixel{n}" for n in range(784))
    np.savetxt(
        "test.csv", mnist.test.images[:3].reshape(3, -1), "%d", ",", header=header, comments=""
    )
    assert command("predict", "test.csv", "--csv", "submission.csv").status == 0
    assert Path("submission.csv").read_text() == "ImageId,Label\n1,7\n2,2\n3,1\n"
    assert "no labels" in command("evaluate", "--data", "test.csv").err


def test_predict_on_a_long_data_set_keeps_every_row_in_order(command, model, mnist):
    images = mnist.test.images[:1003].copy()
    np.savez("set.npz", x=images)
    drawings.mouse_seven(300).save("seven.png")
    answers = command("predict", "set.npz", "seven.png", "--json")
    assert [item["label"] for item in answers.json] == [*model.classify(images)[0], 7]
    assert answers.json[1002]["source"] == "set.npz:1003"


@pytest.fixture
def blog_folder(tmp_path):
    """As the blog's script leaves it after a second, shorter run, and then moved."""
    folder = tmp_path / "moved [2]" / "model"
    folder.mkdir(parents=True)
    for file in checkpoints.files_of(checkpoints.candidates(SHIPPED)[0]):
        for step in (301, 9000):
            shutil.copy(file, folder / f"my_model-{step}{file.suffix}")
    (folder / "my_model-301.meta").write_text("never read")
    (folder / "checkpoint").write_text('model_checkpoint_path: "/gone/model/my_model-301"')
    return folder


@pytest.mark.parametrize(
    "name",
    ["..", "", "checkpoint", "my_model-301", "my_model-301.index", "my_model-301.meta",
     "my_model-301.data-00000-of-00001"],
)  # fmt: skip
def test_ways_to_name_a_checkpoint(blog_folder, name):
    assert checkpoints.candidates(blog_folder / name)[0].resolve() == blog_folder / "my_model-301"


def test_a_moved_checkpoint_loads(blog_folder, model, mnist):
    images = mnist.test.images[:3]
    assert np.array_equal(load_model(blog_folder).logits(images), model.logits(images))


def test_a_checkpoint_in_one_file_loads(model, mnist, tmp_path):
    with tf.Session(graph=tf.Graph()) as session:
        saver = tf.train.Saver(
            {k: tf.Variable(v) for k, v in model.weights.items()}, write_version=1
        )
        session.run(tf.global_variables_initializer())
        saver.save(session, str(tmp_path / "model.ckpt"))
    for path in (tmp_path, tmp_path / "model.ckpt"):
        np.testing.assert_equal(load_model(path).weights, model.weights)


def test_another_networks_checkpoint_gets_a_list(command):
    with tf.Session(graph=tf.Graph()) as session:
        for name in ("Conv/weights", "extra/weights"):
            tf.get_variable(name, [5, 5])
        session.run(tf.global_variables_initializer())
        tf.train.Saver().save(session, "./other")
    result = command("evaluate", "--model", "other")
    assert result.status == 2
    assert "Conv/weights: [5, 5], expected [3, 3, 1, 32]" in result.err
    assert "fc_1/biases: missing" in result.err
    assert "extra/weights: [5, 5], not in this network" in result.err
