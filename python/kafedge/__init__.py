"""Kernel adaptive filters, and remaining-life models that fit a microcontroller."""
