"""The Rust extension."""

from collections.abc import Mapping, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

__version__: str

_Floats = NDArray[np.floating[Any]]

# Filters

class DivergedError(ValueError):
    """The filter's output has left any sensible range."""

class BudgetError(ValueError):
    """The filter keeps every sample, and has no room for these."""

def filter_defaults() -> dict[str, dict[str, Any]]:
    """Each filter's name, such as `ald-krls`, with its parameters and their defaults."""

def set_threads(count: int) -> None:
    """Use this many threads from now on; 0 means every core. Results do not depend on it."""

def memory_bytes(name: str, n_features: int, dtype: str, params: Mapping[str, Any]) -> int: ...

@final
class Filter:
    """A filter and its memory. Arrays are C-contiguous and of the filter's dtype."""

    def __new__(
        cls, name: str, n_features: int, dtype: str, params: Mapping[str, Any]
    ) -> Filter: ...
    @property
    def name(self) -> str: ...
    @property
    def n_features(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def params(self) -> dict[str, Any]:
        """Every parameter, with automatic ones resolved."""
    @property
    def memory_bytes(self) -> int: ...
    @property
    def capacity(self) -> int | None:
        """The most samples it can ever learn, if it must keep them all."""
    @property
    def centers(self) -> _Floats:
        """Centres by row. A linear filter has none."""
    @property
    def coef(self) -> _Floats:
        """A weight a centre; a column a bandwidth for MKNLMS; a weight an input if linear."""
    @property
    def feedback(self) -> float:
        """The weight of the previous output; 0 in a filter without feedback."""
    def choose_centers(self, x: _Floats) -> NDArray[np.int64]:
        """The rows of `x` that randomly pivoted Cholesky picks, at most `budget`."""
    def set_centers(self, centers: _Floats) -> None:
        """Start a new NystromKRLS on these centres; `partial_fit` then solves for the weights."""
    def fit(self, x: _Floats, y: _Floats) -> None:
        """`partial_fit`, except that a new NystromKRLS first chooses its centres."""
    def partial_fit(self, x: _Floats, y: _Floats, weights: _Floats | None = None) -> None:
        """Learn the rows by the fastest route. Only NystromKRLS takes row weights."""
    def adapt(self, x: _Floats, y: _Floats) -> _Floats: ...
    def predict(self, x: _Floats) -> _Floats: ...
    def predict_std(self, x: _Floats) -> _Floats:
        """KRLST only."""
    def kernel_matrix(self, x: _Floats) -> _Floats:
        """Rows of `x` against the centres."""
    def learn_one(self, x: Sequence[float] | NDArray[Any], y: float) -> float:
        """Learn a sample of any numeric type, and return the prediction made before."""
    def predict_one(self, x: Sequence[float] | NDArray[Any]) -> float: ...
    def end_sequence(self) -> None:
        """Forget the previous output and its gradients. Harmless without feedback."""
    def for_device(self) -> Filter:
        """A float32 copy, in the least memory that lets it go on learning."""
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def from_bytes(data: bytes) -> Filter: ...

# Files

HEADER_BYTES: int

def pack(kind: str, sections: Sequence[tuple[bytes, bytes]]) -> bytes: ...
def unpack(data: bytes) -> tuple[str, list[tuple[bytes, bytes]]]:
    """The kind of a file, and its tags and sections."""

def declared_length(header: bytes) -> int: ...

# Remaining life

STATUS_NAMES: list[str]
"""The name of each bit of a status, from the lowest."""

@final
class Life:
    """All of a remaining-life model but its filter. Arrays are C-contiguous."""

    def __new__(cls, data: bytes) -> Life: ...
    def observe(
        self, starts: NDArray[np.int64], ages: NDArray[np.float32], readings: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.uint32]]:
        """The features and status flags of every reading."""
    def answer(
        self, flags: NDArray[np.uint32], outputs: NDArray[np.float32]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.float32], NDArray[np.uint32]]:
        """Remaining life, lower bound, upper bound and status for the filter's outputs."""
