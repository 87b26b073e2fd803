"""The archive engine in pure Python, on the standard `json`. It mirrors `ext/archive/`."""
