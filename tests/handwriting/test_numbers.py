"""Several digits in a picture, and none."""

from pathlib import Path

import cv2
import drawings
import numpy as np
import pytest
from PIL import Image, ImageDraw

from resnet_core import train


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


SIGNS = {
    "+": [(20, 60, 70, 58), (44, 35, 46, 85)],
    "-": [(24, 60, 66, 58)],
    "x": [(25, 40, 65, 82), (65, 40, 25, 82)],
    "=": [(24, 48, 66, 47), (24, 72, 66, 71)],
    ".": [(44, 92, 47, 94)],
    "(": [(52, 18, 38, 38), (38, 38, 35, 58), (35, 58, 39, 80), (39, 80, 53, 98)],
}


def written(text, mnist):
    cells = []
    for sign in text:
        cell = np.zeros((112, 92), np.uint8)
        if sign.isdigit():
            cell = cv2.resize(mnist.test.images[mnist.test.labels == int(sign)][1], (112, 112))[
                :, 10:102
            ]
        for line in SIGNS.get(sign, ()):
            cv2.line(cell, line[:2], line[2:], 255, 9, cv2.LINE_AA)
        cells.append(cell[:, 30:62] if sign == "." else cell)
    return np.uint8(235 - 0.8 * np.pad(np.hstack(cells), 70))


@pytest.mark.parametrize(
    "text, expected",
    [
        ("2+2", "2?2"),
        ("8-6", "8-6"),
        ("7x3", "7?3"),
        ("3.14", "3.14"),
        ("-5", "-5"),
        (".5", ".5"),
        ("9=(4", "9??4"),
    ],
)
def test_every_mark_in_a_row_shows_and_no_sign_is_a_digit(model, mnist, text, expected):
    prediction = model.predict(written(text, mnist))
    assert prediction.text == expected
    assert prediction.label is None


def test_a_stray_dot_above_a_single_digit_is_dirt(model, mnist):
    picture = written("5", mnist)
    cv2.circle(picture, (45, 85), 6, 30, -1)
    assert model.predict(picture).text == "5"


@pytest.mark.parametrize("turns", range(4))
def test_a_soft_shadow_along_any_side_is_not_ink(model, mnist, turns):
    page = np.rot90(written("2018", mnist), turns)
    shade = np.interp(np.linspace(0, 1, page.shape[1]), [0.72, 0.9], [1, 0.6])
    assert model.predict(np.uint8(np.rot90(page * shade, -turns))).text == "2018"


@pytest.mark.parametrize("blank", [np.zeros((28, 28)), np.full((28, 28), 200), np.zeros((90, 60))])
def test_a_blank_array_is_no_digit(model, blank):
    assert model.predict(blank).error == "no digit found"


def test_printed_prose_is_no_rows_of_digits(model):
    page = np.full((300, 900), 255, np.uint8)
    lines = [
        "A shortcut lets each block learn",
        "only what is still missing, so",
        "depth does no harm.",
    ]
    for number, line in enumerate(lines, 1):
        cv2.putText(page, line, (20, 80 * number), (0,), cv2.FontFace("sans"), 48)
    assert model.predict(page).error == "no digit found"


def test_a_page_with_too_many_digits_says_so(model, mnist):
    page = mnist.test.images[:3600].reshape(60, 60, 28, 28).swapaxes(1, 2).reshape(1680, 1680)
    assert "too many" in model.predict(255 - page).error


def test_a_model_that_never_saw_marks_leaves_judging_them_to_the_shipped_one(
    command, tiny, digits, mnist
):
    model = train(digits, network=tiny, steps=150).model
    assert not model.knows_marks
    assert model.predict(written("2+2", mnist)).text[1] == "?"
