"""run.json and result.json: a run's settings, how far it has come, and how it ended."""

import json
from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Dict, List, Optional, Tuple, Union

from resnet_core import files
from resnet_core.data.spec import ImageSpec
from resnet_core.errors import BadInput
from resnet_core.runs import migrations
from resnet_core.training.health import Health

FORMAT = 3
RUN, RESULT = "run.json", "result.json"
TRAIN, DEGRADATION, ONE_DEPTH = "train", "degradation", "depth"  # the last is within the second
ARRAYS = "(arrays)"  # in place of a path to the data
KEYS = {"spec": "form", "start": "from"}  # fields that the files call otherwise


@dataclass(frozen=True)
class Settings:
    """What makes two runs the same run, beside their networks' graphs.

    Give a new setting the default None. Runs from before it have that, and it isn't compared.
    """

    kind: str
    recipe: str
    seed: int
    steps: int
    batch_size: int
    learning_rate: float
    data_checksum: str
    spec: ImageSpec
    optimizer: Optional[str] = None
    augment: Optional[str] = None
    from_checksum: Optional[str] = None  # of the weights to start from; empty without any
    depths: Optional[List[int]] = None
    init: Optional[str] = None
    # Paths may move, as checksums and graphs stand for their content. The rest follows from those.
    data: Optional[str] = field(default=None, compare=False)
    network: Optional[str] = field(default=None, compare=False)
    start: Optional[str] = field(default=None, compare=False)
    steps_per_epoch: Optional[float] = field(default=None, compare=False)
    before: Optional[Dict[str, float]] = field(default=None, compare=False)  # the start's accuracy
    begun_in_format: int = field(default=FORMAT, compare=False)

    def differences(self, now: "Settings") -> List[str]:
        pairs = [
            (x.name, getattr(self, x.name), getattr(now, x.name)) for x in fields(self) if x.compare
        ]
        pairs += [(f"images' {k}", v, getattr(now.spec, k)) for k, v in vars(self.spec).items()]
        return [
            f"  {name}: {old!s:.200} in the folder, {new!s:.200} now"
            for name, old, new in pairs
            if old not in (None, new) and name != "spec"
        ]


@dataclass
class State:
    threads: int
    seconds: float = 0
    earlier_threads: List[Dict[str, int]] = field(default_factory=list)


@dataclass(frozen=True)
class DepthErrors:
    """A row of `degradation`'s table. The errors of a network that overflowed are None."""

    network: str
    depth: int
    train_error: Optional[float]
    test_error: Optional[float]
    seconds: float


@dataclass(frozen=True)
class Result:
    test_accuracy: Optional[float]  # None if the network overflowed
    test_images: Optional[int] = None
    interval: Optional[Tuple[float, float]] = None
    baseline: Optional[float] = None  # the accuracy of always naming the commonest class
    balanced_accuracy: Optional[float] = None  # only if the classes are uneven
    train_accuracy: Optional[float] = None
    test_is_seen: bool = False  # by the model that it started from
    after: Optional[Dict[str, float]] = None  # beside `Settings.before`
    last_step: Optional[int] = None
    versions: Optional[Dict[str, str]] = None
    runs: Optional[List[DepthErrors]] = None


@dataclass
class Record:
    settings: Settings
    state: State
    health: Health = field(default_factory=Health)
    result: Optional[Result] = None

    def save(self, folder: Path) -> None:
        """As one flat object."""
        parts: List[Any] = [
            part for part in (self.settings, self.state, self.health, self.result) if part
        ]
        flat = {KEYS.get(name, name): x for part in parts for name, x in asdict(part).items()}
        files.write_json(folder / (RESULT if self.result else RUN), {"format": FORMAT, **flat})


def load_record(folder: Path, name: Optional[str] = None) -> Optional[Record]:
    """A folder's result.json or else its run.json; None if it has neither."""
    path = folder / (name or (RESULT if (folder / RESULT).exists() else RUN))
    if not path.exists():
        return None
    try:
        flat = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        flat = None
    if not (isinstance(flat, dict) and isinstance(flat.get("format"), int)):
        raise BadInput(f"{path} is damaged, or not from resnet-slim. Choose another folder.")
    if flat["format"] > FORMAT:
        raise BadInput(f"{path} has format {flat['format']}, from a later resnet-slim. Upgrade.")
    try:
        flat = migrations.upgraded(flat) if flat["format"] < FORMAT else flat
        settings, state, health = (_parsed(kind, flat) for kind in (Settings, State, Health))
        return Record(
            settings, state, health, _parsed(Result, flat) if path.name == RESULT else None
        )
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        remedy = "Remove it, and continue the run." if path.name == RESULT else "Restore it."
        raise BadInput(f"{path} is damaged: {error}. {remedy}") from None


def _parsed(kind: Any, value: Any, key: str = "") -> Any:
    """A value from JSON as the type `kind`, which it must fit."""
    origin, inner = getattr(kind, "__origin__", None), list(getattr(kind, "__args__", ()))
    if is_dataclass(kind) and isinstance(value, dict):
        keys = {one: KEYS.get(one.name, one.name) for one in fields(kind)}
        return kind(**{
            one.name: _parsed(one.type, value.get(key, MISSING), key)
            for one, key in keys.items()
            if key in value or one.default is one.default_factory is MISSING
        })  # fmt: skip
    if origin is Union:
        plain = [
            option for option in inner if isinstance(option, type) and isinstance(value, option)
        ]
        return _parsed((plain or inner)[0], value, key)
    if origin in (list, tuple) and isinstance(value, (list, tuple)):
        return origin(_parsed(inner[0], item, key) for item in value)
    if origin is dict and isinstance(value, dict):
        return {name: _parsed(inner[1], item, key) for name, item in value.items()}
    if not origin and isinstance(value, (int, float) if kind is float else kind):
        return value
    raise ValueError(f"`{key}` is missing or of the wrong kind")
