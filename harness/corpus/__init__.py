"""Builders of the modules that the other commands take as input."""
