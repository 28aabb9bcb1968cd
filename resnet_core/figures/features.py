"""What each layer makes of one image, and each residual block's x, F(x) and their sum."""

from typing import Dict, List, Sequence

import numpy as np
from PIL import Image

from resnet_core.figures import sheets
from resnet_core.figures.sheets import Cell, Sheet
from resnet_core.networks.sessions import softmax
from resnet_core.words import shape_of, shortened

CHANNELS, SIDE = 16, 59  # a row of the sheet
WARM, COLD = np.array([255, 200, 90]), np.array([70, 140, 255])  # above zero, and below
BLOCK_PARTS = {"x": "x", "F(x)": "F(x)", "sum": "F(x) + x"}
LIKELIEST = 10  # classes


def feature_sheet(
    image: np.ndarray, features: Dict[str, np.ndarray], classes: Sequence[object]
) -> Sheet:
    """From `Model.features`, whose last is the logits."""
    *names, last = features
    branches = [features[name] for name in names if name.endswith("/F(x)")]
    cells: List[Cell] = [([sheets.enlarged(image)], "What the network gets")]
    for name in names:
        block, _, part = name.rpartition("/")
        if part == "sum" and f"{block}/F(x)" in features:
            rows = {
                f"Block {block}: {x}": features[f"{block}/{key}"] for key, x in BLOCK_PARTS.items()
            }
            cells += _rows(rows)
        elif not (part in BLOCK_PARTS and f"{block}/F(x)" in features):
            is_branch = any(np.array_equal(features[name], one) for one in branches)  # drawn there
            caption = f"{name}: {shape_of(features[name].shape)}"
            cells += [] if is_branch else _rows({caption: features[name]})
    probabilities = softmax(features[last].ravel())
    if len(probabilities) != len(classes):
        cells += _rows({last: features[last]})
    else:
        for n in np.sort(np.argsort(-probabilities)[:LIKELIEST]):
            bar = Image.new("RGB", (sheets.SIDE, SIDE), "black")
            bar.paste((*WARM,), (0, int(round(SIDE * (1 - probabilities[n]))), sheets.SIDE, SIDE))
            cells.append(([bar], f"{shortened(classes[n], 12)}\n{probabilities[n]:.1%}"))
    legend = "yellow is above zero, blue below. The last row has the probability of each class."
    return sheets.sheet_of(f"The {CHANNELS} strongest channels of each layer: {legend}", cells)


def _rows(group: Dict[str, np.ndarray]) -> List[Cell]:
    """They show the same channels, on the same scale."""
    sizes = np.abs(np.stack(list(group.values())))
    scale = np.percentile(sizes, 99.5) or sizes.max() or 1
    strengths = sizes.reshape(-1, sizes.shape[-1]).sum(axis=0)
    channels = np.sort(np.argsort(-strengths)[:CHANNELS])
    return [(_pictures(maps / scale, channels), caption) for caption, maps in group.items()]


def _pictures(values: np.ndarray, channels: np.ndarray) -> List[Image.Image]:
    """A square for each channel, or a strip for a layer that has no height and width."""
    values = values.clip(-1, 1)[..., None]
    colours = (np.abs(values) * np.where(values > 0, WARM, COLD)).astype(np.uint8)
    if values.ndim == 4 and values.shape[:2] != (1, 1):
        squares = [sheets.enlarged(colours[:, :, channel], SIDE) for channel in channels]
        return squares + [Image.new("RGB", (SIDE, SIDE), sheets.PAPER)] * (CHANNELS - len(squares))
    strip = Image.fromarray(colours.reshape(1, -1, 3))
    return [strip.resize((CHANNELS * (SIDE + 2) - 2, 20), Image.Resampling.NEAREST)]
