"""Files and frames as tables of typed columns."""
