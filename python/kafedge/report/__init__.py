"""A fleet's predictions as one self-contained web page."""

from kafedge.report.page import render

__all__ = ["render"]
