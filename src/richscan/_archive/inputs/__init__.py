"""From an input to its bytes, and one reader for each format."""
