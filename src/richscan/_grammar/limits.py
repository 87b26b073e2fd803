"""The grammar's limits. They bound a stream's memory, and `parse` has the same ones."""

# No decision looks further ahead than this many bytes of UTF-8.
LOOK_AHEAD = 16 * 1024
LONGEST_SILENCE = 256
# What the judge of a whole text's silence says, where it names no token.
SPOKEN, NO_WORD_YET = -1, -2
# A look ahead for a closer passes this many other delimiters of its row, and then gives up.
MOST_MENTIONS = 16
# A message's tool calls are read while they have so many characters in all, and listed up to this
# number.
ROOM_FOR_CALLS = 1 << 20
MOST_CALLS = 1024
# Lists and objects in a call's arguments nest this deep at most, so that any program can walk them.
DEEPEST_ARGUMENTS = 64
# From this length on, the extension lets go of the GIL. A shorter scan is over sooner than another
# thread could take the GIL and give it back.
LONG_SCAN = 64 * 1024
