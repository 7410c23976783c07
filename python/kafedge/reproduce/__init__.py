"""Reruns Tables A.5 to A.8 of Karatzinis, Boutalis and Van Vaerenbergh."""

from kafedge.reproduce.protocol import PROTOCOL, paper_data
from kafedge.reproduce.published import Figures, Run, published_runs
from kafedge.reproduce.running import Outcome, effort, rerun, rerun_all

__all__ = [
    "PROTOCOL",
    "Figures",
    "Outcome",
    "Run",
    "effort",
    "paper_data",
    "published_runs",
    "rerun",
    "rerun_all",
]
