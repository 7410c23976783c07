"""Builds the compiled files that ship in the Python package: `make prebuilt`."""
