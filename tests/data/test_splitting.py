"""An image that was trained on is never scored."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from image_sets import balls, load, noise, save

from resnet_core import train
from resnet_core.data.hashes import are_among

IMAGES = np.stack([noise(n) for n in range(150)])
LABELS = np.array(["left", "right", "left"] * 50)


@given(
    count=st.integers(20, 100), added=st.lists(st.integers(0, 149), max_size=40),
    order=st.integers(0, 99),
)  # fmt: skip
def test_adding_copying_and_reordering_never_moves_a_trained_image_into_the_test(
    count, added, order
):
    before = load((IMAGES[:count], LABELS[:count]))
    rows = np.random.RandomState(order).permutation([*range(count), *added])
    after = load((IMAGES[rows], LABELS[rows]))
    assert not are_among(after.test.hashes, before.train.hashes, after.train.hashes).any()
    assert not are_among(after.validation.hashes, after.train.hashes, after.test.hashes).any()
    assert after.count == len(rows)


@given(first=st.integers(0, 140))
def test_a_class_of_three_is_in_every_part(first):
    labels = np.array(["good"] * 150, object)
    labels[first : first + 3] = "defect"
    data = load((IMAGES, labels))
    assert [np.sum(part.labels == 0) for part in (data.train, data.validation, data.test)] == [
        1
    ] * 3


def test_each_image_keeps_its_label():
    data = load((IMAGES, LABELS))
    for part in (data.train, data.validation, data.test):
        assert np.array_equal(part.images, IMAGES[part.rows])
        assert np.array_equal(np.array(data.spec.classes)[part.labels], LABELS[part.rows])


def test_what_a_sets_own_parts_share_is_counted_and_not_scored(tmp_path):
    balls(tmp_path / "train")
    data = load(balls(tmp_path / "test", numbers=range(13, 18)).parent)
    assert len(data.test) == 6
    assert "Left out of the test part: 4 images that another part has too." in data.notes


@pytest.fixture
def noise_run(command, edited):
    """A run that has learned its training images by heart. There is nothing else to learn."""
    for n, (image, label) in enumerate(zip(IMAGES[:90], LABELS)):
        for copy in range(2):
            save(Path(f"noise/{label}/{n}-{copy}.png"), image)
    path = edited("inputs, 8, 3), 4, 4", "inputs, 8, 3), 2, 2")
    return command("train", "--network", path, "--data", "noise", "--steps", 150, "--out", "run")


def test_noise_gives_no_model_to_use_and_is_called_overfitting(noise_run):
    assert noise_run.status == 0
    assert "not clearly better than always naming the commonest class" in noise_run.out
    assert "95% interval" in noise_run.out
    assert "Use the model" not in noise_run.out
    assert noise_run.out.splitlines()[-1].startswith("It overfits")
    assert noise_run.out.endswith("--from resnet18\n")


def test_evaluate_leaves_out_what_was_trained_on_whatever_it_is_called(command, noise_run):
    result = json.loads(Path("run/result.json").read_text())
    shutil.copytree("noise", "other")
    save(Path("other/left/new.png"), IMAGES[100])
    report = command("evaluate", "--model", "run", "--data", "other", "--json").json
    assert report["part"] == "held-out"
    assert report["count"] == result["test_images"] + 1
    assert report["left_out"] == 181 - report["count"]


def test_a_run_remembers_what_the_one_before_it_was_trained_on(command, noise_run):
    first = json.loads(Path("run/result.json").read_text())
    more = IMAGES[60:], LABELS[60:]
    second = train(more, network="net.py", start="run", steps=1, seed=2, out="second")
    report = second.model.evaluate("noise")
    assert 0 < report.count <= first["test_images"]


def test_images_that_were_all_trained_on_give_a_training_accuracy(command, small_set):
    assert "Training accuracy" in command("evaluate", "--data", small_set).out


def test_uneven_classes_get_their_balanced_accuracy(command, edited):
    np.savez("rare.npz", x=IMAGES, y=["defect"] * 5 + ["good"] * 145)
    result = command("train", "--network", edited(), "--data", "rare.npz", "--steps", 5)
    assert "balanced accuracy 50.0%" in result.out
    assert "Use the model" not in result.out
