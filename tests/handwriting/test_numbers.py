"""Several digits in a picture, and none."""

from pathlib import Path

import drawings
import numpy as np
import pytest
from PIL import Image, ImageDraw


@pytest.fixture
def predict(command):
    def save_and_predict(picture, *flags):
        picture.save("picture.png")
        return command("predict", "picture.png", "--json", *flags).json[0]

    return save_and_predict


def test_rows_are_read_in_order_with_a_box_for_each_digit(predict, command, mnist):
    rows = [mnist.test.images[:5], mnist.test.images[10:14]]
    answer = predict(drawings.page(rows, slope=0.06), "--sheet", "sheet.png", "--csv", "a.csv")
    assert answer["text"] == "72104\n0690"
    assert answer["label"] is None
    boxes = np.array([digit["box"] for digit in answer["digits"]])
    assert boxes[0, :2] == pytest.approx([30, 31], abs=3)
    assert (boxes[1:5, 0] > boxes[:4, 2]).all()
    assert answer["confidence"] == min(digit["confidence"] for digit in answer["digits"])
    assert "picture.png,72104 0690," in Path("a.csv").read_text()
    assert "picture.png: 72104 / 0690" in command("predict", "picture.png").out


def test_a_dim_corner_is_no_part_of_the_digit_beside_it(predict, mnist):
    answer = predict(drawings.page([mnist.test.images[:5], mnist.test.images[10:14]]))
    assert answer["digits"][0]["box"][:2] == pytest.approx([30, 30], abs=3)


def test_one_digit_keeps_its_label_and_a_large_photo_its_own_pixels(predict):
    answer = predict(drawings.mouse_seven(3000))
    assert answer["label"] == 7
    assert answer["text"] == "7"
    assert not (answer["digits"][0]["doubtful"])
    assert answer["digits"][0]["box"] == pytest.approx([900, 720, 1860, 2250], abs=25)


@pytest.mark.parametrize(
    "strokes, expected",
    [
        ([[(60, 40), (55, 85), (90, 90), (95, 120), (55, 135)], [(72, 36), (115, 32)]], "5"),
        ([[(65, 35), (45, 95), (90, 95)], [(100, 40), (100, 145)]], "4"),
        ([[(60, 35), (60, 140)], [(100, 35), (100, 140)]], "11"),
    ],
)
def test_a_digit_in_several_strokes_stays_one(predict, strokes, expected):
    picture = Image.new("L", (170, 180), 255)
    for stroke in strokes:
        ImageDraw.Draw(picture).line(stroke, 0, 5, joint="curve")
    assert predict(picture)["text"] == expected


@pytest.mark.parametrize("pair", [(1, 3), (3, 4), (10, 11), (15, 18)])
def test_touching_digits_are_read_apart_or_marked(predict, mnist, pair):
    answer = predict(drawings.page([mnist.test.images[list(pair)]], gap=-8))
    if answer["text"] != "".join(map(str, mnist.test.labels[list(pair)])):
        assert "?" in answer["text"] or answer["digits"][0]["doubtful"]


@pytest.mark.parametrize(
    "picture", [drawings.landscape(), *(drawings.scene(n, size=(400, 300)) for n in range(3))]
)
def test_things_are_no_digits(predict, picture):
    answer = predict(picture)
    assert answer["error"] == "no digit found"
    assert answer["text"] == ""
    assert answer["digits"] == []
