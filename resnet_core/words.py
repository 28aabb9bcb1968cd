"""Numbers, lists and tables as text."""

import unicodedata
from typing import Sequence

MOST_LISTED = 10


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def size_of(shape: Sequence[int]) -> str:
    return f"{shape[0]} x {shape[1]} {'grey' if shape[2] == 1 else 'colour'}"


def shape_of(shape: Sequence[object]) -> str:
    return " x ".join(map(str, shape))


def list_of(items: Sequence[object]) -> str:
    first = items[0]
    if len(items) > 2 and isinstance(first, int):  # noqa: SIM102
        if list(items) == list(range(first, first + len(items))):
            return f"{first} to {items[-1]}"
    more = f" and {len(items) - MOST_LISTED:,} more" if len(items) > MOST_LISTED else ""
    return ", ".join(map(str, items[:MOST_LISTED])) + more


def shortened(name: object, length: int) -> str:
    """A long name loses its middle, as both ends tell names apart."""
    text, start = str(name), length // 2
    return text if len(text) <= length else f"{text[:start]}…{text[start + 1 - length :]}"


def table(rows: Sequence[Sequence[object]], left: Sequence[int] = (0,)) -> str:
    """The columns `left` are set flush left, and the others flush right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells)]

    def padded(cell: str, column: int) -> str:
        gap = " " * (widths[column] - _width(cell))
        return cell + gap if column in left else gap + cell

    return "\n".join("  ".join(map(padded, row, range(len(row)))).rstrip() for row in cells)


def _width(text: str) -> int:
    """A terminal gives a Chinese character two columns."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)
