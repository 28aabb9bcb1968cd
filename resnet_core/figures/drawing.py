"""A Matplotlib figure that needs no screen and no pyplot."""

import io
import os
from pathlib import Path
from typing import Union

import matplotlib.figure
from matplotlib.text import Text

from resnet_core import files
from resnet_core.figures import fonts


class Figure(matplotlib.figure.Figure):
    def save(self, path: Union[str, "os.PathLike[str]"]) -> None:
        kind = Path(path).suffix.lower()[1:]
        files.write(
            Path(path), self._drawn(kind if kind in ("jpg", "jpeg", "pdf", "svg") else "png")
        )

    def _repr_png_(self) -> bytes:
        return self._drawn("png")

    def _drawn(self, kind: str) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format=kind, dpi=100)
        return content.getvalue()


def show_as_typed(label: Text) -> None:
    """For a user's own words, which may be Chinese, or have a $ that is no formula."""
    text, font = fonts.legible(label.get_text())
    label.set_text(text.replace("$", r"\$"))
    label.get_fontproperties().set_file(font)
