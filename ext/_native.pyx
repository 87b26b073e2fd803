# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, auto_pickle=False
# cython: annotation_typing=False, freethreading_compatible=True
"""The native backend. It has the names and the results of `richscan._core.twin`.

The parts are included rather than imported, so that the C compiler can inline across them.
"""

cimport cython
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree, PyMem_RawRealloc
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memmove, memset, strlen

include "simd/search.pxi"
include "simd/kernels.pxi"
include "primitives/array.pxi"
include "primitives/text.pxi"
include "primitives/sets.pxi"
include "primitives/patterns.pxi"
include "primitives/objects.pxi"
include "primitives/store.pxi"
# The build makes this from `_core/scan/` and `_core/reply/`.
include "rules_of_the_scanner.pxi"
include "primitives/policies.pxi"
include "archive/engine.pxi"
include "gateway/sample.pxi"
include "primitives/entries.pxi"
