# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
# cython: annotation_typing=False, freethreading_compatible=True
"""The native scanner. `richscan._twin` is its reference, file for file.

The parts are included rather than imported, so that the C compiler can inline across them.
"""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree, PyMem_RawRealloc
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcpy, memmove, memset, strlen

from search cimport (
    RS_FENCE, RS_MARKER, RS_MARKER_OR_IMAGE, RS_NEWLINE, RS_NEWLINE_OR_BACKTICK,
    rs_add_pair, rs_kernel, rs_kernel_count, rs_kernels, rs_pairs, rs_pattern,
)

include "kernels.pxi"
include "array.pxi"
include "text.pxi"
include "blocks.pxi"
include "markdown.pxi"
include "grammar.pxi"
include "hits.pxi"
include "tags.pxi"
include "elements.pxi"
include "inline.pxi"
include "media.pxi"
include "loose.pxi"
include "standing.pxi"
include "silence.pxi"
include "scanner_state.pxi"
include "reasoning.pxi"
include "scanner.pxi"
include "objects.pxi"
include "directives.pxi"
include "cutter.pxi"
include "draft.pxi"
include "editor.pxi"
include "reader.pxi"
include "stream.pxi"
include "archive/engine.pxi"
include "constants.pxi"
