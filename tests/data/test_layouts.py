"""Folders of pictures: every one is used, or named as left out."""

import shutil
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from image_sets import ball, balls, load, save

from resnet_core.data import labels
from resnet_core.data.parts import RawLabels, RawPart
from resnet_core.errors import BadInput

PARTS = {"train": range(12), "val": range(12, 14), "test": range(14, 17)}
CHINESE = {"train": "训练集", "val": "验证集", "test": "测试数据"}
NAMES = ("red", "blue")


def write_layout(root, layout, shift=0, sep=","):
    """The same pictures each time. `shift` gives them other file names."""
    tables = {}
    for part, numbers in PARTS.items():
        for kind, name in enumerate(NAMES):
            for n in numbers:
                stem = (2 * n + kind) * (2 * shift + 1) % 64
                path, table, row = {
                    "part/class": (f"{part}/{name}/{stem}.png", None, None),
                    "class/part": (f"{name}/{part}/{stem}.png", None, None),
                    "wrapped": (f"all/{part}/{part}/{name}/{stem}.png", None, None),
                    "chinese": (f"{CHINESE[part]}/{name}/{stem}.png", None, None),
                    "names": (f"{part}/{name}.{stem}.png", None, None),
                    "kaggle": (f"{part}_images/{stem}.png", f"{part}.csv", [stem, name]),
                    "one table": (
                        f"images/{stem}.png",
                        "a.csv",
                        [f"images\\{stem}.png", name, part],
                    ),
                    "roboflow": (
                        f"{part}/{stem}.png",
                        f"{part}/_classes.csv",
                        [f"{stem}.png", 1 - kind, kind],
                    ),
                }[layout]
                save(root / path, ball(3 * n + kind, kind))
                tables.setdefault(table, []).append(row)
    header = {"kaggle": ["id", "breed"], "one table": ["file", "kind", "split"]}.get(layout)
    for table in filter(None, tables):
        rows = [header or ["filename", " red", " blue"], *tables[table]]
        (root / table).write_text("".join(sep.join(map(str, row)) + "\r\n" for row in rows))
    return root


@given(
    layout=st.sampled_from(["class/part", "wrapped", "chinese", "names", "kaggle", "one table",
                            "roboflow"]),
    shift=st.integers(0, 9), sep=st.sampled_from(",;\t"), zipped=st.booleans(),
)  # fmt: skip
def test_every_layout_gives_the_same_set(tmp_path_factory, layout, shift, sep, zipped):
    expected = load(write_layout(tmp_path_factory.mktemp("plain"), "part/class"))
    root = write_layout(tmp_path_factory.mktemp("other"), layout, shift, sep)
    data = load(shutil.make_archive(str(root), "zip", root) if zipped else root)
    assert [len(part) for part in (data.train, data.validation, data.test)] == [24, 4, 6]
    assert data.spec == expected.spec
    assert data.checksum == expected.checksum


def test_arrays_give_the_same_set_as_pictures(tmp_path):
    images = [ball(3 * n + kind, kind) for n in range(15) for kind in range(2)]
    assert load((images, NAMES * 15)).checksum == load(balls(tmp_path)).checksum


def test_class_folders_beside_a_test_folder_are_the_training_part(tmp_path):
    balls(balls(tmp_path) / "test", numbers=range(20, 23))
    data = load(tmp_path)
    assert data.spec.classes == ("blue", "red")
    assert [len(data.train) + len(data.validation), len(data.test)] == [30, 6]


@pytest.mark.parametrize(
    "classes, stray", [(".", "test"), ("train", "test/unknown"), ("train", "Examples"), (".", ".")]
)
def test_pictures_without_labels_are_no_class_and_are_named(tmp_path, classes, stray):
    balls(tmp_path / classes)
    balls(tmp_path / stray, "{n}.png", ["any"], range(20, 25))
    data = load(tmp_path)
    assert data.spec.classes == ("blue", "red")
    assert [note for note in data.notes if note.startswith("Left out") and " 5 " in note]


@pytest.mark.parametrize("names", [("car", "train"), ("flask", "test_tube")])
def test_a_class_may_sound_like_a_part(tmp_path, names):
    assert load(balls(tmp_path, names=names)).spec.classes == names


@pytest.mark.parametrize(
    "others, named", [("dataset/{name}/{n}.png", "dataset"), ("{name}/masks/{n}.png", "blue")]
)
def test_folders_that_break_the_rule_are_refused_with_the_one_to_give(tmp_path, others, named):
    balls(balls(tmp_path), others)
    with pytest.raises(BadInput, match=f"give {tmp_path / named} as the data"):
        load(tmp_path)


def test_a_table_beside_class_folders_changes_nothing_unless_it_has_labels(tmp_path):
    balls(tmp_path, "{name}/{name}{n}.png")
    rows = [f"{name}{n}.png,{n % 3}\n" for name in NAMES for n in range(15)]
    for column, classes in (("camera", ("blue", "red")), ("label", (0, 1, 2))):
        (tmp_path / "about.csv").write_text("".join([f"file,{column}\n", *rows]))
        assert load(tmp_path).spec.classes == classes


def test_a_table_with_two_columns_that_could_be_the_label_is_refused(tmp_path):
    balls(tmp_path, "{name}{n}x.png")
    rows = [f"{name}{n}x.png,{name},{n % 3}\n" for name in NAMES for n in range(15)]
    (tmp_path / "a.csv").write_text("".join(["file,colour,camera\n", *rows]))
    with pytest.raises(BadInput, match="may be colour, camera"):
        load(tmp_path)


@pytest.mark.parametrize(
    "train, test",
    [
        (["01", "02", "other"], ["01", "02"]),
        (["café", "tea"], [unicodedata.normalize("NFD", "café"), "tea"]),
        (["sea", "sky"], ["Sea", "Sky"]),
        (["1", "2"], ["01", "02"]),
    ],
)
def test_the_test_has_the_same_classes_however_they_are_spelled(tmp_path, train, test):
    balls(tmp_path / "train", names=train)
    balls(tmp_path / "test", names=test, numbers=range(20, 22))
    data = load(tmp_path)
    assert [str(name) for name in data.spec.classes] == train
    assert sorted(data.test.labels) == [0, 0, 1, 1]


def test_a_test_class_that_training_lacks_is_refused_by_name(tmp_path):
    balls(tmp_path / "train")
    balls(tmp_path / "test", names=["red", "pink"])
    with pytest.raises(BadInput, match="doesn't know: pink"):
        load(tmp_path)


@pytest.mark.parametrize(
    "texts, classes",
    [
        (["10", "9", "-1"], (-1, 9, 10)),
        (["1_1", "11", "1_2"], ("11", "1_1", "1_2")),
        (["1", "01"], ("01", "1")),
        (["0", "X"], ("0", "X")),
        (["a", "A"], ("A", "a")),
    ],
)
def test_labels_become_numbers_only_if_all_are_and_none_merge(texts, classes):
    assert labels.classes_of(RawPart("", [], RawLabels(texts, np.arange(len(texts))))) == classes


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"no picture", "is not a picture"),
        (b"version https://git-lfs.github.com/spec/v1\n", "is a Git LFS pointer"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "is a HEIC photo"),
    ],
)
def test_a_picture_that_cant_be_read_is_named_by_its_zip(tmp_path, caplog, content, cause):
    (balls(tmp_path / "set") / "red/odd.jpg").write_bytes(content)
    data = load(shutil.make_archive(str(tmp_path / "set"), "zip", tmp_path / "set"))
    assert f"{tmp_path}/set.zip/red/odd.jpg {cause}" in caplog.text
    assert "Left out: 1 picture that can't be read." in data.notes


def test_one_class_is_refused(tmp_path):
    with pytest.raises(BadInput, match="has the label red"):
        load(balls(tmp_path, names=["red"], numbers=range(30)))
