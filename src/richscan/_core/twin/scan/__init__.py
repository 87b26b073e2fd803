"""Finds what the grammar names. It mirrors `ext/scan/`."""
