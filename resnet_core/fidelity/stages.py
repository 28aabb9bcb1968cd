"""Compare two traces, stage by stage."""

import re
from typing import Any, Dict, List, NamedTuple, Optional

import numpy as np

from resnet_core.fidelity.trace import STAGES, Trace

NUMBER = re.compile(r"\d+\.\d+(?:e-?\d+)?")


class Row(NamedTuple):
    stage: int
    name: str
    compared: int
    difference: Optional[float]  # the largest; None where something is missing or of another kind
    tolerance: float
    match: bool
    first: Optional[str]  # the first thing that differs, and how


def rows(script: Trace, ours: Trace, tolerances: Optional[Dict[str, float]] = None) -> List[Row]:
    """With tolerances, differences are relative to the script's values. Without, absolute."""
    return [
        row(number, title, script[stage], ours[stage], (tolerances or {}).get(stage, 0))
        for number, (stage, title) in enumerate(STAGES.items(), 1)
        if stage in script
    ]


def reasons(script: Trace, ours: Trace) -> List[str]:
    """The differences between the two trainings that can be put into words."""
    words = {
        "batch": "The script trains on batches of {0}, ours {1}. --batch-size {0} does the same.",
        "rate": "The script's learning rate is {0}, ours {1}. --learning-rate {0} does the same.",
        "optimiser": "The script's optimiser is {}, ours {}. --optimizer chooses ours.",
        "updates": "The script runs {} of the network's update ops, and we run {}. Without them, "
        "batch norm's moving averages never move, and the saved model is wrong. Fetch "
        "tf.get_collection(tf.GraphKeys.UPDATE_OPS) with the training op.",
        "fed": "Beside images and labels the script feeds its network {}, and we feed {}. Our "
        "`is_training` is a Python bool; a placeholder adds ops, which changes the random numbers.",
    }
    theirs, mine = script["settings"], ours["settings"]
    return [
        sentence.format(theirs[key], mine[key])
        for key, sentence in words.items()
        if key in theirs and key in mine and theirs[key] != mine[key]
    ]


def row(
    stage: int, title: str, script: Dict[str, Any], ours: Dict[str, Any], tolerance: float
) -> Row:
    names = list({**script, **ours})
    largest, first = 0.0, None if names else "nothing was recorded"
    for name in names:
        if name in script and name in ours:
            size = _difference(script[name], ours[name], relative=tolerance > 0)
            how = f"by {size:.3g}"
            if not np.isfinite(size) or isinstance(ours[name], str):
                how = f"the script has {_show(script[name])}, we have {_show(ours[name])}"
        else:
            size, how = np.inf, "missing from the script" if name in ours else "only in the script"
        largest = max(largest, size)
        if size > tolerance and not first:
            first = f"{name}: {how}"
    difference = largest if names and np.isfinite(largest) else None
    return Row(stage, title, len(names), difference, tolerance, not first, first)


def _difference(script: Any, ours: Any, relative: bool) -> float:
    if isinstance(script, str):
        if script == ours:
            return 0
        if NUMBER.sub("#", script) != NUMBER.sub("#", ours):
            return np.inf
        # The same words with other numbers; or with equal ones, written another way.
        pairs = zip(NUMBER.findall(script), NUMBER.findall(ours))
        sizes = [abs(float(a) - float(b)) / (max(float(a), 1) if relative else 1) for a, b in pairs]
        return max(sizes) or np.inf
    script, ours = np.asarray(script, np.float64), np.asarray(ours, np.float64)
    if script.shape != ours.shape:
        return np.inf
    with np.errstate(all="ignore"):
        same = (script == ours) | (np.isnan(script) & np.isnan(ours))
        gap = np.where(same, 0, np.abs(script - ours))
        size = np.linalg.norm(gap) / np.linalg.norm(script) if relative and gap.any() else gap.max()
    return np.inf if np.isnan(size) else float(size)


def _show(value: Any) -> str:
    if isinstance(value, str):
        return f"`{value[:160]}`"
    value = np.asarray(value)
    return f"shape {value.shape}" if value.ndim and np.isfinite(value).all() else f"{value.max()}"


def table(rows: List[Row]) -> str:
    tolerant = any(row.tolerance for row in rows)
    lines = [f"{'Stage':<37}{'Compared':>9}{'Largest difference':>20}" + "  Tolerance" * tolerant]
    for row in rows:
        difference = "not alike" if row.difference is None else f"{row.difference:.3g}"
        lines.append(
            f"{row.stage:>2}. {row.name:<33}{row.compared:>9,}{difference:>20}"
            + f"{row.tolerance:>11g}" * tolerant
            + ("  ok" if row.match else "  DIFFERS")
        )
    return "\n".join(lines)
