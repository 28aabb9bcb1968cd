"""Write a model in another format, and check it before it is put in place."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Dict, Tuple

import numpy as np

from resnet_core import choices, files, parallel
from resnet_core.data.parts import to_floats
from resnet_core.errors import BadInput, Failure
from resnet_core.models import evaluating, formats
from resnet_core.networks import graphs
from resnet_core.words import list_of

if TYPE_CHECKING:
    from resnet_core.models.model import Model

TOLERANCE = 1e-4  # for logits of up to 10, and in proportion beyond
IMAGES = 10
# What the converters say amid their stack dumps, the most telling first.
REASONS = (r"need custom implementations: ([\w, ]+)", r"\] (Check failed: .*)", r"\bF \S+\] (.*)")


@dataclass(frozen=True)
class Export:
    path: Path
    format: str
    difference: float  # the largest between its logits and the model's
    input: Dict[str, Any]  # how to feed it, as its metadata says
    classes: Tuple[object, ...]
    takes_any_batch: bool = True

    def __repr__(self) -> str:
        shape = ", ".join(map(str, self.input["shape"]))
        batch = "batch" if self.takes_any_batch else 1
        lines = [
            f"Wrote {self.path} ({self.format}). Its logits are within {self.difference:.1g} of "
            "the checkpoint's.",
            f"Input `{graphs.INPUT}`: float32 [{batch}, {shape}]. {self.input['steps']}",
            f"Output `{graphs.OUTPUT}`: float32 [{batch}, {len(self.classes)}], for the classes "
            f"{list_of(self.classes)}.",
            f"The file says so too, in {formats.FORMATS[self.format].metadata}.",
        ]
        if not self.takes_any_batch:
            lines.append(
                "It takes one image at a time: the converter has fixed the batch size inside this "
                "network, so it can't be resized. The other formats take any batch."
            )
        return "\n".join(lines)


def export(model: "Model", out: Path, name: str, force: bool) -> Export:
    choices.check(format=name)
    is_stream = files.is_stream(out)
    if is_stream and name == "savedmodel":
        raise BadInput(f"A SavedModel is a folder, so it can't be written into {out}.")
    for file in out.rglob("*") if out.is_dir() else ():
        if str(file.relative_to(out)) not in formats.SAVED_MODEL_FILES:
            raise BadInput(
                f"{out} is a folder with other files, such as {file}. Give --out a new name."
            )
    files.prepare_outputs([out], model.files, force, may_be_folder=True)
    target = out.resolve()
    # Beside the target, so that the last move is a rename, which can't be half done.
    with tempfile.TemporaryDirectory(
        "", ".export-", None if is_stream else target.parent
    ) as scratch:
        draft = Path(scratch, "draft")
        difference, takes_any_batch = _write_and_check(model, name, draft)

        def put_in_place(_: object) -> None:
            if target.exists() and (target.is_dir() or draft.is_dir()):
                target.rename(Path(scratch, "old"))
            files.put_in_place(draft, target)

        files.write(out, draft.read_bytes()) if is_stream else parallel.shielded(put_in_place)
    return Export(
        out, name, difference, formats.input_of(model.spec), model.classes, takes_any_batch
    )


def _write_and_check(model: "Model", name: str, draft: Path) -> Tuple[float, bool]:
    """How far the logits of what was written are from the model's, and if also in a batch."""
    images, writer = evaluating.trial_images(model.spec, IMAGES), formats.FORMATS[name]
    expected = model.classifier.logits(images, model.weights)
    floats = to_floats(images).reshape(-1, *graphs.input_shape(model.spec))
    allowed = TOLERANCE * max(1, np.abs(expected).max() / 10)

    def difference(count: int) -> float:
        return float(np.abs(writer.run(model, draft, floats[:count]) - expected[:count]).max())

    try:
        writer.write(model, draft)
        try:
            gap = difference(IMAGES)
        except (RuntimeError, ValueError):
            gap = np.inf
        takes_any_batch = gap <= allowed
        if name == "tflite" and not takes_any_batch:
            alone = np.concatenate([writer.run(model, draft, x[None]) for x in floats])
            gap = float(np.abs(alone - expected).max())
    except (BadInput, MemoryError):
        raise
    except Exception as error:  # each converter has its own kinds, for what it lacks
        found = next(filter(None, (re.search(one, str(error)) for one in REASONS)), None)
        reason = found[1] if found else str(error).strip()[:400]
        reason = (
            f"it lacks the ops {reason}" if found and found.re.pattern == REASONS[0] else reason
        )
        raise Failure(
            f"This model can't be written as {name}, so nothing was. Try another --format. "
            f"The converter says: {reason}"
        ) from None
    if not gap <= allowed:
        raise Failure(f"The export's logits are off by {gap:.2g}, so nothing was written.")
    return gap, takes_any_batch
