"""Comparisons of lanewise's results with those of something that was not written here."""
