"""The kit: a folder that drops into a C or C++ project."""

import tarfile
from pathlib import Path

from kafedge import _native, files
from kafedge.edge.c_header import c_header
from kafedge.edge.firmware import FOLDER
from kafedge.edge.kit import folder
from kafedge.edge.kit.known_answers import kind_of, known_answers

PREBUILT = FOLDER / "kit.tar.xz"
_TEMPLATES = Path(__file__).with_name("templates")
# A user may well make these their own.
_EDITABLE = ("README.md", "CMakeLists.txt", "example/CMakeLists.txt", "example/main.c")


def prebuilt(prefix: str) -> dict[str, bytes]:
    """The packed files whose names start with `prefix`, by the rest of their names."""
    with tarfile.open(PREBUILT) as tar:
        return {
            member.name.removeprefix(prefix): file.read()
            for member in tar
            if member.name.startswith(prefix) and (file := tar.extractfile(member))
        }


def save(model_bin: bytes, path: files.PathLike, name: str) -> None:
    model = _native.EdgeModel(model_bin)
    texts = {"model.h": c_header(model_bin, name), "example/known.h": known_answers(model_bin)}
    templates = ("README.md", "library.cmake", "example.cmake", f"{kind_of(model)}.c")
    for place, template in zip(_EDITABLE, templates, strict=True):
        text = (_TEMPLATES / template).read_text("utf-8")
        texts[place] = text.replace("@name@", name).replace("@NAME@", name.upper())
    runtime = prebuilt("learn/" if model.learns else "predict/")
    folder.write(
        Path(path), runtime | {key: text.encode() for key, text in texts.items()}, _EDITABLE
    )
