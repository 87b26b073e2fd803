"""The benchmark suite: `python -m pytest bench`. docs/performance.md has the method."""
