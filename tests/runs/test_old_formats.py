"""Runs that releases 1.0.0 and 2.0.0 stored. The first are from the `small_set` fixture's images.
The others come with their pictures, and with what that release said of them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from resnet_core import Run, load_model
from resnet_core.runs import checkpoints, metrics


@pytest.fixture
def stored(command):
    def unpack(name):
        shutil.unpack_archive(str(Path(__file__).with_name(f"format-1-{name}.tar.xz")), "run")
        return Path("run")

    return unpack


def test_an_unfinished_blog_run_continues(command, stored, small_set):
    before = metrics.series(stored("blog"), "loss")
    words = ["train", "--recipe", "blog", "--steps", 3, "--batch-size", 1, "--data", small_set]
    assert "from step 1." in command(*words, "--out", "run").err
    resumed = metrics.series(Path("run"), "loss")
    assert resumed[1] == before[1]
    assert list(resumed.values())[1:] == pytest.approx(
        [13.0141, 6.5646], rel=1e-2, abs=1e-4
    )  # as 2.0.0 went on


def test_a_finished_run_reports_and_evaluates_as_before(command, stored, small_set):
    before = {file: file.read_bytes() for file in stored("finished").iterdir()}
    result = command(
        "train", "--steps", 20, "--batch-size", 16, "--data", small_set, "--out", "run"
    )
    assert result.status == 0
    assert "Test accuracy 82.14% on 28 images, in 1.9 s" in result.out
    assert command("evaluate", "--model", "run", "--json").json["accuracy"] == pytest.approx(
        0.6761, abs=2e-4
    )
    assert {file: file.read_bytes() for file in Path("run").iterdir()} == before


def test_an_unfinished_quick_run_keeps_its_weights_and_its_steps(
    command, stored, small_set, edited
):
    old = load_model(stored("quick")).weights
    words = ["train", "--batch-size", 8, "--data", small_set, "--out", "run"]
    assert "another network" in command(*words, "--network", edited()).err
    result = command(*words)
    assert "from step 40." in result.err
    assert "method of `quick` has changed" in result.err
    record = json.loads(Path("run/result.json").read_text())
    assert record["format"] == 3
    assert record["last_step"] == 300
    assert record["test_accuracy"] > 0.6
    new = load_model("run").weights
    assert np.corrcoef(old["fc_1/weights"].ravel(), new["fc_1/weights"].ravel())[0, 1] > 0.5
    assert "already finished" in command(*words).err
    assert checkpoints.prefixes_in(Path("run"))[0].name == "my_model-300"


FLAGS = "--network net.py --data set --steps 40 --batch-size 16 --seed 5"


@pytest.fixture(params=["photos", "handwriting"])
def expected(request, command):
    shutil.unpack_archive(str(Path(__file__).with_name(f"format-2-{request.param}.tar.xz")))
    return json.loads(Path("expected.json").read_text())


def test_a_model_of_format_2_keeps_its_answers(command, expected):
    answers = command("predict", "--model", "finished", "set", "--json").json
    assert {one["source"]: one["label"] for one in answers} == {
        source: label for source, (label, _) in expected["answers"].items()
    }
    confidences = [expected["answers"][one["source"]][1] for one in answers]
    gaps = np.abs([one["confidence"] for one in answers] - np.array(confidences))
    assert np.sort(gaps)[-2] < 1e-4  # one picture has a speck, which is no longer joined to its 1


def test_a_run_of_format_2_keeps_its_test_part_even_in_a_set_that_has_grown(command, expected):
    shutil.copytree("set", "grown")
    shutil.copy(expected["test"][0], expected["test"][0].replace("set", "grown") + ".copy.png")
    report = command("evaluate", "--model", "finished", "--json").json
    assert report["confusion"] == expected["evaluate"]["confusion"]
    assert (
        command("evaluate", "--model", "finished", "--data", "grown", "--json").json["count"] == 13
    )


def test_a_finished_run_of_format_2_is_reported_and_left_as_it_is(command, expected):
    before = {file: file.read_bytes() for file in Path("finished").iterdir()}
    result = command("train", *FLAGS.split(), "--out", "finished")
    assert f"Test accuracy {expected['evaluate']['accuracy']:.2%} on 12 images" in result.out
    assert command("plot", "finished", "unfinished").status == 0
    assert {file: file.read_bytes() for file in Path("finished").iterdir()} == before


def test_an_unfinished_run_of_format_2_continues_on_its_own_parts(command, expected):
    assert "from step 20." in command("train", *FLAGS.split(), "--out", "unfinished").err
    old, new = (load_model(name).seen_images() for name in ("finished", "unfinished"))
    assert np.array_equal(new.trained, old.trained)
    assert Run("unfinished").result.test_images == len(expected["test"])


def test_a_summary_of_format_2_checks_what_it_holds(command, expected, edited):
    assert command("summary", "--network", "net.py", "--check", "shapes.json").status == 0
    wider = edited("4, 3", "5, 3", text=Path("net.py").read_text())
    assert command("summary", "--network", wider, "--check", "shapes.json").status == 1


def test_an_unfinished_degradation_experiment_ends_as_its_release_ended_it(command):
    shutil.unpack_archive(str(Path(__file__).with_name("format-2-degradation.tar.xz")))
    expected = json.loads(Path("experiment/result.json").read_text())["runs"]
    Path("experiment/result.json").unlink()
    Path("experiment/paper-8/result.json").unlink()
    shutil.rmtree("experiment/plain-8")
    words = ["degradation", "--depths", 8, "--steps", 3, "--data", "small.npz"]
    assert command(*words, "--out", "experiment").status == 0
    errors = [row.train_error for row in Run("experiment").result.runs]
    assert errors == pytest.approx([row["train_error"] for row in expected], abs=0.02)
