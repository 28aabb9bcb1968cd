"""Run folders, with real processes and real signals."""

import fcntl
import json
import os
import resource
import shlex
import shutil
import signal
import time
from dataclasses import replace
from pathlib import Path

import pytest
import tensorflow as tf
from PIL import Image

from resnet_core.networks import loading
from resnet_core.runs import checkpoints, metrics
from resnet_core.training import optimisers, recipes

STEPS = 120


@pytest.fixture
def flags(small_set):
    settings = f"--recipe blog --steps {STEPS} --batch-size 8 --learning-rate 0.001"
    return [*settings.split(), "--data", small_set]


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("unbroken") / "run"


@pytest.fixture
def unbroken(command, flags, cache):
    if not cache.exists():
        assert command("train", *flags, "--threads", 1, "--out", cache).status == 0
    return cache


@pytest.fixture
def unfinished(unbroken, tmp_path):
    """A copy that was killed just before writing its result."""
    folder = tmp_path / "copy [1] é"
    shutil.copytree(unbroken, folder)
    (folder / "result.json").unlink()
    return folder


def outcome(folder):
    names = ("metrics.jsonl", f"my_model-{STEPS}.data-00000-of-00001")
    return [(folder / name).read_bytes() for name in names]


def contents(folder):
    return {file.name: (file.stat().st_mtime_ns, file.read_bytes()) for file in folder.iterdir()}


def wait_for_step(folder, step, child):
    while len(list(metrics.logged_steps(folder))) < step:
        assert child.poll() is None, child.stderr.read()
        time.sleep(0.005)


def test_what_a_run_leaves(unbroken):
    result = json.loads((unbroken / "result.json").read_text())
    assert result["test_accuracy"] > 0.6
    assert result["steps"] == STEPS
    assert result["seed"] == 1
    assert result["threads"] == 1
    assert result["versions"]["tensorflow"] == "1.15.5"
    assert Image.open(unbroken / "curves.png").format == "PNG"
    assert (unbroken / "network.py.txt").read_bytes() == loading.default_path().read_bytes()
    assert tf.train.latest_checkpoint(str(unbroken)) == str(unbroken / f"my_model-{STEPS}")
    events = list(tf.train.summary_iterator(str(*unbroken.glob("events.*"))))
    losses = {e.step: v.simple_value for e in events for v in e.summary.value if v.tag == "loss"}
    assert losses == metrics.series(unbroken, "loss")
    assert list(losses) == list(range(1, STEPS + 1))
    assert sum(bool(event.graph_def) for event in events) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_continues_with_the_command_it_prints(
    command, spawn, flags, unbroken, tmp_path, number
):
    child = spawn(*flags, "--threads", 1)
    child.stdout.readline()
    (folder,) = (tmp_path / "runs").iterdir()
    wait_for_step(folder, 10, child)
    child.send_signal(number)
    assert child.wait(30) == 128 + number
    words = shlex.split(child.stderr.read().split("To continue: ")[1])
    saved = len(list(metrics.logged_steps(folder)))
    assert f"from step {saved}." in command(*words[words.index("train") :]).err
    assert outcome(folder) == outcome(unbroken)


def test_a_live_run_is_left_alone_and_survives_a_kill(command, spawn, flags, unbroken, tmp_path):
    child = spawn(*flags, "--threads", 1, "--out", "run")
    wait_for_step(tmp_path / "run", 103, child)
    child.send_signal(signal.SIGSTOP)
    refused = command("train", *flags, "--out", "run")
    assert refused.status == 2
    assert "A live run holds" in refused.err
    child.kill()
    child.wait()
    assert "from step 100." in command("train", *flags, "--out", "run").err
    assert outcome(tmp_path / "run") == outcome(unbroken)


def test_a_damaged_checkpoint_is_reported_and_the_one_before_used(
    command, flags, unbroken, unfinished
):
    newest = unfinished / f"my_model-{STEPS}.data-00000-of-00001"
    newest.write_bytes(newest.read_bytes()[:100_000])
    result = command("train", *flags, "--out", unfinished)
    assert f"my_model-{STEPS} is damaged" in result.err
    assert "from step 100." in result.err
    assert outcome(unfinished) == outcome(unbroken)


def test_a_failed_write_leaves_the_last_good_checkpoint(
    command, spawn, flags, unbroken, unfinished
):
    for file in checkpoints.files_of(unfinished / f"my_model-{STEPS}"):
        file.unlink()

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    child = spawn(*flags, "--out", unfinished, preexec_fn=limit_file_size)
    error = child.communicate()[1]
    assert child.returncode == 1
    assert "Can't write" in error
    assert "Traceback" not in error
    assert {file.stem for file in unfinished.glob("*my_model*")} == {"my_model-100"}
    command("train", *flags, "--out", unfinished)
    assert outcome(unfinished) == outcome(unbroken)


def test_a_finished_run_is_reported_and_other_settings_refused(command, flags, unbroken):
    before = contents(unbroken)
    again = command("train", *flags, "--out", unbroken)
    assert again.status == 0
    assert "Test accuracy" in again.out.splitlines()[-1]
    other = command("train", *flags[:-2], "--seed", 5, "--out", unbroken)
    assert other.status == 2
    assert "seed: 1 in the folder, 5 now" in other.err
    assert "data_checksum" in other.err
    assert contents(unbroken) == before


def test_other_peoples_files_are_never_written_over(command, flags, tmp_path):
    (tmp_path / "metrics.jsonl").write_text("mine")
    result = command("train", *flags, "--out", ".")
    assert result.status == 2
    assert "not a run folder" in result.err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


def test_a_collapse_is_reported_and_the_model_from_before_kept(command, flags, monkeypatch):
    def unlearn_later(loss, gradients, step, rate, steps):
        sign = tf.sign(80.5 - tf.cast(step, tf.float32))
        return optimisers.adam(loss, {v: sign * g for v, g in gradients.items()}, step, rate, steps)

    monkeypatch.setitem(optimisers.OPTIMISERS, "adam", unlearn_later)
    monkeypatch.setitem(recipes.RECIPES, "blog", replace(recipes.BLOG, check_every=20))
    result = command("train", *flags, "--steps", 180, "--out", "run")
    assert result.status == 1
    assert "Warning at step" in result.err
    assert "collapsed" in result.err.splitlines()[-1]
    good = result.err.split("good checkpoint is ")[1].rstrip(".\n")
    assert "Use the model" not in result.out
    used = command("evaluate", "--model", "run", *flags[-2:], "--json")
    assert used.json["model"] == good
    assert used.json["accuracy"] > 0.5
    assert "Using its last good checkpoint" in used.err
    named = command("evaluate", "--model", "run/my_model-180", *flags[-2:], "--json")
    assert named.json["accuracy"] < 0.5
    assert len(checkpoints.prefixes_in(Path("run"))) == 3


def test_a_loss_that_is_not_finite_fails_with_the_remedy(command, flags):
    result = command("train", *flags, "--learning-rate", 1e30, "--out", "run")
    assert result.status == 1
    assert "not finite" in result.err
    assert "--learning-rate 0.001" in result.err
    assert json.loads(Path("run/result.json").read_text())["test_accuracy"] is None


def test_a_run_at_chance_is_no_model_and_its_tuned_rate_is_not_blamed(command, edited, small_set):
    blind = edited("slim.flatten(x)", "0 * slim.flatten(x)")
    result = command(
        "train", "--network", blind, "--steps", 60, "--data", small_set, "--out", "run"
    )
    assert result.status == 1
    assert "Use the model" not in result.out
    assert "too high" not in result.err
    assert "the network can learn" in result.err
    for words in (["predict", small_set], ["export", "--format", "npz", "--out", "a.npz"]):
        refused = command(*words, "--model", "run")
        assert refused.status == 2
        assert "no good checkpoint" in refused.err
        assert command(*words, "--model", "run/my_model-60").status == 0


@pytest.mark.parametrize("kept", [slice(0), slice(1, None)], ids=["all", "one line"])
def test_a_lost_log_loses_no_training(command, flags, unbroken, unfinished, kept):
    for file in checkpoints.files_of(unfinished / f"my_model-{STEPS}"):
        file.unlink()
    log = unfinished / "metrics.jsonl"
    log.write_text("".join(log.read_text().splitlines(True)[kept]))
    result = command("train", *flags, "--out", unfinished)
    assert "from step 100." in result.err
    assert "metrics.jsonl lacks" in result.err
    assert outcome(unfinished)[1] == outcome(unbroken)[1]


@pytest.mark.parametrize("fault", ["damaged", "of another network"])
def test_checkpoints_that_cant_be_continued_are_left_as_they_are(command, flags, unfinished, fault):
    for file in unfinished.glob("*.data-*"):
        file.write_bytes(b"")
    if fault != "damaged":
        with tf.Session(graph=tf.Graph()) as session:
            session.run(tf.get_variable("Conv/weights", [5, 5]).initializer)
            tf.train.Saver().save(session, "./my_model-110", write_state=False)
        for file in Path().glob("my_model-110.*"):
            file.rename(unfinished / file.name)
    before = contents(unfinished)
    result = command("train", *flags, "--out", unfinished)
    assert result.status == 2
    assert fault in result.err
    assert contents(unfinished) == before


def test_a_finished_run_whose_model_is_lost_says_so(command, flags, unbroken):
    shutil.copytree(unbroken, "run")
    for file in Path("run").glob("*.data-*"):
        file.write_bytes(b"")
    result = command("train", *flags, "--out", "run")
    assert result.status == 2
    assert "its model is lost" in result.err
    assert "Use the" not in result.out


@pytest.mark.parametrize("name, key", [("run.json", "threads"), ("result.json", "test_accuracy")])
def test_a_record_that_lacks_a_key_is_a_message(command, flags, unbroken, name, key):
    path = Path(shutil.copytree(unbroken, "run"), name)
    path.write_text(json.dumps({k: v for k, v in json.loads(path.read_text()).items() if k != key}))
    result = command("train", *flags, "--out", "run")
    assert result.status == 2
    assert f"{name} is damaged: `{key}`" in result.err


def test_a_setting_that_a_run_predates_doesnt_make_it_another(command, flags, unfinished):
    record = json.loads((unfinished / "run.json").read_text())
    del record["augment"], record["optimizer"]
    (unfinished / "run.json").write_text(json.dumps(record))
    assert command("train", *flags, "--out", unfinished).status == 0


def test_a_recipe_may_have_a_hyphen_in_its_name(command, edited, small_set, monkeypatch):
    monkeypatch.setitem(recipes.RECIPES, "quick", replace(recipes.QUICK, name="quick-adam"))
    command("train", "--network", edited(), "--steps", 1, "--data", small_set, "--out", "run")
    assert "quick-adam" in command("plot", "run").out


def test_the_thread_count_may_change_on_continuing(command, flags, unfinished):
    for file in checkpoints.files_of(unfinished / f"my_model-{STEPS}"):
        file.unlink()
    result = command("train", *flags, "--threads", 2, "--out", unfinished)
    record = json.loads((unfinished / "result.json").read_text())
    assert "won't be bit-identical" in result.err
    assert record["threads"] == 2
    assert record["earlier_threads"] == [{"until_step": 100, "threads": 1}]


def test_everything_is_on_the_disk_before_anything_relies_on_it(
    command, edited, small_set, monkeypatch
):
    unsynced, relied_on, synced = set(), [], set()  # renames whose folder isn't synced yet
    real = {name: getattr(os, name) for name in ("fsync", "replace")}
    unlink, flock = Path.unlink, fcntl.flock

    def fsync(descriptor):
        synced.add(os.fstat(descriptor).st_ino)
        if os.path.samestat(os.fstat(descriptor), os.stat("run")):
            unsynced.clear()
        real["fsync"](descriptor)

    def rename(draft, target):
        assert os.stat(draft).st_ino in synced
        assert unsynced == set()
        synced.remove(os.stat(draft).st_ino)
        unsynced.add(Path(target).name)
        relied_on.append(Path(target).name)
        real["replace"](draft, target)

    def remove(path):
        if path.name.startswith("my_model"):
            assert not unsynced
            relied_on.append(f"removed {path.name}")
        unlink(path)

    def as_on_nfs(file, operation):
        assert fcntl.fcntl(file, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
        flock(file, operation)

    monkeypatch.setitem(recipes.RECIPES, "quick", replace(recipes.QUICK, check_every=50))
    os.mkdir("run")
    for owner, name, new in [
        (os, "fsync", fsync),
        (os, "replace", rename),
        (Path, "unlink", remove),
        (fcntl, "flock", as_on_nfs),
    ]:
        monkeypatch.setattr(owner, name, new)
    assert (
        command(
            "train", "--network", edited(), "--steps", 120, "--data", small_set, "--out", "run"
        ).status
        == 0
    )
    order = [
        "my_model-120.data-00000-of-00001",
        "my_model-120.index",
        "removed my_model-50.index",
        "result.json",
    ]
    assert [name for name in relied_on if name in order] == order
    assert not unsynced
