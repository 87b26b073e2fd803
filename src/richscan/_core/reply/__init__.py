"""From the scanner's hits to directives and replies, for a whole text or a stream.

Like `scan/`, these files are one source for both backends.
"""
