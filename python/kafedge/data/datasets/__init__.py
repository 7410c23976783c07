"""Fleets that come with kafedge: C-MAPSS by name, and a simulator."""
