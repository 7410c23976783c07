"""Opens whatever was saved or pickled."""

from importlib import import_module
from typing import Any

from kafedge import format
from kafedge.files import PathLike

# Imported on use: filters bring in scikit-learn, which a life model does without.
_READERS = {
    "model": "kafedge.rul.model",
    "filter": "kafedge.filters.registry",
    "stream": "kafedge.streams.model",
}


def load(path: PathLike) -> Any:
    """The remaining-life model, stream model or filter that was saved at `path`, by any release."""
    data = format.read_bytes(path)
    with format.reading(path):
        return loads(data)


def loads(data: bytes) -> Any:
    """The same from a file's bytes. A pickle is these bytes and this function's public name."""
    sections = format.read(data, "model", "filter", "stream")
    return import_module(_READERS[sections.kind]).from_sections(sections)


loads.__module__ = "kafedge"
