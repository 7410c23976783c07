"""The Rust extension."""

from collections.abc import Mapping, Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from kafedge.format.kernel_sum import Grid, KernelSum
from kafedge.pipeline import Rows

__version__: str

_Floats = NDArray[np.floating[Any]]
_Singles = NDArray[np.float32]

# Filters

def filter_defaults() -> dict[str, dict[str, Any]]:
    """Each filter's name, such as `ald-krls`, with its parameters and their defaults."""

def set_threads(count: int) -> None:
    """Use this many threads from now on; 0 means every core. Results do not depend on it."""

def memory_bytes(
    name: str, n_features: int, dtype: str, params: Mapping[str, Any], n_outputs: int = 1
) -> int: ...

@final
class Filter:
    """A filter and its memory. Arrays are C-contiguous and of the filter's dtype."""

    def __new__(
        cls, name: str, n_features: int, dtype: str, params: Mapping[str, Any], n_outputs: int = 1
    ) -> Filter: ...
    @property
    def name(self) -> str: ...
    @property
    def n_features(self) -> int: ...
    @property
    def n_outputs(self) -> int: ...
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
    @property
    def previous_output(self) -> float: ...
    def choose_centers(self, x: _Floats) -> NDArray[np.int64]:
        """The rows of `x` that randomly pivoted Cholesky picks, at most `budget`."""
    def regularized(self, regularization: float) -> Filter:
        """A NystromKRLS as it would be had it learned the same with this larger regularization."""
    def set_centers(self, centers: _Floats) -> None:
        """Start a new NystromKRLS on these centres; `partial_fit` then solves for the weights."""
    def fit(self, x: _Floats, y: _Floats, weights: _Floats | None = None) -> None:
        """`partial_fit`, except that a new NystromKRLS first chooses its centres."""
    def partial_fit(self, x: _Floats, y: _Floats, weights: _Floats | None = None) -> None:
        """Learn the rows by the fastest route. `y` is flat, with the targets row after row."""
    def adapt(self, x: _Floats, y: _Floats, weights: _Floats | None = None) -> _Floats: ...
    def predict(self, x: _Floats) -> _Floats:
        """Flat, with one output after another."""
    def predict_std(self, x: _Floats) -> _Floats:
        """KRLST only."""
    def kernel_matrix(self, x: _Floats) -> _Floats:
        """Rows of `x` against the centres."""
    def learn_one(
        self, x: Sequence[float] | NDArray[Any], y: Any, weight: float | None = None
    ) -> Any:
        """Learn a sample of any numeric type, and return the prediction made before."""
    def predict_one(self, x: Sequence[float] | NDArray[Any]) -> Any: ...
    def end_sequence(self) -> None:
        """Forget the previous output and its gradients. Harmless without feedback."""
    def for_device(self) -> Filter:
        """A float32 copy, in the least memory that lets it go on learning."""
    def to_bytes(self) -> bytes: ...
    @staticmethod
    def parse(data: bytes) -> Filter:
        """From what `to_bytes` gave."""
    @staticmethod
    def from_bytes(old: bytes) -> Filter:
        """From the bytes of version 1, whose pickles call it by this name."""

# Stream models

MAX_OUTPUTS: int
MAX_STREAM_FEATURES: int

@final
class Stream:
    """A stream model and its memory. Arrays have a row a sample, and NaN marks a gap.

    A report is a prediction, its deviation and the standardised error. Arrays of them are flat.
    """

    def __new__(cls, plan: Any) -> Stream: ...
    @staticmethod
    def bytes_for(plan: Any) -> int: ...
    @staticmethod
    def from_bytes(data: bytes) -> Stream: ...
    def to_bytes(self) -> bytes: ...
    def for_device(self) -> Stream:
        """A copy in float32."""
    @property
    def n_inputs(self) -> int: ...
    @property
    def n_outputs(self) -> int: ...
    @property
    def dtype(self) -> str: ...
    @property
    def memory_bytes(self) -> int: ...
    def shares(self, output: int) -> list[float]: ...
    def means(self) -> list[float]: ...
    def end_sequence(self) -> None: ...
    def step(
        self, x: Any, names: Any, y: Any = None, weight: float | None = None
    ) -> tuple[Any, Any, Any]:
        """Predict a sample, and learn it if there is a `y`. `names` place a dictionary."""
    def adapt(self, x: _Floats, y: _Floats, weights: _Floats | None = None) -> _Floats: ...
    def simulate(self, x: _Floats, y: _Floats, spreads: bool) -> _Floats:
        """A free run of a copy, after the rows of `y`. With `spreads`, deviations grow along it."""
    def freeze_scaling(self, x: _Floats, y: _Floats) -> _Floats:
        """Fix the scaling at that of the rows, and return their features, flat."""
    def install(self, output: int, scales: _Floats, filter: bytes, deviation: float) -> None:
        """Make a saved filter the last expert of an output, and trust it."""

# Files

HEADER_BYTES: int
FORMAT_VERSION: int

def pack(kind: str, sections: Sequence[tuple[bytes, bytes]]) -> bytes: ...
def unpack(data: bytes) -> tuple[int, str, list[tuple[bytes, bytes]]]:
    """The version and kind of a file, and its tags and sections."""

def declared_length(header: bytes) -> int: ...

# The serial protocol

def refusal_text(code: int) -> str:
    """What the status of a device's reply means."""

# Remaining life

STAGE_FIELDS: dict[str, list[list[str]]]
STATE_FIELDS: list[list[str]]
STATUS_NAMES: list[str]
"""The name of each bit of a status, from the lowest."""

def write_stage(name: str, fields: Mapping[str, _Singles]) -> tuple[str, bytes]:
    """A stage's tag and section, from a flat array for each of its fields."""

def write_state(fields: Mapping[str, _Singles]) -> bytes:
    """What a life model remembers of a unit, likewise."""

def locate_regimes(section: bytes, conditions: _Singles) -> NDArray[np.int64]: ...

@final
class Pipeline:
    """A life model's stages, from a file of sections. Arrays are C-contiguous.

    It answers with the saved `filter`, or else with the file's kernel sum.
    """

    def __new__(cls, file: bytes, filter: bytes | None = None) -> Pipeline: ...
    @property
    def state_words(self) -> int: ...
    @property
    def probabilities(self) -> list[float]:
        """Those at which `quantiles` gives the life."""
    def test_readings(self) -> _Singles:
        """The made-up readings of the known-answer test."""
    def observe(self, rows: Rows, view: str) -> _Singles:
        """For each wanted row: its status, and then one view of the model's memory."""
    def project(self, tracks: _Singles, flags: NDArray[np.uint32]) -> _Singles: ...
    def run(self, rows: Rows, states: _Singles | None = None) -> tuple[_Singles, _Singles]:
        """The answer and outlook of each wanted row and, given `states`, the units' new ones."""
    def step(self, state: bytes, age: float, reading: bytes) -> tuple[bytes, bytes]:
        """One reading's new state, and its row of `run`. All are native `f32`."""
    def quantiles(self, at: _Singles) -> _Singles: ...
    def failure_probabilities(self, at: _Singles, times: Sequence[float]) -> _Singles: ...

# Device models

def grid_around(
    centers: NDArray[np.float64], bandwidth: float, precision: str
) -> tuple[list[float], float]:
    """The origin and step of a grid."""

def quanta_per_step(precision: str) -> int: ...
def round_to_grid(grid: Grid, centers: NDArray[np.float64]) -> NDArray[np.float64]: ...
def encode_sum(sum: KernelSum, split: int) -> bytes: ...
def encode_learner(record_rows: int, filter: bytes) -> bytes: ...
def seal(sections: Sequence[tuple[bytes, bytes]], samples: _Singles) -> bytes:
    """A device model, with the answers that its test must expect."""

@final
class EdgeModel:
    """A `model.bin` that has passed its checks, run by the device's own code.

    Arrays are C-contiguous. Every call starts from the model as exported.
    """

    def __new__(cls, data: bytes) -> EdgeModel: ...
    @property
    def is_stream(self) -> bool: ...
    @property
    def outputs(self) -> int: ...
    def run_stream(self, x: _Floats, y: _Floats) -> NDArray[np.float32]:
        """A stream model's reports, flat, as it learns each row."""
    @property
    def id(self) -> int: ...
    @property
    def columns(self) -> int:
        """The values in a raw reading, or in a plain filter's input."""
    @property
    def has_life(self) -> bool: ...
    @property
    def learns(self) -> bool: ...
    @property
    def precision(self) -> str: ...
    @property
    def memory_bytes(self) -> int:
        """The runtime's working memory, without the stack."""
    @property
    def state_bytes(self) -> tuple[int, int]:
        """The sizes of a saved unit, and of a saved learning filter."""
    def run_fleet(
        self,
        starts: NDArray[np.int64],
        ages: _Singles | NDArray[np.float64],
        readings: _Singles,
        failures: _Singles | None = None,
    ) -> _Singles:
        """A row for each reading: rul, lower, upper and status.

        `failures` tells a model that learns the age at which each unit failed, or NaN.
        """
    def predict(self, x: _Singles) -> _Singles: ...
    def adapt(self, x: _Singles, y: _Singles) -> _Singles: ...

def line_widths(text: bytes, separator: int) -> NDArray[np.uint32]: ...
def sorted_rows(groups: NDArray[np.uint32], times: NDArray[np.float64]) -> NDArray[np.uint32]: ...
def reading_starts(
    units: NDArray[np.uint32], tags: NDArray[np.uint32], times: NDArray[np.float64]
) -> NDArray[np.bool_]: ...
