"""What a model remembers of its data. It alone decides how any image reaches the network."""

from dataclasses import dataclass
from typing import Optional, Tuple, Union

Label = Union[int, str]
Scale = Tuple[float, float]  # the numbers that stand for black and for white
DIGITS = tuple(range(10))
BYTES: Scale = (0, 255)


@dataclass(frozen=True)
class ImageSpec:
    """The defaults are MNIST's."""

    shape: Tuple[int, ...] = (28, 28, 1)  # height, width, channels
    classes: Tuple[Label, ...] = DIGITS  # in the order of the logits
    # "dark" or "light" if the images have a plain one. An image on the opposite one is inverted.
    background: Optional[str] = "dark"
    handwriting: bool = True  # pictures are converted as ink on paper, not scaled as photos
    as_is: bool = False  # handwriting of this shape is never converted, even if it is off centre
    # Whether a picture's strokes all make one symbol. Otherwise only the largest symbol counts.
    all_strokes: bool = True
    least_side: int = 100  # a smaller picture of handwriting is enlarged before its ink is found
    # Of arrays and 16-bit pictures. Without one, each array or picture is stretched by itself.
    scale: Optional[Scale] = BYTES

    def __post_init__(self) -> None:
        if len(self.shape) != 3 or min(self.shape) < 1 or self.shape[2] not in (1, 3):
            raise ValueError("the shape is not a height, a width and 1 or 3 channels")
        if self.handwriting and self.shape[2] != 1:
            raise ValueError("handwriting has no colour")
        if self.background not in (None, "dark", "light"):
            raise ValueError("the background is neither dark nor light")

    @property
    def pixels(self) -> int:
        height, width, channels = self.shape
        return height * width * channels

    @property
    def fits_the_article(self) -> bool:
        return self.shape == MNIST_SPEC.shape and len(self.classes) == len(DIGITS)

    @property
    def is_digits(self) -> bool:
        return self.handwriting and set(self.classes) <= set(DIGITS)

    @property
    def is_photos(self) -> bool:
        """Neither handwriting, nor things on a plain background."""
        return self.background is None and not self.handwriting


MNIST_SPEC = ImageSpec()
