"""Overlaps the steps of long work. polars, NumPy and the extension let go of the GIL."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

_Item = TypeVar("_Item")


def ahead(items: Iterable[_Item]) -> Iterator[_Item]:
    """The items, each made on another thread while the caller uses the one before.

    An exception comes in its item's place.
    """
    boxed = ([item] for item in items)
    take = partial(next, boxed, list[_Item]())
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(take)
        while box := coming.result():
            coming = thread.submit(take)
            yield box.pop()
