"""Our `blog` training against the published script, live or from recorded numbers."""

import tempfile
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable, Dict, List, Optional, Tuple

from resnet_core import choices, files, parallel
from resnet_core.data import datasets
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.fidelity import recorded, stages
from resnet_core.fidelity.script import Script
from resnet_core.fidelity.watcher import Watcher
from resnet_core.networks import blame, loading, sessions
from resnet_core.networks.network import Network
from resnet_core.runs import checkpoints
from resnet_core.runs.progress import Progress
from resnet_core.training.loop import Training
from resnet_core.training.recipes import BLOG, Recipe
from resnet_core.words import counted

LIVE_STEPS = 60  # past the script's second report


@dataclass(frozen=True)
class Comparison:
    check: str  # what was checked
    rows: List[stages.Row]
    reasons: List[str]  # what differs, in words
    script_error: Optional[str] = None

    @property
    def match(self) -> bool:
        return not self.script_error and all(row.match for row in self.rows)

    @property
    def verdict(self) -> str:
        first = next((row for row in self.rows if not row.match), None)
        if self.match:
            is_exact = not any(row.tolerance for row in self.rows)
            return f"They match, {'bit for bit' if is_exact else 'within the tolerances'}."
        start = "The script did not finish. " if self.script_error else ""
        if not first:
            return start.strip()
        place = f"They differ, first at stage {first.stage} ({first.name}), in {first.first}"
        return "\n".join([start + place, *self.reasons])

    def as_json(self) -> Dict[str, Any]:
        report = {key: getattr(self, key) for key in ("match", "check", "verdict", "script_error")}
        return {**report, "rows": [row._asdict() for row in self.rows]}

    def __str__(self) -> str:
        if not self.rows:  # the script made no step, so there is nothing to compare
            return str(self.script_error)
        parts = self.check, stages.table(self.rows), self.script_error, self.verdict
        return "\n\n".join(filter(None, parts))


@blame.running()
def compare(
    script: Optional[Path] = None,
    *,
    network: Optional[loading.NetworkSource] = None,
    seed: int = choices.SEED,
    threads: Optional[int] = None,
    steps: Optional[int] = None,
    timeout: float = 60,
    record: Optional[Path] = None,
    force: bool = False,
    **changes: Any,  # to the blog's batch_size, learning_rate and optimizer
) -> Comparison:
    choices.check(**changes, seed=seed, threads=threads, steps=steps, timeout=timeout)
    recipe = replace(BLOG, **{name: value for name, value in changes.items() if value is not None})
    ours, threads = loading.network_for(network, MNIST_SPEC), threads or parallel.cpu_count()
    if not script:
        stored = recorded.load_numbers()
        if record or seed != stored["seed"] or steps not in (None, stored["steps"]):
            raise BadInput(
                f"The recorded numbers are for seed {stored['seed']} and {stored['steps']} steps. "
                "Another --seed or --steps, and --record, need --script."
            )
        return _offline(stored, replace(recipe, steps=stored["steps"]), ours, threads)
    if not script.is_file():
        raise BadInput(f"--script {script} is not a file. docs/fidelity.md says where to get it.")
    files.prepare_outputs([record], [script, ours.path], force)
    recipe = replace(recipe, steps=steps or (recorded.STEPS if record else LIVE_STEPS))
    return _live(script, recipe, ours, seed, threads, timeout, record)


def watch(
    recipe: Recipe, network: Network, seed: int, threads: int,
    go_on: Callable[[], bool] = lambda: True,
) -> Tuple[Training, Watcher]:  # fmt: skip
    training = Training(replace(recipe, checked_parts=()), network, datasets.mnist(), seed, threads)
    watcher, printed = Watcher(), []
    with watcher.watching(), closing(Progress(training)) as progress:
        for step in training.steps():
            printed += step.lines
            progress.show(step._replace(lines=[]))
            if not go_on():
                break
    watcher.finish(printed)
    return training, watcher


def _live(
    path: Path, recipe: Recipe, network: Network, seed: int, threads: int, timeout: float,
    record: Optional[Path],
) -> Comparison:  # fmt: skip
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        with closing(Script(path, scratch, seed, recipe.steps, threads, timeout)) as script:
            training, ours = watch(recipe, network, seed, threads, script.is_running)
            training.saver.save(training.session, str(scratch / "ours"), write_meta_graph=False)
            script.wait()
        ours.trace["checkpoints"]["our checkpoint"] = ours.logits()
        with suppress(BadInput):  # none, or another network's: the table shows it as missing
            values = checkpoints.read_checkpoint(scratch / "script", training.checker.shapes)
            sessions.assign(training.session, values)
            ours.trace["checkpoints"]["the script's checkpoint"] = ours.logits()
        theirs, problem = script.trace(), script.problem()
    check = f"Live check: {path} was executed beside our loop. {_how(seed, recipe.steps, threads)}"
    if not theirs["losses"]:
        no_step = "The script ended without making a training step through `Session.run`."
        return Comparison(check, [], [], problem or no_step)
    if record and not problem:
        recorded.save_numbers(record, theirs, path, seed, recipe.steps, threads)
    return Comparison(
        check, stages.rows(theirs, ours.trace), stages.reasons(theirs, ours.trace), problem
    )


def _offline(stored: Dict[str, Any], recipe: Recipe, network: Network, threads: int) -> Comparison:
    _, ours = watch(recipe, network, stored["seed"], threads)
    rows = stages.rows(stored["trace"], recorded.condense(ours.trace), recorded.TOLERANCES)
    contrib, standalone = (
        recorded.graph_on(slim, network) for slim in ("tensorflow.contrib.slim", "tf_slim")
    )
    rows.append(stages.row(10, "tf.contrib.slim's graph is ours", contrib, standalone, tolerance=0))
    check = (
        "Offline check against numbers recorded from the published script (SHA-256 "
        f"{stored['script_sha256'][:12]}).\nThe script itself was not run; --script does that. "
        f"{_how(stored['seed'], recipe.steps, threads)}"
    )
    return Comparison(check, rows, stages.reasons(stored["trace"], ours.trace))


def _how(seed: int, steps: int, threads: int) -> str:
    return f"Seed {seed}, {counted(steps, 'step')}, {counted(threads, 'thread')}."
