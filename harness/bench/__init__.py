"""Measurements of compile time and of the quality of code."""
