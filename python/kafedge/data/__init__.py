"""Tables in, a validated fleet out."""

from kafedge.data.columns import Columns
from kafedge.data.datasets.simulation import simulate_fleet, simulate_test_fleet
from kafedge.data.fleet import Fleet
from kafedge.data.read import as_fleet, read_fleet

__all__ = ["Columns", "Fleet", "as_fleet", "read_fleet", "simulate_fleet", "simulate_test_fleet"]
