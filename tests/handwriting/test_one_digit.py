"""Pictures as people make them."""

import io
import struct

import drawings
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image, ImageOps

from resnet_core.data import preparing
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.pictures import decoding


def converted(path):
    picture = preparing.picture_bytes(path.read_bytes(), str(path), MNIST_SPEC)
    (image,), (changes,) = preparing.network_input([picture.pixels], MNIST_SPEC)
    return None if preparing.NO_STROKES in changes or not image.any() else image[..., 0]


@pytest.fixture
def read(tmp_path):
    def save_and_read(picture, name="picture.tif", **options):
        picture.save(tmp_path / name, **options)
        return converted(tmp_path / name)

    return save_and_read


@pytest.mark.parametrize("kind", drawings.KINDS)
def test_kinds(read, model, mnist, kind):
    part = mnist.test[np.array([0, 2, 15])]
    seen = np.stack([read(drawings.KINDS[kind](pixels)) for pixels in part.images])
    assert model.classify(seen)[0].tolist() == [7, 1, 5]


@pytest.mark.parametrize("kind", drawings.BLANKS)
def test_blank(model, kind):
    assert model.predict(drawings.BLANKS[kind]).error == "no digit found"


@pytest.mark.parametrize("side", [100, 4000])
def test_a_hairline_gets_mnists_width_size_and_place(read, model, side):
    pixels = read(drawings.mouse_seven(side))
    rows, columns = np.indices((28, 28))
    assert model.classify(pixels)[0] == [7]
    assert 52 < pixels.sum() / 255 < 164
    assert np.ptp(rows[pixels > 0]) == 19
    assert [np.average(x, weights=pixels) for x in (rows, columns)] == pytest.approx(
        [14, 14], abs=0.5
    )


def test_ones_cropped_to_the_ink(read, model, mnist):
    ones = mnist.test.images[mnist.test.labels == 1][:8]
    seen = np.stack([read(drawings.KINDS["tight and bold"](pixels)) for pixels in ones])
    assert model.classify(seen)[0].tolist() == [1] * 8


@pytest.mark.parametrize("name", ["phone.jpg", "scan.tif", "a.png", "a.webp"])
def test_exif_rotation(read, model, mnist, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    sideways = drawings.KINDS["pen"](mnist.test.images[0]).rotate(90, expand=True)
    assert model.classify(read(sideways, name, exif=exif))[0] == [7]


def test_odd_exif_is_no_obstacle(read, model, mnist):
    # Turned, and with a GPS block that points beyond the end.
    tags = struct.pack(">HHHIHHHHII", 2, 0x0112, 3, 1, 6, 0, 0x8825, 4, 1, 9999)
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + tags + bytes(4)
    sideways = drawings.KINDS["pen"](mnist.test.images[0]).rotate(90, expand=True)
    assert model.classify(read(sideways, "a.jpg", exif=exif, quality=99))[0] == [7]


def test_no_file_reaches_pillows_decoders(tmp_path, monkeypatch, mnist):
    drawings.KINDS["pen"](mnist.test.images[0]).save(tmp_path / "named.jpg", "WEBP", lossless=True)
    monkeypatch.setattr("PIL.Image.open", None)
    monkeypatch.setattr("PIL.WebPImagePlugin._webp", None)
    picture = decoding.decode((tmp_path / "named.jpg").read_bytes(), "named.jpg", enough=480)
    assert picture.pixels.shape == (480, 640, 3)


@pytest.mark.parametrize("inverted", [False, True])
def test_digits_cropped_to_the_ink(read, model, mnist, inverted):
    part = mnist.validation[:60]
    crops = [Image.fromarray(pixels[..., 0]) for pixels in part.images]
    crops = [crop.crop(crop.getbbox()) for crop in crops]
    seen = np.stack([read(ImageOps.invert(crop) if inverted else crop) for crop in crops])
    assert np.sum(model.classify(seen)[0] != part.labels) <= 1


@pytest.mark.parametrize(
    "colours, axes", [("gray", True), ("gray", False), ("viridis", True), ("binary", True)]
)
def test_a_digit_as_matplotlib_saves_it(tmp_path, model, mnist, colours, axes):
    figure = Figure()
    figure.subplots().imshow(mnist.test.images[1, ..., 0], cmap=colours)
    figure.axes[0].axis("on" if axes else "off")
    figure.savefig(tmp_path / "plot.png")
    assert model.classify(converted(tmp_path / "plot.png"))[0] == [2]


def test_mnist_images_are_left_as_they_are(read, mnist):
    for pixels in mnist.test.images[:200].reshape(-1, 28, 28):
        assert np.array_equal(read(Image.fromarray(pixels), "digit.png"), pixels)


@pytest.mark.parametrize("name", ["huge.png", "huge.jpg"])
def test_too_many_pixels(read, name):
    with pytest.raises(BadInput, match="150 megapixels"):
        read(Image.new("1", (13_000, 12_000)), name)


@given(
    width=st.integers(1, 60),
    height=st.integers(1, 60),
    seed=st.integers(0, 99),
    mode=st.sampled_from(["1", "L", "P", "LA", "RGBA", "CMYK"]),
    cut=st.floats(0.3, 2),
)
def test_any_file_gives_an_answer_or_a_message(tmp_path_factory, width, height, seed, mode, cut):
    blobs = Image.fromarray(np.random.RandomState(seed).randint(0, 256, (4, 4, 3), np.uint8))
    content = io.BytesIO()
    blobs.resize((width, height)).convert(mode).save(content, "JPEG" if mode == "CMYK" else "PNG")
    path = tmp_path_factory.mktemp("any") / "picture.png"
    path.write_bytes(content.getvalue()[: int(content.tell() * cut)])
    try:
        pixels = converted(path)
    except BadInput as error:
        assert cut < 1
        assert str(path) in str(error)
    else:
        assert pixels is None or (pixels.shape == (28, 28) and pixels.any())
