"""Runs the extractor over the inputs, side by side, and settles what it leaves to Python."""
