# The numbers of richscan._core.program, taken from it by name.

import richscan._core.program as _program

cdef int DO_SET = _program.Verb.SET, DO_LABEL = _program.Verb.LABEL
cdef int DO_REMEMBER = _program.Verb.REMEMBER, DO_ENTER = _program.Verb.ENTER
cdef int DO_DECODE = _program.Verb.DECODE, DO_OPEN = _program.Verb.OPEN
cdef int DO_TEXT = _program.Verb.TEXT, DO_GLUE = _program.Verb.GLUE
cdef int DO_BREAK = _program.Verb.BREAK, DO_SCAN = _program.Verb.SCAN
cdef int DO_KEEP = _program.Verb.KEEP, DO_SHOW = _program.Verb.SHOW
cdef int DO_SOURCE = _program.Verb.SOURCE, DO_FACT = _program.Verb.FACT
cdef int DO_EVENT = _program.Verb.EVENT, DO_EXCUSE = _program.Verb.EXCUSE

cdef int STEP_JOINED = _program.JOINED, STEP_MUTED = _program.MUTED
cdef int STEP_LEFTOVER = _program.LEFTOVER, STEP_REQUIRED = _program.REQUIRED
cdef int STEP_GUARD = _program.GUARD, STEP_EXPECTED = _program.EXPECTED
cdef int STEP_VALID = _program.VALID, STEP_TRACED = _program.TRACED
cdef int STEP_TOOL = _program.TOOL, STEP_WITH_ROWS = _program.WITH_ROWS
cdef int STEP_PAUSE = _program.PAUSE, STEP_VALUES = _program.VALUES
cdef int STEP_FALLBACK = _program.FALLBACK, STEP_PICKY = _program.PICKY
cdef int STEP_UNDERSTOOD = _program.UNDERSTOOD, STEP_ONCE = _program.ONCE

cdef dict COLUMN_NUMBERS = {name: number for number, name in enumerate(_program.COLUMNS)}
cdef int COLUMN_MESSAGE = COLUMN_NUMBERS["message"], COLUMN_DROPPED = COLUMN_NUMBERS["dropped"]
cdef int FIRST_ROW_CELL = COLUMN_NUMBERS[_program.ROW_FIELDS[0]]
cdef int FIRST_MESSAGE_CELL = COLUMN_NUMBERS[_program.MESSAGE_FIELDS[0]]

_at, _of, _about = _program.PLACES.index, _program.ROW_FIELDS.index, _program.MESSAGE_FIELDS.index
cdef int AT_LINE = _at("line"), AT_START = _at("byte_start"), AT_END = _at("byte_end")
cdef int AT_VALUE_START = _at("value_start"), AT_VALUE_END = _at("value_end")
cdef int OF_KIND = _of("kind"), OF_VALUE = _of("value"), OF_STATUS = _of("status")
cdef int OF_REASON = _of("reason"), OF_ORIGIN = _of("origin"), OF_TEXT = _of("text")
cdef int ABOUT_FILE = _about("file"), ABOUT_TIME = _about("timestamp"), ABOUT_ROLE = _about("role")
cdef int ABOUT_CALL = _about("call"), ABOUT_STORE = _about("store")

# C needs the sizes of its arrays as it compiles, so these are checked instead.
cdef enum:
    PLACE_COUNT = 5
    ROW_CELLS = 14
    MESSAGE_CELLS = 15
    COLUMN_COUNT = PLACE_COUNT + 2 + ROW_CELLS + MESSAGE_CELLS
    MAX_PATH_KEYS = 8
    MAX_QUOTING = 3

if (PLACE_COUNT, ROW_CELLS, MESSAGE_CELLS, MAX_PATH_KEYS, MAX_QUOTING, RS_WORD) != (
    len(_program.PLACES), len(_program.ROW_FIELDS), len(_program.MESSAGE_FIELDS),
    _program.MAX_PATH, _program.MAX_QUOTING, _program.MAX_WORD,
):
    raise ImportError("the extension was built for another richscan._core.program")
