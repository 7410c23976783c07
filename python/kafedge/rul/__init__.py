"""The remaining-life model. docs/life-model.md describes it; `train` gives the steps."""

from kafedge.rul.model import RulModel
from kafedge.rul.uncertainty.status import status_text

__all__ = ["RulModel", "status_text"]
