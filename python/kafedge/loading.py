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
    """Open a life model, stream model or filter that this or an earlier release saved.

    Parameters
    ----------
    path : path
        The file. It holds no code, and none is run.

    Returns
    -------
    RulModel, StreamModel or filter
        What was saved. It goes on with the same bits as if it had never stopped.

    Raises
    ------
    FormatError
        The file is not one of these, is damaged, or is from a later release.

    Examples
    --------
    >>> import kafedge
    >>> kafedge.RLS(forgetting=0.9).fit([[1.0], [2.0]], [2.0, 4.0]).save("filter.kaf")
    >>> kafedge.load("filter.kaf")
    RLS(forgetting=0.9)
    """
    data = format.read_bytes(path)
    with format.reading(path):
        return loads(data)


def loads(data: bytes) -> Any:
    """Open a saved model or filter from its bytes. A pickle is those, and this function's name.

    Parameters
    ----------
    data : bytes
        The content of a file that `load` reads.

    Returns
    -------
    RulModel, StreamModel or filter
        What was saved.

    Examples
    --------
    >>> from pathlib import Path
    >>> import kafedge
    >>> kafedge.RLS().fit([[1.0], [2.0]], [2.0, 4.0]).save("filter.kaf")
    >>> kafedge.loads(Path("filter.kaf").read_bytes())
    RLS()
    """
    sections = format.read(data, "model", "filter", "stream")
    return import_module(_READERS[sections.kind]).from_sections(sections)


loads.__module__ = "kafedge"
