"""The library, as a script or a notebook uses it."""

import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import drawings
import numpy as np
import pytest
from image_sets import balls

from resnet_core import Run, train
from resnet_core.errors import BadInput, TrainingFailed
from resnet_core.figures import fonts
from resnet_core.runs.progress import Progress

ROOT = Path(__file__).parents[1]
SCRIPT = """
import signal, sys
from resnet_core import train

handler = signal.getsignal(signal.SIGINT)
for out in ("first", "second"):
    train(data=sys.argv[1], network="net.py", steps=20, out=out)
assert signal.getsignal(signal.SIGINT) is handler and "resnet_commands" not in sys.modules
"""


def test_a_users_own_train_py_gets_what_the_command_does_and_twice(command, edited, digits):
    command("train", "--data", digits, "--network", edited(), "--steps", 20, "--out", "command")
    Path("train.py").write_text(SCRIPT)
    plain = {k: v for k, v in os.environ.items() if not k.startswith(("OPENBLAS_NUM", "OPENCV_"))}
    done = subprocess.run(
        [sys.executable, "train.py", digits],
        env={**plain, "PYTHONPATH": str(ROOT)},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert b"deprecated" not in done.stderr
    assert Run("first").metrics.equals(Run("second").metrics)
    assert Run("first").metrics.equals(Run("command").metrics)


def test_an_interrupt_saves_the_run_and_the_same_call_continues_it(
    command, tiny, small_set, monkeypatch
):
    settings = dict(data=small_set, network=tiny, steps=400, batch_size=8, recipe="plain")
    unbroken = train(**settings, out="unbroken")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background has none
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="out='run'"):
        patch.setattr(
            Progress,
            "show",
            lambda _, step: step.number == 5 and os.kill(os.getpid(), signal.SIGINT),
        )
        train(**settings, out="run")
    assert Run("run").test_accuracy is None
    assert train(**settings, out="run").metrics.equals(unbroken.metrics)


@pytest.mark.parametrize(
    "settings, message",
    [
        (dict(steps=1.5), "whole number"),
        (dict(optimizer="Adam"), "one of sgd, momentum, adam, muon"),
        (dict(data=np.zeros((30, 8, 8))), "a pair of arrays"),
        (dict(data=(np.zeros((30, 8, 8)), [1, 2])), "2 labels for 30 images"),
    ],
)
def test_a_bad_keyword_is_a_message(command, settings, message):
    with pytest.raises(BadInput, match=message):
        train(**settings)


def test_a_failed_run_raises_and_keeps_its_curves(command, tiny, small_set):
    with pytest.raises(TrainingFailed, match="too high") as caught:
        train(small_set, network=tiny, recipe="plain", steps=9, learning_rate=1e30)
    assert caught.value.run.metrics["loss"][0] > 0


def test_a_picture_is_read_alike_as_a_file_an_image_and_an_array(model):
    image = drawings.mouse_seven(200)
    for source in (image, np.asarray(image), np.asarray(image.convert("RGBA")) / 255):
        prediction = model.predict(source)
        assert prediction.label == 7
        assert prediction.probabilities[7] == prediction.confidence


def test_features_have_each_layer_and_each_blocks_parts(model, mnist):
    features = model.features(mnist.test.images[0])
    assert features["Conv"].shape == (28, 28, 32)
    assert np.array_equal(features["layer_2/x"] + features["layer_2/F(x)"], features["layer_2/sum"])
    np.testing.assert_allclose(features["output_layer"], model.logits(mnist.test.images[0])[0])


def test_curves_have_training_and_validation_against_epochs(command, tiny, small_set):
    run = train(small_set, network=tiny, recipe="plain", epochs=20, batch_size=16)
    checks = run.metrics.dropna()
    assert len(checks) >= 5
    assert checks["epoch"].iloc[-1] == pytest.approx(20, abs=0.2)
    for axes, measure in zip(run.plot().axes, ("loss", "accuracy")):
        for line, part in zip(axes.lines, ("train", "validation")):
            assert np.array_equal(line.get_xydata(), checks[["epoch", f"{part}_{measure}"]])


def test_chinese_names_are_drawn_in_a_font_that_has_them(command, tiny):
    run = train(balls(Path("set"), names=["猫", "$狗_$"]), network=tiny, steps=1, out="实验")
    evaluation = run.model.evaluate()
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)  # as Matplotlib's on a missing glyph is
        for figure in (run.plot(), run.plot(run), evaluation.plot(), evaluation.plot_mistakes()):
            assert figure._repr_png_().startswith(b"\x89PNG")
    assert fonts.legible("猫") == ("猫", fonts.FONTS[1])
    assert fonts.legible("क")[0] == r"\u0915"
