# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
# cython: annotation_typing=False, freethreading_compatible=True
"""The native scanner. `richscan._core.twin` is its reference.

The parts are included rather than imported, so that the C compiler can inline across them.
"""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree, PyMem_RawRealloc
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memmove, memset, strlen

from richscan._core.native_draft cimport Draft, Marks as DraftMarks, drop_last_break

include "simd/search.pxi"
include "simd/kernels.pxi"
include "scan/array.pxi"
include "scan/text.pxi"
include "scan/keywords.pxi"
include "scan/blocks.pxi"
include "scan/markdown.pxi"
include "scan/hits.pxi"
include "scan/patterns.pxi"
include "scan/grammar.pxi"
include "scan/tags.pxi"
include "scan/elements.pxi"
include "scan/inline.pxi"
include "scan/media.pxi"
include "scan/loose.pxi"
include "scan/standing.pxi"
include "scan/prose.pxi"
include "scan/silence.pxi"
include "scan/scanner_state.pxi"
include "scan/reasoning.pxi"
include "scan/content.pxi"
include "scan/sources.pxi"
include "scan/joins.pxi"
include "scan/scanner.pxi"
include "python/objects.pxi"
include "reply/directives.pxi"
include "reply/cutter.pxi"
include "reply/editor.pxi"
include "reply/reader.pxi"
include "reply/stream.pxi"
include "archive/engine.pxi"
include "gateway/sample.pxi"
include "python/constants.pxi"
