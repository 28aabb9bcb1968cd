"""Usage, errors, and the `run` script."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from resnet_commands import cli, process
from resnet_core import VERSION, choices, parallel
from resnet_core.errors import BadInput
from resnet_core.training.recipes import RECIPES

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "words, expected",
    [
        ("train --lr 0.001", "unrecognized arguments: --lr"),
        ("evaluate runs/mine", "unrecognized arguments: runs/mine"),
        ("trian", "invalid choice: 'trian'"),
        ("train --recipe fast", "invalid choice: 'fast'"),
        ("train --recipe tune", "Name one with --from"),
        ("train --steps 0", "is 0, but must be a whole number from 1"),
        ("train --seed -1", "is -1, but must be a whole number from 0"),
        ("train --batch-size 1.5", "is '1.5', but must be a whole number"),
        ("train --learning-rate nan", "is nan, but must be a positive number"),
        ("train --steps 5 --epochs 1", "but not both"),
        ("train --data nowhere", "nowhere does not exist"),
        ("train --network nowhere.py", "nowhere.py can't be read"),
        ("train --from nowhere", "nowhere does not exist"),
        ("train --out /proc/run", "Can't make the folder /proc/run"),
        ("compare --script nowhere.py", "nowhere.py is not a file"),
        ("compare --seed 7", "need --script"),
        ("summary --check nowhere.json", "nowhere.json can't be read"),
        ("evaluate --model nowhere", "nowhere does not exist"),
        ("evaluate --model .", "holds no checkpoint"),
        ("evaluate --data .", "not a data set"),
        ("predict", "Name the pictures"),
        ("predict a.png b.png --features f.png", "Name just one"),
        ("export --format onnx", "required: --out"),
        ("plot .", "not a run folder"),
        ("degradation --depths 21", "is 21, but must be 6n+2"),
    ],
)
def test_bad_usage_names_its_cause_and_leaves_nothing(command, words, expected):
    result = command(*words.split())
    assert result.status == 2
    assert os.listdir() == []
    assert expected in result.err.splitlines()[-1]  # the usage above it names every flag


def test_a_mistyped_flag_shows_that_commands_flags_and_no_command_the_help(command):
    assert "[--learning-rate X]" in command("train", "--lr", 1).err
    assert command().status == 2
    assert "train a network" in command().err


def test_the_help_offers_the_recipes_that_exist_and_says_what_is_executed(command):
    assert list(choices.RECIPES) == list(RECIPES)
    assert "It is executed" in " ".join(command("train", "--help").out.split())


def test_a_closed_standard_output_is_no_fault(spawn, small_set, edited, tmp_path):
    flags = "--steps", 1, "--data", small_set, "--network", edited(), "--out", "run"
    child = spawn(*flags, preexec_fn=lambda: os.close(1))
    assert child.communicate()[1].count("Traceback") == 0
    assert child.returncode == 0
    assert (tmp_path / "run/result.json").exists()


def test_too_little_memory_is_one_message(spawn, small_set, edited):
    huge = edited(
        "slim.conv2d(inputs, 8, 3)", "slim.conv2d(tf.tile(inputs, [1, 90, 1, 1]), 8, 3)[:, :28]"
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (2_500_000_000,) * 2)

    child = spawn("--batch-size", 5000, "--data", small_set, "--network", huge, preexec_fn=limit)
    assert child.communicate()[1].splitlines() == [f"resnet-slim: {cli.NO_MEMORY}"]


@pytest.mark.parametrize(
    "files, expected",
    [
        ({}, float("inf")),
        ({"cpu.max": "max 100000\n"}, float("inf")),
        ({"cpu.max": "150000 100000\n"}, 1.5),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, float("inf")),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 0.5),
    ],
)
def test_cpu_quota(tmp_path, files, expected):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert parallel.cpu_quota(tmp_path) == expected


def test_version(command):
    assert command("--version") == (0, f"resnet-slim {VERSION}\n", "")


def test_help_does_not_import_tensorflow(spawn):
    out, imports = spawn("--help", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}).communicate()
    assert "--recipe" in out
    assert "argparse" in imports
    assert "tensorflow" not in imports


def test_a_short_run_prints_only_its_own_lines(spawn, small_set):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("TF_", "RESNET_"))}
    child = spawn("--steps", 2, "--data", small_set, "--out", "a/b", env=environment)
    out, err = child.communicate()
    assert child.returncode == 0
    starts = ["Recipe", "Read", "It", "The", "Test"]
    assert [line.split()[0] for line in out.splitlines()] == starts
    assert [line[:8] for line in err.splitlines()] == ["step 1/2", "step 2/2"]
    again = spawn("--steps", 2, "--data", small_set, "--out", "a/b", env=environment).communicate()
    assert again == (out, "a/b is already finished.\n")


def test_a_cpu_is_refused_only_if_tensorflow_dies_on_it(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "_claims_avx", lambda: False)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "tensorflow", raising=False)
    (tmp_path / "tensorflow.py").write_text("")
    process.require_avx()
    (tmp_path / "tensorflow.py").write_text(
        "import faulthandler, os; faulthandler.disable(); os.kill(os.getpid(), 4)"
    )
    with pytest.raises(BadInput, match="AVX"):
        process.require_avx()


@pytest.mark.parametrize("machine, expected", [("aarch64", "no build"), ("x86_64", "Python 3.7")])
def test_run_says_what_is_missing(tmp_path, machine, expected):
    for name in ("run", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    for name in ("bash", "dirname", "cat", "cksum"):
        (tmp_path / name).symlink_to(shutil.which(name))
    (tmp_path / "uname").write_text(f'#!/bin/sh\n[ "$1" = -s ] && echo Linux || echo {machine}')
    (tmp_path / "uname").chmod(0o755)
    result = subprocess.run(
        [tmp_path / "run", "train"], env={"PATH": str(tmp_path)}, capture_output=True, text=True
    )
    assert result.returncode == 2
    assert result.stdout == ""
    assert expected in result.stderr
    assert "docker run" in result.stderr
