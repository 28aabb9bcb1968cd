"""Where a model comes from: which checkpoint a path means, and what its run has recorded."""

import logging
import os
from pathlib import Path
from typing import List, NamedTuple, Optional

from resnet_core.errors import BadInput
from resnet_core.files import AnyPath
from resnet_core.networks import graphs
from resnet_core.networks.network import SHIPPED
from resnet_core.runs import checkpoints, metrics, migrations
from resnet_core.runs.records import Record, load_record


class Origin(NamedTuple):
    prefixes: List[Path]  # the checkpoints to try, best first
    record: Optional[Record] = None

    @property
    def folder(self) -> Path:
        return self.prefixes[0].parent

    @property
    def is_shipped(self) -> bool:
        return self.folder.resolve() == SHIPPED.resolve()

    @property
    def is_bare(self) -> bool:
        """A checkpoint outside a run folder tells neither its network nor its images."""
        return not (self.record or self.is_shipped)

    def graphs(self) -> graphs.Graphs:
        """Where none were stored they are the article's, whatever resnet_slim.py says now."""
        has_own = self.record and not migrations.lacks_graphs(self.record.settings, self.folder)
        return graphs.load_graphs(self.folder if has_own else SHIPPED)


def locate(name: Optional[AnyPath]) -> Origin:
    if name is None or (os.fspath(name) == "shipped" and not os.path.exists(name)):
        return Origin(checkpoints.candidates(SHIPPED))
    path = Path(name)
    origin = Origin(checkpoints.candidates(path))
    record = None if origin.is_shipped else _record_in(origin.folder)
    if not (record and record.health.failure and (path.is_dir() or path.name == "checkpoint")):
        return Origin(origin.prefixes, record)
    failed = f"The run {origin.folder} failed: {record.health.failure}."
    good = [one for one in origin.prefixes if one.name == record.health.last_good_checkpoint]
    if not good:
        raise BadInput(
            f"{failed} It has no good checkpoint. Train again; or to use a bad one all the same, "
            f"name it: {origin.prefixes[0]}"
        )
    logging.getLogger(__name__).warning(
        "%s Using its last good checkpoint, %s.", failed, good[0].name
    )
    return Origin(good, record)


def _record_in(folder: Path) -> Optional[Record]:
    has_graphs = (folder / graphs.FILES[1]).exists()
    try:
        record = load_record(folder)
    except BadInput:
        if has_graphs or (folder / metrics.NAME).exists():
            raise
        return None  # some other program's file, beside a checkpoint
    if has_graphs and not record:
        raise BadInput(
            f"{folder} has lost its run.json, which tells its images and classes. Restore it."
        )
    return record
