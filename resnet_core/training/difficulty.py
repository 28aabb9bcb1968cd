"""Which images are hard? A classifier that is fitted in one solve can tell."""

from typing import Callable

import numpy as np

from resnet_core.data.parts import Part, in_chunks, to_floats

COMPONENTS = 30  # principal components, whose products are the classifier's features
PROJECTED_ON, FITTED_ON = 3000, 12_000  # images
LARGEST_SIDE = 32  # pixels; of a larger image, only every few are looked at
FEWEST = 4000  # images that count as hard, or a small set would shrink to a handful


def draw_weights(part: Part, width: float, uniform: float) -> np.ndarray:
    """How often to draw each image. All but the share `uniform` go to about the hardest `width`."""
    # Hard means close to the boundary, on either side. Far on the wrong side lie the mislabelled
    # and the hopeless, and dwelling on those ruins the training.
    margins = _fitted(part.sample(FITTED_ON), int(part.labels.max()) + 1)(part)
    rank = np.abs(margins).argsort(kind="stable").argsort() / len(part)
    hard = np.exp(-rank / max(width, FEWEST / len(part)))
    return (1 - uniform) * hard / hard.sum() + uniform / len(part)


def _fitted(sample: Part, classes: int) -> Callable[[Part], np.ndarray]:
    """Least squares on quadratic features. It gives how far each image's label leads the next."""
    stride = -(-max(sample.images.shape[1:3]) // LARGEST_SIDE)

    def rows(images: np.ndarray) -> np.ndarray:
        return to_floats(images[:, ::stride, ::stride]).reshape(len(images), -1)

    pixels = rows(sample.sample(PROJECTED_ON).images)
    mean = pixels.mean(axis=0)
    pixels -= mean
    # The principal components, by a few rounds of multiplying a random start.
    project = np.random.RandomState(0).randn(len(mean), COMPONENTS).astype(np.float32)
    for _ in range(5):
        project = np.linalg.qr(pixels.T @ (pixels @ project))[0]
    project /= (pixels @ project).std() + 1e-5
    first, second = np.triu_indices(project.shape[1] + 1)

    def features(images: np.ndarray) -> np.ndarray:
        """The products of all pairs of principal components, a column for each image."""
        components = (rows(images) @ project - mean @ project).T
        components = np.vstack([components, np.ones(len(images), np.float32)])
        return components[first] * components[second]

    gram, targets = np.eye(len(first)), np.zeros((len(first), classes))
    for chunk in in_chunks(sample):
        found = features(chunk.images)
        gram += found @ found.T
        targets += found @ np.eye(classes, dtype=np.float32)[chunk.labels]
    solution = np.linalg.solve(gram, targets).astype(np.float32)

    def margins(chunk: Part) -> np.ndarray:
        scores = features(chunk.images).T @ solution
        own = np.eye(classes, dtype=bool)[chunk.labels]
        return scores[own] - np.where(own, -np.inf, scores).max(axis=1)

    return lambda part: np.concatenate([margins(chunk) for chunk in in_chunks(part)])
