"""A data set in a .zip, which is unpacked for as long as it is in use."""

import tempfile
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Callable, Iterator

import numpy as np

from resnet_core.data.parts import PictureFile, RawPart
from resnet_core.data.readers import common
from resnet_core.errors import BadInput

ENCRYPTED, UTF_8 = 1, 1 << 11  # among a member's flags
REMEDY = "Unpack it yourself, and give the folder."


def is_archive(file: Path) -> bool:
    return file.suffix.lower() == ".zip" and file.is_file()


@contextmanager
def unpacked(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, path.name)
        folder.mkdir()
        with common.open_data(path) as file, zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            if len(members) > 2 * common.MAX_IMAGES or any(
                m.flag_bits & ENCRYPTED for m in members
            ):
                raise BadInput(f"{path} has a password, or too many files. {REMEDY}")
            if sum(member.file_size for member in members) > common.MAX_BYTES:
                raise BadInput(f"{path} unpacks to over the limit of 8 GB. {REMEDY}")
            try:
                for member in members:
                    if not member.flag_bits & UTF_8:  # Macs write UTF-8 without saying so
                        member.filename = member.filename.encode("cp437").decode()
                archive.extractall(folder, members)
            except UnicodeDecodeError:
                raise BadInput(
                    f"{path} doesn't say how its file names are encoded, as is usual for zips from "
                    f"Chinese Windows. {REMEDY} For GBK: unzip -O gbk"
                ) from None
            except NotImplementedError:
                raise BadInput(
                    f"{path} is packed by a method that Python can't unpack, such as Windows' "
                    f"Deflate64. {REMEDY}"
                ) from None
        try:
            yield folder
        except BadInput as error:
            raise BadInput(str(error).replace(str(folder), str(path))) from None


def named_by_archive(load: Callable[[], RawPart], folder: Path, archive: Path) -> RawPart:
    def shown(text: str) -> str:
        return text.replace(str(folder), str(archive))

    part = load()
    if not isinstance(part.images, np.ndarray):
        part = replace(part, images=[PictureFile(path, shown(path)) for path, _ in part.images])
    return replace(part, source=shown(part.source), notes=tuple(map(shown, part.notes)))
