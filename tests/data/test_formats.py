"""Every form of a data set gives the same arrays, and every fault a message."""

import gzip
import hashlib
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from resnet_core.data import datasets, preparing
from resnet_core.data.infer_spec import infer_spec
from resnet_core.data.readers import finding
from resnet_core.data.spec import MNIST_SPEC
from resnet_core.errors import BadInput


def read(path):
    with finding.opened(path) as parts:
        return parts[finding.scored_name(parts)]()


PART = datasets.mnist().test[:30]
X, Y = PART.images.reshape(-1, 784), PART.labels
PIXELS = [f"pixel{n}" for n in range(784)]


def idx(array):
    return (
        bytes([0, 0, 8, array.ndim])
        + struct.pack(f">{array.ndim}I", *array.shape)
        + array.tobytes()
    )


IMAGES, LABELS = idx(X.reshape(-1, 28, 28)), idx(Y)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def csv_text(header=("label", *PIXELS), x=X, y=Y, row=lambda n, x, y: [y, *x], sep=",", end="\n"):
    rows = [header] * bool(header) + [row(n, x[n].tolist(), y[n]) for n in range(len(x))]
    return "".join(sep.join(map(str, cells)) + end for cells in rows).encode()


def assert_same(part, x=X, y=Y):
    """As a model that is trained on it gets it."""
    spec = infer_spec([part], ("a", "b"))
    images = preparing.prepare(part, spec).images
    np.testing.assert_array_equal(images, x.reshape(-1, 28, 28, 1) if x.ndim == 2 else x)
    assert [part.labels.texts[row] for row in part.labels.rows] == [str(label) for label in y]


def test_the_shipped_mnist_is_the_original(mnist):
    credit = (finding.MNIST / "README.md").read_text()
    for file in finding.MNIST.glob("*.gz"):
        assert hashlib.sha256(gzip.decompress(file.read_bytes())).hexdigest() in credit
    assert [len(mnist.train), len(mnist.validation), len(mnist.test)] == [55_000, 5000, 10_000]
    assert mnist.validation.labels[:5].tolist() == [5, 0, 4, 1, 9]


def test_the_short_way_to_mnist_gives_what_the_long_one_does(mnist):
    read_as_any = datasets.load_dataset(finding.MNIST, lambda _: MNIST_SPEC)
    assert read_as_any.checksum == mnist.checksum
    assert read_as_any.notes == []


def fer(usages):
    rows = [[y, " ".join(map(str, x)), usage] for usage in usages for x, y in zip(X, Y)]
    return "\n".join(
        ",".join(map(str, x)) for x in [["emotion", "pixels", "Usage"], *rows]
    ).encode()


FORMS = {
    "fer2013": {"fer2013.csv": fer(["Training", "PublicTest", "PrivateTest"])},
    "text beside a readme": {"a.txt": csv_text(sep="\t"), "README.txt": b"Digits, 28 by 28."},
    "text for each part": {"train.txt": csv_text(x=X[:2]), "test.txt": csv_text()},
    "idx": {"t10k-images-idx3-ubyte": IMAGES, "t10k-labels-idx1-ubyte": LABELS},
    "torchvision": {
        "MNIST/raw/t10k-images-idx3-ubyte.gz": gzip.compress(IMAGES),
        "MNIST/raw/t10k-labels-idx1-ubyte.gz": LABELS,  # unpacked by a browser
    },
    "kaggle folders": {
        "t10k-images-idx3-ubyte/t10k-images.idx3-ubyte": IMAGES,
        "t10k-labels-idx1-ubyte/t10k-labels.idx1-ubyte": LABELS,
    },
    "emnist": {
        "emnist-digits-test-images-idx3-ubyte": idx(X.reshape(-1, 28, 28).transpose(0, 2, 1)),
        "emnist-digits-test-labels-idx1-ubyte": LABELS,
        "emnist-letters-test-images-idx3-ubyte": b"",
    },
    "kaggle": {"a.csv": csv_text()},
    "gzip": {"a.csv.gz": gzip.compress(csv_text())},
    "1x1": {"a.csv": csv_text(["label", *(f"{n // 28 + 1}x{n % 28 + 1}" for n in range(784))])},
    "no header": {"a.csv": csv_text(None)},
    "openml": {"a.csv": csv_text([*PIXELS, "class"], row=lambda n, x, y: [*x, y])},
    "spreadsheet": {
        "A.CSV": b"\xef\xbb\xbfDigits\r\n\r\n" + csv_text(sep=";", end="\r\n").upper() + b";;\r\n"
    },
    "pandas": {"a.csv": csv_text(["", "label", *PIXELS], row=lambda n, x, y: [n, y, *x])},
    "pandas, numbered": {"a.csv": csv_text(["", *range(785)], row=lambda n, x, y: [n, y, *x])},
    "notes": {"a.csv": csv_text(["note", "label", *PIXELS], row=lambda n, x, y: ["fine", y, *x])},
    "fractions": {"a.csv": csv_text(x=X / 255, y=Y * 1.0, sep=";").replace(b".", b",")},
    "label last": {"a.csv": csv_text(None, row=lambda n, x, y: [*x, y])},
    "label last, numbered": {"a.csv": csv_text(range(785), row=lambda n, x, y: [*x, y])},
    "label last, named": {"a.csv": csv_text([*range(784), "label"], row=lambda n, x, y: [*x, y])},
    "beside runs": {
        "a.csv": csv_text(),
        "runs/a/run.json": b"",
        "runs/a/curves.png": b"",
        "figures/a.png": b"",
    },
    "label and y": {"a.csv": csv_text(["y", "label", *PIXELS], row=lambda n, x, y: [n, y, *x])},
    "ids": {
        "a.csv": csv_text(
            ["image_id", "fold", *PIXELS, "class"], row=lambda n, x, y: [f"a{n}", 1, *x, y]
        )
    },
    "savetxt": {
        "a.txt": csv_text(None, row=lambda n, x, y: [f"{v:.18e}" for v in (y, *x)], sep=" ")
    },
    "emnist csv": {
        "emnist-digits-test.csv": csv_text(
            None, X.reshape(-1, 28, 28).swapaxes(1, 2).reshape(-1, 784)
        )
    },
    "qmnist": {
        "qmnist-test-images-idx3-ubyte": IMAGES,
        "qmnist-test-labels-idx2-int": b"\0\0\x0c" + idx(np.c_[Y, Y + 300].astype(">i4"))[3:],
    },
    "train and val": {"train.csv": b"not read", "val.csv": csv_text()},
    "latest is no test": {"train.csv": csv_text(), "latest_results.csv": b"not read"},
    "two files": {"mnist_train.csv": b"not read", "mnist_test.csv": csv_text()},
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(tmp_path, form):
    path = write(tmp_path, FORMS[form])
    assert_same(read(path))


def test_a_zip_is_read_as_its_folder_is(tmp_path):
    folder = write(
        tmp_path / "digits", {"inner/train.csv": b"not read", "inner/test.csv": csv_text()}
    )
    assert_same(read(Path(shutil.make_archive(str(folder), "zip", folder))))


@pytest.mark.parametrize(
    "images, labels",
    [("data", "target"), ("images", "labels"), ("img", "label"), ("arr_0", "arr_1"),
     ("testX", "testY"), ("val_images", "val_labels")],
)  # fmt: skip
def test_other_names_of_arrays(tmp_path, images, labels):
    others = {"train_images": X[:1]} if "val" in images else {}
    np.savez(tmp_path / "a.npz", **{images: X, labels: Y.astype(str)}, **others)
    assert_same(read(tmp_path))


def test_npy_files(tmp_path):
    for name, array in dict(x_test=X, y_test=Y, x_train=X[:2], y_train=Y[:2]).items():
        np.save(tmp_path / name, array)
    assert_same(read(tmp_path))
    assert_same(read(tmp_path / "x_test.npy"))


@pytest.mark.parametrize("black, white", [(0, 16), (0, 1.0000001), (-1, 1), (0, 2)])
def test_other_scales(tmp_path, black, white):
    np.savez(tmp_path / "a.npz", x=black + X / 255 * (white - black), y=Y)
    assert_same(read(tmp_path))


def test_a_column_that_is_not_called_a_label_is_not_taken_for_one(tmp_path):
    assert read(write(tmp_path, {"a.csv": csv_text(["fold", *PIXELS])})).labels is None


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_of_npy(tmp_path, version):
    for name, array in dict(x=X, y=Y).items():
        with open(tmp_path / f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
    assert_same(read(tmp_path))


@given(
    height=st.integers(4, 9), width=st.integers(4, 9), channels=st.sampled_from([1, 3]),
    first=st.booleans(), names=st.booleans(),
)  # fmt: skip
def test_any_shape_and_names_survive(tmp_path_factory, height, width, channels, first, names):
    x = np.random.RandomState(0).randint(0, 256, (6, height, width, channels))
    y = np.array(["cat", "null", "=dog"] * 2 if names else [3, 26, 700] * 2)
    path = tmp_path_factory.mktemp("shapes") / "a.npz"
    np.savez(path, x=x.transpose(0, 3, 1, 2) if first else x, y=y)
    assert_same(read(path), x, y)


@pytest.mark.parametrize("form", ["binary", "planes", "pixels"])
def test_colour_in_flat_rows(tmp_path, form):
    x = np.pad(PART.images, [(0, 0), (2, 2), (2, 2), (0, 0)]) // np.uint8([1, 2, 5])
    rows = (x if form == "pixels" else x.transpose(0, 3, 1, 2)).reshape(len(x), -1)
    if form == "binary":
        names = "\n".join("abcdefghij").encode()
        write(tmp_path, {"test_batch.bin": np.c_[Y, rows].tobytes(), "batches.meta.txt": names})
        assert_same(read(tmp_path), x, np.array([*"abcdefghij"])[Y])
    else:
        np.savez(tmp_path / "a.npz", data=rows, labels=Y)
        assert_same(read(tmp_path), x)


@given(
    scale=st.sampled_from([np.uint8(1), np.int64(1), 1.0, np.float32(1 / 255), 1 / 255]),
    shape=st.sampled_from([(784,), (28, 28), (28, 28, 1), (1, 28, 28)]),
    labels=st.sampled_from([Y, Y[:, None], Y * 1.0, np.eye(10)[Y]]),
    layout=st.sampled_from([np.ascontiguousarray, np.asfortranarray]),
)
def test_npz(tmp_path_factory, scale, shape, labels, layout):
    path = tmp_path_factory.mktemp("npz") / "a.npz"
    x = layout((X.astype(np.asarray(scale).dtype) * scale).reshape(-1, *shape))
    np.savez_compressed(path, x_train=X[:1], y_train=Y[:1], x_test=x, y_test=layout(labels))
    assert_same(read(path))


@given(seed=st.integers(0, 999), count=st.integers(1, 4), sep=st.sampled_from(",;\t"),
       header=st.sampled_from([None, ("label", *PIXELS)]))  # fmt: skip
def test_any_pixels_survive_csv(tmp_path_factory, seed, count, sep, header):
    random = np.random.RandomState(seed)
    x, y = random.randint(0, 256, (count, 784)), random.randint(1, 10, count)
    x[0, -1] = 200
    x[1:2] = x[1:2] % 2  # a nearly black image must not be taken for the scale from 0 to 1
    folder = write(tmp_path_factory.mktemp("csv"), {"a.csv": csv_text(header, x, y, sep=sep)})
    assert_same(read(folder), x, y)


@given(form=st.sampled_from(["idx", "gzip", "npz"]), share=st.floats(0, 0.999))
def test_a_truncated_file_is_refused(tmp_path_factory, form, share):
    folder = tmp_path_factory.mktemp("cut")
    np.savez(folder / "a.npz", x=X, y=Y) if form == "npz" else write(folder, FORMS[form])
    file = min(folder.iterdir())
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * share)])
    with pytest.raises(BadInput, match=file.name):
        read(folder)


def test_picture_folders(tmp_path):
    write(
        tmp_path, {"testing/7/.DS_Store": b"", "testing/7/Thumbs.db": b"", "testing/7/._1.png": b""}
    )
    for n, (pixels, label) in enumerate(zip(X, Y)):
        (tmp_path / f"testing/{label}").mkdir(exist_ok=True)
        Image.fromarray(pixels.reshape(28, 28)).save(tmp_path / f"testing/{label}/{n}.png")
    for path in (tmp_path, tmp_path / "testing"):
        assert_same(read(path))


def with_cell(value, column=5):
    lines = [line.split(b",") for line in csv_text().splitlines()]
    lines[2][column] = value
    return {"a.csv": b"\n".join(b",".join(line) for line in lines)}


def idx_files(images=IMAGES, labels=LABELS):
    return {"t10k-images-idx3-ubyte.gz": images, "t10k-labels-idx1-ubyte.gz": labels}


@pytest.mark.parametrize(
    "files, message",
    [
        (idx_files(IMAGES[:-800]), "images-idx3-ubyte.gz ends after 28 of 30 images"),
        (idx_files(IMAGES + b"0"), "holds more than"),
        (idx_files(b"<!DOCTYPE html><p>404"), "HTML page"),
        (idx_files(labels=idx(Y[:29])), "29 labels for 30 images"),
        (idx_files(idx(np.zeros((2, 5, 5, 5), np.uint8))), "size 5 x 5 x 5"),
        (idx_files(IMAGES[:4] + struct.pack(">3I", 10**6, 999, 999)), "limit of 8 GB"),
        (idx_files(IMAGES[:4] + struct.pack(">I", 2**31) + IMAGES[8:]), "limit of 2,000,000"),
        (with_cell(b""), "a.csv, row 3: pixel 4 is missing"),
        (with_cell(b"NaN"), "row 3: pixel 4 is missing"),
        (with_cell(b"256"), "row 3: pixel 4 is 256"),
        (with_cell(b"-1"), "row 3: pixel 4 is -1"),
        (with_cell(b"1,2"), "row 3: more values than"),
        (
            {"a.csv": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"},
            "Git LFS pointer",
        ),
        ({"a.csv": fer(["Training"])[:-900]}, "row 31 doesn't have 784 numbers"),
        ({"a.csv": csv_text()[:-500]}, "row 31: pixel .* is missing"),
        ({"a.csv": csv_text(None, X[:, :404])}, "405 pixel columns"),
        (
            {"a.csv": csv_text(None, row=lambda n, x, y: [n % 5 + 1, *x[1:], y])},
            "first column or the last",
        ),
        (
            {"a.csv": csv_text(["class", "target", *PIXELS], row=lambda n, x, y: [1, y, *x])},
            "`class` or `target`",
        ),
        ({"a.csv.gz": gzip.compress(b"0," * 3_000_000)}, "limit of 4 MB for a row"),
        (with_cell(b"n/a", column=0), "row 3: the label is 'n/a', among numbers"),
        (with_cell(b"ink"), "row 3: pixel 4 is 'ink', not a number"),
        (with_cell(b"", column=0), "row 3: the label is missing"),
        ({"a.csv": csv_text().decode().encode("utf-16")}, "UTF-8"),
        ({"a.csv": b"\n" * 2_000_005}, "limit"),
        (
            {"a.csv": csv_text(None, row=lambda n, x, y: [y, *x[1:], "" if n else 0])},
            "pixel 783 is missing",
        ),
        ({"a.csv": b"", "b.csv": b""}, "several data sets"),
    ],
)
def test_faults(tmp_path, files, message):
    with pytest.raises(BadInput, match=message):
        read(write(tmp_path, files))


def test_npz_is_never_unpickled_or_trusted(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    np.savez(tmp_path / "a.npz", x=np.array([Trap()]))
    with pytest.raises(BadInput, match="Object arrays"):
        read(tmp_path / "a.npz")
    assert not (tmp_path / "ran").exists()
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as member:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 784)}
        np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(BadInput, match="can't be loaded"):
        read(tmp_path / "a.npz")


def zip_with(path, old, new):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("AAAAAA/a.csv", csv_text())
    path.write_bytes(path.read_bytes().replace(old, new))
    return path


def test_a_macs_zip_has_utf_8_names_without_saying_so(tmp_path):
    assert "小猫" in read(zip_with(tmp_path / "a.zip", b"AAAAAA", "小猫".encode())).source


@pytest.mark.parametrize(
    "old, new, message",
    [
        (b"AAAAAA", "小猫咪".encode("gbk"), "how its file names are encoded"),
        (b"PK\1\2\x14\3\x14\0\0\0\0", b"PK\1\2\x14\3\x14\0\0\0\x09", "Deflate64"),
    ],
)
def test_a_zip_that_cant_be_unpacked_says_why(tmp_path, old, new, message):
    with pytest.raises(BadInput, match=message):
        read(zip_with(tmp_path / "a.zip", old, new))


@given(
    blank=st.sampled_from(["", "   ", ",,", "\t"]),
    place=st.integers(1, len(X)),
    ending=st.sampled_from(["\n", "\r\n"]),
    sep=st.sampled_from([",", ";", ", ", "\t"]),
)
def test_a_table_with_its_pixels_in_one_cell_reads_however_it_was_saved(
    tmp_path_factory, blank, place, ending, sep
):
    lines = fer(["Training"]).decode().splitlines()
    lines.insert(place, blank)
    path = tmp_path_factory.mktemp("fer") / "fer.csv"
    path.write_bytes(ending.join(lines).replace(",", sep).encode())
    part = read(path)
    assert np.array_equal(part.images.reshape(-1, 784), X)
    assert [int(part.labels.texts[n]) for n in part.labels.rows] == list(Y)
