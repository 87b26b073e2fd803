"""From what was found to directives and replies. It mirrors `ext/reply/`."""
