"""What both backends' `Sieve` is told about each text that it looks for."""

from typing import NamedTuple


class Sought(NamedTuple):
    text: bytes
    # The span of the word in `text` by which the text is found.
    word_start: int
    word_end: int
    # What the sieve may put in the text's place. With `None`, its string is always decoded.
    new: bytes | None = None
    # Whether the text also counts where it starts, or ends, in the middle of a word.
    open_start: bool = False
    open_end: bool = False
    # Whether `new` may take the text's place in any directive.
    fits_anywhere: bool = False
    # Whether `new` reads as well as the text in `MEDIA:text` and in `![](text)`.
    fits_directives: bool = False
