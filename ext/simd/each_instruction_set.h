/* Includes RS_KERNEL_SOURCE once for each instruction set, with V(name) naming that set's functions. */

#define V(name) portable_##name
#include RS_KERNEL_SOURCE
#undef V

#if RS_X86
#define V(name) sse2_##name
#include RS_KERNEL_SOURCE
#undef V
#define V(name) avx2_##name
#include RS_KERNEL_SOURCE
#undef V
#define V(name) avx512_##name
#include RS_KERNEL_SOURCE
#undef V
#elif RS_NEON
#define V(name) neon_##name
#include RS_KERNEL_SOURCE
#undef V
#endif

#undef RS_KERNEL_SOURCE
