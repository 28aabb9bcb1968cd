"""An image's way to the network depends on that image and the model, and destroys nothing."""

import io
import json
from pathlib import Path

import cv2
import drawings
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from image_sets import STROKES, ball, balls, load, penned, save
from PIL import Image, ImageOps

from resnet_core import load_model, train
from resnet_core.data.spec import DIGITS, MNIST_SPEC
from resnet_core.errors import BadInput
from resnet_core.pictures import decoding, metadata

SIGNS = list(STROKES)


def picture(kind, n, label, size):
    """Of one of two classes."""
    if kind == "strokes":
        return cv2.resize(penned(n, SIGNS[1 + label]), (4 * size[0], 4 * size[1]))
    colour = ball(2 * n + label, label, size)
    grey = colour[..., :1]
    return {
        "colour": colour,
        "grey": grey,
        "16 bits": grey * np.uint16(257),
        "12 bits": grey * np.uint16(16),
    }[kind]


@settings(max_examples=12)
@given(
    kind=st.sampled_from(["colour", "grey", "16 bits", "12 bits", "strokes"]),
    size=st.sampled_from([(12, 12), (20, 14), (130, 100)]), order=st.integers(0, 99),
)  # fmt: skip
def test_train_evaluate_predict_and_python_agree(tmp_path_factory, tiny, kind, size, order):
    root = tmp_path_factory.mktemp("agree")
    for n in range(32):
        save(
            root / f"set/{'train' if n < 24 else 'test'}/{'ab'[n % 2]}/{n}.png",
            picture(kind, n, n % 2, size),
        )
    images = "handwriting" if kind == "strokes" else None
    run = train(
        root / "set", network=tiny, steps=2, images=images, recipe="plain", out=root / "run"
    )
    model, numbers = run.model, np.random.RandomState(order).permutation(range(24, 32))
    files = [root / f"set/test/{'ab'[n % 2]}/{n}.png" for n in numbers]
    together = model.predict(files)
    right = [one.label == file.parent.name for one, file in zip(together, files)]
    assert run.test_accuracy == model.evaluate().accuracy == np.mean(right)
    for n, file, expected in zip(numbers[:3], files, together):
        for source in (file, Image.open(file), picture(kind, n, n % 2, size)):
            assert model.predict(source).probabilities == pytest.approx(
                expected.probabilities, abs=1e-5
            )


@given(factors=st.lists(st.sampled_from([1, 1 / 255, 0.1, 0.3, 1 / 2550]), min_size=2, max_size=5))
def test_a_digit_is_read_alike_whatever_its_brightness_and_its_companions(model, mnist, factors):
    images = np.stack([image * factor for image, factor in zip(mnist.test.images, factors)])
    alone = np.concatenate([model.logits(image) for image in images])
    np.testing.assert_allclose(model.logits(images), alone, atol=1e-4)
    assert alone.argmax(axis=1).tolist() == mnist.test.labels[: len(images)].tolist()


@pytest.mark.parametrize("white", [255, 1])
def test_a_model_remembers_its_pixel_scale(command, tiny, white):
    random = np.random.RandomState(0)
    night, day = (
        random.randint(*ends, (40, 8, 8)) * (white / 255) for ends in ((5, 25), (50, 250))
    )
    labels = ["night"] * 30 + ["day"] * 30
    model = train((np.vstack([night[:30], day[:30]]), labels), network=tiny, steps=30).model
    assert model.evaluate((night[30:], labels[:10])).accuracy == 1
    assert (
        model.classify(day[30:] * (255 / white if white == 1 else 1 / 255))[0].tolist()
        == ["day"] * 10
    )


def test_pixels_beyond_a_models_own_scale_are_refused(command, tiny):
    images = np.random.RandomState(0).randint(0, 17, (30, 8, 8))
    model = train((images, ["a", "b"] * 15), network=tiny, steps=1).model
    with pytest.raises(BadInput, match="was trained on 0 to 16"):
        model.classify(images * 15)


@pytest.mark.parametrize("names", [("red", "blue"), ("0", "1")])
def test_coloured_ink_keeps_its_colour(tmp_path, names):
    for n in range(24):
        save(
            tmp_path / f"{names[n % 2]}/{n}.png", penned(n, "十", [(255, 0, 0), (0, 0, 255)][n % 2])
        )
    spec = load(tmp_path).spec
    assert spec.shape[2] == 3
    assert not spec.handwriting


def test_a_16_bit_picture_keeps_its_brightness(tmp_path):
    for n in range(24):
        save(
            tmp_path / f"{'ab'[n % 2]}/{n}.png",
            np.full((8, 8), (15_000, 50_000)[n % 2] + 257 * n, np.uint16),
        )
    part = load(tmp_path).train
    assert part.images[part.labels == 0].max() < 90 < 190 < part.images[part.labels == 1].min()


def test_a_symbol_keeps_all_its_strokes_and_no_picture_is_dropped(tmp_path):
    for n in range(28):
        save(tmp_path / f"{SIGNS[n % 4]}/{n}.png", penned(n, SIGNS[n % 4]))
    save(tmp_path / "一/blank.png", np.full((64, 64), 255, np.uint8))
    assert "--images" not in " ".join(load(tmp_path).notes)
    data = load(tmp_path, images="handwriting")
    assert data.count == 29
    for image, label in zip(data.train.images, data.train.labels):
        marks = cv2.connectedComponents(np.uint8(image > 127))[0] - 1
        assert marks == {"二": 2, "八": 2}.get(data.spec.classes[label], image.any())


def handwritten(folder, part):
    for n, (pixels, label) in enumerate(zip(part.images, part.labels)):
        save(
            folder / f"{label}/{n}.png",
            np.asarray(drawings.photo(drawings.coverage(pixels, (120, 100), 90))),
        )
    return folder


def test_digits_in_ink_are_converted_unless_a_flag_says_photos(tmp_path, mnist):
    handwritten(tmp_path, mnist.test[:30])
    assert load(tmp_path).spec == MNIST_SPEC
    assert load(tmp_path, images="photos").spec.shape == (32, 32, 3)
    assert load(tmp_path, size=20).spec.shape == (20, 20, 3)


def test_a_set_of_fewer_digits_still_fits_the_articles_network(mnist):
    part = mnist.test[mnist.test.labels < 2][:50]
    assert load((part.images, part.labels)).spec.classes == DIGITS


def test_the_opening_lines_say_what_is_done_to_the_images(command, edited):
    for n in range(24):
        save(Path(f"set/{SIGNS[n % 2]}/{n}.png"), cv2.resize(penned(n, SIGNS[n % 2]), (128, 128)))
    out = command(
        "train", "--network", edited(), "--data", "set", "--epochs", 3, "--batch-size", 8
    ).out
    assert "epochs)" in out
    assert "24 images were scaled and cropped to 32 x 32 grey" in out
    assert "--images handwriting may do better" in out
    assert "never mirrored" in out


@pytest.mark.parametrize("first", ["colour", "grey", "strokes"])
def test_from_works_across_every_pair_of_kinds(tmp_path, tiny, first):
    def run(kind, **flags):
        images = [picture(kind, n, n % 2, (16, 16)) for n in range(24)]
        data = images, [f"{kind} {n % 2}" for n in range(24)]
        out = tmp_path / f"{kind}-{len(flags)}"
        return train(data, network=tiny, steps=1, recipe="plain", out=out, **flags)

    start = run(first, images="handwriting" if first == "strokes" else None)
    for kind in ("colour", "grey", "strokes"):
        spec = run(kind, start=start, images=None).settings.spec
        assert spec.shape == start.settings.spec.shape
    if first == "colour":
        with pytest.raises(BadInput, match="handwriting has none"):
            run("strokes", start=start, images="handwriting", seed=2)


def test_numbered_photos_are_photos_even_to_a_model_of_digits(command):
    balls(Path("set"), names=["0", "1"], size=(50, 40))
    result = command("train", "--from", "shipped", "--data", "set", "--steps", 1)
    assert "30 images were scaled and cropped to 28 x 28 grey" in result.out
    assert "colour is lost" in result.out


def test_fine_tuning_on_handwriting_forgets_neither_mnist_nor_what_is_no_digit(command, mnist):
    handwritten(Path("mine"), mnist.validation[:70])
    result = command("train", "--from", "shipped", "--data", "mine", "--steps", 30, "--out", "run")
    record = json.loads(Path("run/result.json").read_text())
    assert record["recipe"] == "tune"
    assert record["after"]["MNIST"] > 0.99
    assert load_model("run").knows_marks
    assert (
        f"{record['before']['test']:.2%} before, {record['after']['test']:.2%} after" in result.out
    )


def test_other_classes_get_a_new_last_layer_and_harm_is_reported(command, mnist, edited):
    part = mnist.train[:700]
    np.savez("digits.npz", x=part.images, y=part.labels)
    np.savez("parity.npz", x=part.images, y=np.array(["even", "odd"])[part.labels % 2])
    first = train("digits.npz", network=edited(), steps=40, out="first")
    before = {file: file.read_bytes() for file in Path("first").iterdir()}
    second = train("parity.npz", network="net.py", start=first, steps=2, learning_rate=1e-9).model
    assert second.classes == ("even", "odd")
    np.testing.assert_allclose(
        *(x.weights["branch/weights"] for x in (first.model, second)), atol=1e-4
    )
    words = "train", "--from", "first", "--data", "digits.npz", "--steps", 20
    assert "came out worse" in command(*words, "--network", "net.py", "--learning-rate", 1).out
    assert "has another network than" in command(*words).err
    assert {file: file.read_bytes() for file in Path("first").iterdir()} == before


def decoded(image, kind, **options):
    content = io.BytesIO()
    image.save(content, kind, **options)
    return decoding.decode(content.getvalue(), "a picture", enough=100).pixels


@given(
    orientation=st.integers(1, 8),
    kind=st.sampled_from(["PNG", "WEBP", "TIFF"]),
    clear=st.booleans(),
)
def test_orientation_and_transparency_hold_together(orientation, kind, clear):
    pixels = np.zeros((8, 12, 4), np.uint8)
    pixels[..., 3], pixels[1:3, 2:7] = 0 if clear else 255, (90, 30, 60, 255)
    image, exif = Image.fromarray(pixels), Image.Exif()
    exif[metadata.ORIENTATION_TAG] = orientation
    image.info["exif"] = exif.tobytes()
    upright = ImageOps.exif_transpose(image)
    expected = Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
    assert np.array_equal(
        decoded(image, kind, exif=exif, lossless=True), np.asarray(expected)[..., :3]
    )


def test_a_grey_png_may_name_one_shade_as_transparent():
    pixels = np.ones((10, 10), np.uint8)
    pixels[4] = 0
    assert decoded(Image.fromarray(pixels), "PNG", transparency=1)[3:6, 0, 0].tolist() == [
        255,
        0,
        255,
    ]


def test_a_half_transparent_tiff_is_as_its_png():
    image = Image.new("RGBA", (4, 4), (200, 100, 50, 128))
    np.testing.assert_allclose(
        *(decoded(image, kind).astype(int) for kind in ("TIFF", "PNG")), atol=1
    )
    with pytest.raises(BadInput, match="grey TIFF with transparency"):
        decoded(image.convert("LA"), "TIFF")


@pytest.mark.parametrize(
    "boxes, expected",
    [(b"\0\0\0\tirot\3", [[3, 1], [4, 2]]), (b"\0\0\0\tirot\1\0\0\0\timir\1", [[4, 2], [3, 1]])],
)
def test_avif_is_turned_and_then_mirrored_by_its_boxes(boxes, expected):
    content = b"\0\0\0 ftypavif" + boxes + b"mdat"
    assert metadata.upright(np.array([[1, 2], [3, 4]]), content, None).tolist() == expected
