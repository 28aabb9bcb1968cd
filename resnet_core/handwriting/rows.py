"""Read a picture's rows of marks. A model's confidence says which are digits, and which strokes
make one; only a mark's size and place in its row, which the model never sees, are judged here.

Lengths are in heights of the writing.
"""

from functools import partial
from typing import Callable, Dict, List, NamedTuple, Optional, Tuple

import cv2
import numpy as np

from resnet_core.handwriting import grouping, layout, shapes
from resnet_core.handwriting.shapes import Mark

UNSURE, SURE = 0.5, 0.9  # below the one a mark is no digit; cutting or joining must reach the other
SHORT, TALL = 0.45, 1.5  # a digit's height lies between
LOWEST = 8  # pixels, for the same
CLOSE = 0.17  # strokes of a digit that stand side by side are no further apart
BREAK = 0.05  # and a pen that skips leaves no wider gap
STACKED = 0.5  # of the narrower one's width must lie above or below the other
MOST_STROKES = 4  # of one digit. With no more marks, their height doesn't tell the writing's
DASH, DOT = 2, 0.3  # a dash is this many times as wide as high, and a dot at most this wide
REACH = 1.5  # from a short mark to the next in its row
FAINT = 0.45  # of the usual ink; what is fainter shows through from the back
CUTS, MOST_TOUCHING = 12, 6
# It is a photo of a thing if so much of the paper round the marks is stained, or if the largest has
# a blot so wide for its size. Parts of each add up, and the model's doubt counts for so much more.
STAINED, BLOT, DOUBT = 0.17, 0.55, 0.4
STAIN, GRAIN = 0.06, 5  # a stain has this share of the ink's strength, over this many pixels
DIGIT_SHARE = 0.3  # of the marks must be digits
PROSE, PROSE_SHARE = 25, 0.6  # many letters look like one, so of so many marks more must, clearly
Judge = Callable[[List[np.ndarray]], np.ndarray]  # the confidence in each of these strokes


class Symbol(NamedTuple):
    strokes: np.ndarray
    box: Tuple[float, ...]
    row: int
    sign: Optional[str]  # "-", "." or "?" if it is no digit
    doubtful: bool  # it was cut from another that it touched


def read_rows(grey: np.ndarray, least_side: int, judge: Optional[Judge]) -> List[Symbol]:
    """In reading order. Without a judge, each mark of a digit's size is taken for one."""
    view = layout.look_at(grey, least_side)
    return _Reader(view, judge).symbols() if view else []


class _Reader:
    def __init__(self, view: layout.View, judge: Optional[Judge]) -> None:
        self.view, self.judge, self.marks = view, judge, view.ink.marks
        self.known: Dict[Mark, Tuple[np.ndarray, float]] = {}
        self.height = grouping.usual_height(self.marks)

    def symbols(self) -> List[Symbol]:
        oddness = self._oddness()
        if oddness > 1:
            return []
        marks = grouping.joined(self.marks, self._belong)
        darkness = [mark.values_in(self.view.ink.strength).mean() for mark in marks]
        least = FAINT * shapes.usual(darkness, marks)
        marks = [mark for mark, dark in zip(marks, darkness) if dark > least]
        lowest = max(SHORT * grouping.usual_height(marks), LOWEST)
        tall = [mark for mark in marks if mark.height >= lowest]
        sure = sum(confidence > SURE for confidence in self.confidences(tall))
        is_prose = len(tall) >= PROSE and sure < PROSE_SHARE * len(tall)
        if is_prose or not tall or oddness + DOUBT * (sure < min(len(tall), MOST_STROKES)) > 1:
            return []
        signs = [self._sign(mark, tall) for mark in marks if mark.height < lowest]
        symbols: List[Symbol] = []
        for number, row in enumerate(grouping.in_rows(tall)):
            found = [(mark, sign, False) for mark, sign, beside in signs if beside in row]
            for mark in row:
                pieces = (
                    [] if self.confidences([mark])[0] > UNSURE else self._cut(mark, MOST_TOUCHING)
                )
                sign = None if pieces or self.confidences([mark])[0] > UNSURE else "?"
                found += [(piece, sign, bool(pieces)) for piece in pieces or [mark]]
            if len(found) > 1 or not found[0][1]:  # a lone mark that is no digit makes no row
                for mark, sign, is_cut in sorted(found, key=lambda one: one[0].centre):
                    strokes = (
                        self.known[mark][0] if mark in self.known else self.view.strokes_of(mark)
                    )
                    symbols.append(Symbol(strokes, self.view.box_of(mark), number, sign, is_cut))
        needed = DIGIT_SHARE * len(symbols)
        return symbols if sum(not symbol.sign for symbol in symbols) >= needed else []

    def confidences(self, marks: List[Mark]) -> List[float]:
        new = [mark for mark in marks if mark not in self.known]
        strokes = [self.view.strokes_of(mark) for mark in new]
        judged = self.judge(strokes) if self.judge and new else [1.0] * len(new)
        self.known.update(zip(new, zip(strokes, judged)))
        return [self.known[mark][1] for mark in marks]

    def _oddness(self) -> float:
        """The model sees neither the paper nor how thick the strokes were, which give it away."""
        strength, height = self.view.ink.inner, self.height
        distance = cv2.distanceTransform(
            1 - shapes.mask_of(self.marks, strength.shape), cv2.DIST_L2, 3
        )
        is_clear = distance > 2 + height / 25  # of a stroke's blurred edge
        around = cv2.blur(strength * is_clear, (GRAIN, GRAIN))[is_clear & (distance < height / 2)]
        strokes = self.view.strokes_of(max(self.marks, key=lambda mark: len(mark.pixels)))
        widest = 2 * cv2.distanceTransform(shapes.framed(strokes, 1), cv2.DIST_L2, 3).max()
        stained = np.count_nonzero(around > STAIN) / max(len(around), 1)
        return float(stained / STAINED + widest / max(strokes.shape) / BLOT)

    def _belong(self, a: Mark, b: Mark, gap: float) -> bool:
        both, (small, large) = shapes.union([a, b]), sorted([a, b], key=lambda mark: mark.height)
        overlap = (a.width + b.width - both.width) / min(a.width, b.width)
        if large.height < SHORT * self.height and gap < SHORT * self.height and overlap > STACKED:
            return True  # such as the bars of =
        is_too_tall = both.height > TALL * max(self.height, large.height)
        if is_too_tall and len(self.marks) > MOST_STROKES:
            return False  # they are in two rows
        if small.width > TALL * both.height or not grouping.are_near(a, b, gap):
            return False  # such as an underline
        if small.height < SHORT * large.height:  # the foot of a 1 or the bar of a 5, or a sign
            is_at_top = small.middle < large.top + large.height / 4
            return overlap > STACKED or gap < (CLOSE if is_at_top else BREAK) * both.height
        if gap > CLOSE * both.height or both.width > TALL * both.height:
            return False
        if not self.judge:
            return overlap > STACKED
        *apart, together = self.confidences([a, b, both])
        is_broken = small.height < (1 - DOT) * both.height
        return bool(together > (UNSURE if is_broken else max(SURE, min(apart))))

    def _sign(self, mark: Mark, tall: List[Mark]) -> Tuple[Mark, Optional[str], Optional[Mark]]:
        """What a short mark is, and beside which tall one it stands. Dirt stands beside none."""
        level = [x for x in tall if abs(x.middle - mark.middle) < grouping.SAME_ROW * x.height]
        beside = min(level, key=partial(_distance, mark), default=None)
        if not beside or _distance(mark, beside) > REACH * beside.height:
            return mark, None, None
        pen = shapes.thickness(self.known[beside][0]) * max(beside.height, beside.width)
        is_dot = mark.width < DOT * beside.height
        is_point = is_dot and mark.middle > beside.middle + beside.height / 6
        is_stray = is_dot and len(tall) == 1 and not (is_point and mark.left < beside.left)  # .5
        if is_stray or len(mark.pixels) < pen**2 / 2:
            return mark, None, None
        return mark, "." if is_point else "-" if mark.width > DASH * mark.height else "?", beside

    def _cut(self, mark: Mark, most: int) -> List[Mark]:
        """The digits that upright cuts leave, if the model is sure of each."""
        columns, margin = mark.pixels[:, 1] - mark.left, CLOSE * mark.height
        places = np.linspace(margin, min(mark.width - margin, mark.height + margin), CUTS)
        sides = [columns < place for place in places if 0 < place < mark.width - 1]
        cuts = [[Mark(mark.pixels[side]), Mark(mark.pixels[~side])] for side in sides]
        cuts = [cut for cut in cuts if min(x.height for x in cut) > (1 - SHORT) * mark.height]
        if most < 2 or mark.width < SHORT * mark.height or not cuts:
            return []
        sure = np.reshape(self.confidences([piece for cut in cuts for piece in cut]), (-1, 2))
        if sure.min(axis=1).max() > SURE:
            return cuts[sure.min(axis=1).argmax()]
        first, rest = cuts[sure[:, 0].argmax()]
        goes_on = sure[:, 0].max() > SURE and rest.width > rest.height
        others = self._cut(rest, most - 1) if goes_on else []
        return [first, *others] if others else []


def _distance(a: Mark, b: Mark) -> float:
    return max(a.left - b.right, b.left - a.right)
