"""A file's bytes as text, plain or gzipped, in whole lines."""

import csv
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from kafedge.errors import DataError

MAX_LINE = 1 << 20
_BLOCK = 1 << 22
_PART = 1 << 18
_MOST_PARTS = 256
_NOT_ASCII = bytes(range(128, 256))


class TextFile:
    """Every fault of the file is a DataError that names it."""

    def __init__(self, path: Path, compressed: bool) -> None:
        self._path, self._open = path, gzip.open if compressed else open
        with self.reading(), self._open(path, "rb") as file:
            parts = islice(iter(lambda: file.read(_PART), b""), _MOST_PARTS)
            telling = next((part for part in parts if not part.isascii()), None)
        self._encoding = _encoding(telling) if telling else "utf-8"

    def head(self, count: int) -> list[str]:
        """The first lines."""
        with self.reading(), self._open(self._path, "rt", encoding=self._encoding) as file:
            lines = list(islice(self._lines(file), count))
            if any("\0" in line for line in lines):
                raise UnicodeError
        return lines

    def blocks(self, first_row: int) -> Iterator[str]:
        """Whole lines, going on past a line break in a quoted cell."""
        with self.reading(), self._open(self._path, "rt", encoding=self._encoding) as file:
            lines = self._lines(file)
            for _ in range(first_row - 1):
                next(lines, "")
            while block := file.read(_BLOCK) + next(lines, ""):
                if '"' in block and block.count('"') % 2:
                    for line in islice(lines, 1000):
                        block += line
                        if line.count('"') % 2:
                            break
                yield block

    @contextmanager
    def reading(self) -> Iterator[None]:
        path = self._path
        try:
            yield
        except UnicodeError:
            problem = "is not Parquet, a workbook or text in one encoding: save it as UTF-8"
            raise DataError(f"{path} {problem}") from None
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise DataError(f"{path} is a cut-off or damaged gzip file") from None
        except csv.Error as error:
            raise DataError(f"{path} has an unclosed quote or an overlong cell: {error}") from None

    def _lines(self, file: TextIO) -> Iterator[str]:
        while line := file.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise DataError(
                    f"{self._path} has a line of over {MAX_LINE:,} characters: it is not a table"
                )
            yield line


def _encoding(part: bytes) -> str:
    """From a part that is not all ASCII, and that may end inside a character."""
    from ftfy import guess_bytes

    guess = guess_bytes(part.rstrip(_NOT_ASCII) if len(part) == _PART else part)[1]
    return "utf-8-sig" if guess.startswith("utf-8") else guess
