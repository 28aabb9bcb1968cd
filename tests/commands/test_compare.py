"""`compare` passes on the real thing, and catches each single change at the right stage."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from resnet_core.fidelity import comparing, recorded, stages
from resnet_core.networks import loading
from resnet_core.training import batches
from resnet_core.training.recipes import BLOG
from train import Training

NETWORK = loading.default_path().read_text()
LOOP = Path(__file__).with_name("small_script.py.txt").read_text()
SCRIPT = NETWORK + LOOP
PUBLISHED = (
    os.environ.get("RESNET_SLIM_SCRIPT") and Path(os.environ["RESNET_SLIM_SCRIPT"]).resolve()
)


def changed(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def first_difference(report):
    return next((row["stage"], row["first"]) for row in report["rows"] if not row["match"])


@pytest.mark.parametrize("threads", [1, 4])
def test_offline_check_passes(command, threads):
    result = command("compare", "--threads", threads, "--json")
    assert result.status == 0
    assert result.json["match"]
    assert len(result.json["rows"]) == 10
    assert "was not run" in result.json["check"]


@pytest.mark.parametrize(
    "old, new, stage, where",
    [
        ("fc_1, 0.8", "fc_1, 0.7", 2, "Dropout_1"),
        ("[1, 1], stride=2", "[1, 1], stride=2, activation_fn=None", 2, "layer_3"),
        (
            "    x = tf.reshape",
            "    tf.constant(0, name='extra')\n    x = tf.reshape",
            3,
            "Conv/weights",
        ),
    ],
    ids=["dropout", "shortcut", "extra op"],
)
def test_one_edit_is_caught_at_its_stage(command, edited, old, new, stage, where):
    result = command("compare", "--json", "--network", edited(old, new, text=NETWORK))
    found, first = first_difference(result.json)
    assert result.status == 1
    assert found == stage
    assert where in first


def test_another_batch_order_is_caught(command, monkeypatch):
    shuffled = batches.shuffled
    monkeypatch.setattr(batches, "shuffled", lambda count, seed: shuffled(count, seed + 1))
    assert first_difference(command("compare", "--json").json)[0] == 4


@pytest.mark.parametrize(
    "flags, stage, words",
    [
        (("--learning-rate", 0.0101), 7, "learning rate is 0.01, ours 0.0101"),
        (("--batch-size", 64), 4, "batches of 100, ours 64"),
    ],
)
def test_other_settings_are_put_into_words(command, flags, stage, words):
    report = command("compare", "--json", *flags).json
    assert first_difference(report)[0] == stage
    assert words in report["verdict"]


def test_watching_does_not_disturb_the_training(mnist, article):
    recipe = replace(BLOG, steps=3)
    unwatched = Training(recipe, article, mnist, seed=1, threads=2)
    _, watcher = comparing.watch(recipe, article, seed=1, threads=2)
    assert list(watcher.trace["losses"].values()) == [step.loss for step in unwatched.steps()]


@pytest.mark.parametrize(
    "script, ours",
    [({}, {}), ({"a": 1.0}, {}), ({"a": np.nan}, {"a": 1.0}), ({"a": [1, 1]}, {"a": [1]}),
     ({"a": "loss 0.50"}, {"a": "loss 0.5"}), ({"a": np.zeros(2)}, {"a": np.ones(2)})],
)  # fmt: skip
def test_nothing_missing_or_unlike_counts_as_a_match(script, ours):
    assert not stages.row(1, "stage", script, ours, tolerance=0.1).match


@pytest.fixture
def live(command):
    def run(text, *flags):
        Path("script.py").write_text(text)
        result = command("compare", "--script", "script.py", "--steps", 3, "--json", *flags)
        assert result.status == (0 if result.json["match"] else 1)
        return result.json

    return run


def test_an_equal_script_matches_exactly_and_can_be_recorded(live, monkeypatch, command):
    report = live(SCRIPT, "--record", "numbers.json")
    assert [row["difference"] for row in report["rows"]] == [0] * 10
    assert sorted(os.listdir()) == ["numbers.json", "script.py"]
    monkeypatch.setattr(recorded, "PATH", Path("numbers.json"))
    assert command("compare").status == 0


def test_a_script_with_other_layers(live):
    report = live(changed(SCRIPT, "200, activation_fn", "100, activation_fn"))
    stage, first = first_difference(report)
    assert stage == 1
    assert first.split(":")[0] == "fc_1/weights"
    assert not report["rows"][9]["match"]


def test_the_same_edits_on_both_sides_match_to_the_bit(live, edited):
    text = changed(
        NETWORK,
        "tf.nn.relu(slim.conv2d(x, 32, [3, 3]))",
        "slim.conv2d(x, 32, 5, activation_fn=tf.nn.elu)",
    )
    loop = changed(changed(LOOP, "batch(100)", "batch(16)"), "(0.01)", "(0.002)")
    flags = "--network", edited(text=text), "--batch-size", 16, "--learning-rate", 0.002
    assert [row["difference"] for row in live(text + loop, *flags)["rows"]] == [0] * 10


def test_a_script_without_update_ops_is_told_so(live, edited):
    text = changed(NETWORK, "x, 32, [3, 3]", "x, 32, [3, 3], normalizer_fn=slim.batch_norm")
    report = live(text + LOOP, "--network", edited(text=text))
    stage, first = first_difference(report)
    assert stage == 9
    assert "moving_mean" in first
    assert "The script runs none of the network's update ops" in report["verdict"]


def test_a_script_whose_is_training_is_a_placeholder_is_not_blamed(live):
    text = changed(NETWORK, "fc_1, 0.8", "fc_1, 0.8, is_training=flag")
    loop = changed(LOOP, "scores =", "flag = tf.placeholder(tf.bool, name='flag')\nscores =")
    loop = changed(
        loop, "digits.train.next_batch(100)))", "digits.train.next_batch(100)), **{'flag:0': True})"
    )
    report = live(text + changed(loop, "{pixels:", "{flag: False, pixels:"))
    assert report["script_error"] is None
    assert "the script feeds its network flag" in report["verdict"]


def test_a_script_that_crashes(live):
    report = live(changed(SCRIPT, "# after each step", "1 / (n - 2)"))
    assert "ZeroDivisionError" in report["script_error"]
    assert not (report["match"])
    assert report["verdict"][:25] == "The script did not finish"
    # How far our own loop has come by then is a matter of timing, and so are the later stages.
    assert [row["match"] for row in report["rows"][:3]] == [True] * 3


def test_a_script_that_dies_on_an_import_gets_its_error_alone(command):
    Path("script.py").write_text("import no_such_module\n" + SCRIPT)
    result = command("compare", "--script", "script.py")
    assert result.status == 1
    assert result.out.startswith("The script failed")
    assert result.out.endswith("No module named 'no_such_module'\n")


def test_a_script_with_sgd_matches_when_we_use_it_too(live):
    script = changed(SCRIPT, "AdamOptimizer", "GradientDescentOptimizer")
    assert [row["difference"] for row in live(script, "--optimizer", "sgd")["rows"]] == [0] * 10


def test_a_script_that_hangs(live):
    report = live("import time\ntime.sleep(1000)\n", "--timeout", 1)
    assert 'script.py", line 2' in report["script_error"]


@pytest.mark.skipif(not PUBLISHED, reason="set RESNET_SLIM_SCRIPT to a copy of resnet_mnist.py")
def test_the_published_script(command):
    report = command("compare", "--script", PUBLISHED, "--steps", 52, "--json").json
    assert [row["difference"] for row in report["rows"]] == [0] * 10
