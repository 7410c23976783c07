"""The runs of the paper, with the figures that it prints.

paper-tables.csv transcribes Tables A.5 to A.8 of G. Karatzinis, Y. Boutalis and
S. Van Vaerenbergh, "Aircraft Engine Remaining Useful Life Prediction: A Comparison Study of Kernel
Adaptive Filtering Architectures". Its `caveat` column is ours.
"""

import csv
import math
from dataclasses import dataclass
from importlib.resources import files

_SETTINGS = ("bandwidth", "regularization", "ald_threshold", "step_size", "coherence", "damping")
_FIXED_SIZE = ("sw-krls", "fb-krls")
_AMPLE_BUDGET = 2048  # no dictionary reaches it, so the number of centres is a result


@dataclass(frozen=True)
class Figures:
    centers: int
    rmse: float
    score: float
    early: int
    on_time: int
    late: int
    seconds: float

    def matches(self, printed: "Figures") -> bool:
        """The counts are equal, and the rest is within the paper's rounding."""
        counts = [(f.centers, f.early, f.on_time, f.late) for f in (self, printed)]
        return (
            counts[0] == counts[1]
            and abs(self.rmse - printed.rmse) <= 0.011
            and abs(self.score - printed.score) <= 0.001 * printed.score
        )


@dataclass(frozen=True)
class Run:
    """`params` are in kafedge's terms. `caveat` says why `paper` is out of reach, if it is."""

    table: str
    filter: str
    scaling: str
    order: str
    params: dict[str, float]
    paper: Figures
    caveat: str | None

    @property
    def grows(self) -> bool:
        """Whether the filter keeps every centre that it admits."""
        return self.filter not in _FIXED_SIZE


def published_runs() -> list[Run]:
    text = files("kafedge.reproduce").joinpath("paper-tables.csv").read_text("utf-8")
    return [_run(row) for row in csv.DictReader(text.splitlines())]


def _run(row: dict[str, str]) -> Run:
    params = {name: float(row[name]) for name in _SETTINGS if row[name]}
    if row["epsilon"]:
        params["radius"] = math.sqrt(float(row["epsilon"]))
    params["budget"] = int(row["centers"]) if row["filter"] in _FIXED_SIZE else _AMPLE_BUDGET
    paper = Figures(**{name: kind(row[name]) for name, kind in Figures.__annotations__.items()})
    where = (row["table"], row["filter"], row["scaling"], row["order"])
    return Run(*where, params, paper, row["caveat"] or None)
