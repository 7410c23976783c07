"""Tables in, a validated fleet out."""

from kafedge.data.columns import Columns
from kafedge.data.fleet import Fleet
from kafedge.data.reading import as_fleet, read_fleet
from kafedge.data.simulation import simulate_fleet, simulate_test_fleet

__all__ = ["Columns", "Fleet", "as_fleet", "read_fleet", "simulate_fleet", "simulate_test_fleet"]
