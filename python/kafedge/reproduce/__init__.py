"""Reruns Tables A.5 to A.8 of Karatzinis, Boutalis and Van Vaerenbergh."""

from kafedge.reproduce.protocol import PROTOCOL, paper_data, truth
from kafedge.reproduce.published import Figures, Run, published_runs
from kafedge.reproduce.running import (
    DefaultModel,
    Outcome,
    effort,
    rerun,
    rerun_all,
    run_default_model,
)

__all__ = [
    "PROTOCOL",
    "DefaultModel",
    "Figures",
    "Outcome",
    "Run",
    "effort",
    "paper_data",
    "published_runs",
    "rerun",
    "rerun_all",
    "run_default_model",
    "truth",
]
