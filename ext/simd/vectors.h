/* The small vector interface that the search algorithms are written over, once per instruction set.
 *
 *   t               a vector of code units, each `width` (1, 2 or 4) bytes wide
 *   lanes(width)    how many units it holds
 *   load, splat     from unaligned memory; from one value
 *   or, and         of two vectors, bit by bit
 *   m               which lanes matched: `eq` gives one, and `either` and `both` join two
 *   mask(m)         that as an integer, with `bits(width)` bits for each lane
 *   table           an `rs_table`, ready for the next three. Only a set that SHUFFLES has these.
 *   refusals        for each byte, no bit that its entry has, and most of those that it lacks
 *   low_refusals    those that the byte's low bits tell, with less work
 *   some_refusals   the same for ASCII, and maybe none for other bytes, with less work still
 *   spared(v)       an integer with a bit for each byte that lacks one of its own, `bits(1)` apart
 *   narrow          the low bytes of as many wide units as a vector has bytes
 *   shorter(name)   the set that takes text shorter than a vector
 *
 * `width` is a constant wherever these are inlined, so the choices on it cost nothing.
 */
#ifndef RICHSCAN_VECTORS_H
#define RICHSCAN_VECTORS_H

#include <stdint.h>
#include <string.h>

#if defined(__GNUC__)
#define RS_INLINE static inline __attribute__((always_inline))
/* A prefetch cannot fault, so it may look past the text. */
#define rs_prefetch(address, ahead) __builtin_prefetch((const void *)((uintptr_t)(address) + (ahead)))
#define rs_lowest_bit(mask) __builtin_ctzll(mask)
#define rs_highest_bit(mask) (63 - __builtin_clzll(mask))
#define rs_count_bits(mask) __builtin_popcountll(mask)
#define rs_rarely(condition) __builtin_expect(!!(condition), 0)
#else
/* Other compilers get the portable kernel alone. */
#define RS_INLINE static inline
#define rs_prefetch(address, ahead) ((void)0)
static inline int rs_count_bits(uint64_t mask) { return mask ? 1 + rs_count_bits(mask & (mask - 1)) : 0; }
static inline int rs_lowest_bit(uint64_t mask) { return rs_count_bits((mask - 1) & ~mask); }
static inline int rs_highest_bit(uint64_t mask) { return mask > 1 ? 1 + rs_highest_bit(mask >> 1) : 0; }
#define rs_rarely(condition) (condition)
#endif

/* How many bytes ahead to prefetch. The processor's own prefetcher stops at the end of each page,
 * and memory should stay busy while the scanner works on a hit. */
#define RS_AHEAD 8192

/* For a step of up to 256 bytes. It is no loop, since GCC drops one that only prefetches. */
RS_INLINE void rs_prefetch_lines(const char *p, int step) {
    rs_prefetch(p, RS_AHEAD);
    if (step > 64) rs_prefetch(p, RS_AHEAD + 64);
    if (step > 128) rs_prefetch(p, RS_AHEAD + 128);
    if (step > 192) rs_prefetch(p, RS_AHEAD + 192);
}

/* Eight bits for each byte. A shuffle takes only some of a byte's bits for an index, so the entries
 * are or-ed together by the low and by the high four bits, and by the low and the high six. */
typedef struct {
    uint8_t by_four[2][16], by_six[2][64];
} rs_table;

static inline void rs_add_entry(rs_table *table, uint8_t byte, uint8_t bits) {
    table->by_four[0][byte & 15] |= bits;
    table->by_four[1][byte >> 4] |= bits;
    table->by_six[0][byte & 63] |= bits;
    table->by_six[1][byte >> 2] |= bits;
}

/* Portable: one lane. */
#define portable_TARGET
typedef uint32_t portable_t, portable_m;
#define portable_shorter(name) portable_##name
#define portable_either portable_or
#define portable_both portable_and
RS_INLINE int portable_lanes(int width) { (void)width; return 1; }
RS_INLINE int portable_bits(int width) { (void)width; return 1; }
RS_INLINE portable_t portable_load(const void *p, int width) {
    return width == 1 ? *(const uint8_t *)p : width == 2 ? *(const uint16_t *)p : *(const uint32_t *)p;
}
RS_INLINE portable_t portable_splat(int c, int width) { (void)width; return (portable_t)c; }
RS_INLINE portable_t portable_eq(portable_t a, portable_t b, int width) { (void)width; return a == b; }
RS_INLINE portable_t portable_or(portable_t a, portable_t b) { return a | b; }
RS_INLINE portable_t portable_and(portable_t a, portable_t b) { return a & b; }
RS_INLINE uint64_t portable_mask(portable_t v) { return v; }

#if defined(__GNUC__) && defined(__x86_64__)
#define RS_X86 1
#include <immintrin.h>

#define sse2_TARGET
typedef __m128i sse2_t, sse2_m;
#define sse2_shorter(name) portable_##name
#define sse2_either sse2_or
#define sse2_both sse2_and
RS_INLINE int sse2_lanes(int width) { return 16 / width; }
RS_INLINE int sse2_bits(int width) { return width; }
RS_INLINE sse2_t sse2_load(const void *p, int width) { (void)width; return _mm_loadu_si128((const sse2_t *)p); }
RS_INLINE sse2_t sse2_splat(int c, int width) {
    return width == 1 ? _mm_set1_epi8((char)c) : width == 2 ? _mm_set1_epi16((short)c) : _mm_set1_epi32(c);
}
RS_INLINE sse2_t sse2_eq(sse2_t a, sse2_t b, int width) {
    return width == 1 ? _mm_cmpeq_epi8(a, b) : width == 2 ? _mm_cmpeq_epi16(a, b) : _mm_cmpeq_epi32(a, b);
}
RS_INLINE sse2_t sse2_or(sse2_t a, sse2_t b) { return _mm_or_si128(a, b); }
RS_INLINE sse2_t sse2_and(sse2_t a, sse2_t b) { return _mm_and_si128(a, b); }
RS_INLINE uint64_t sse2_mask(sse2_t v) { return (uint32_t)_mm_movemask_epi8(v); }

/* Only these functions are compiled for AVX2, so the module loads on any x86-64. */
#define avx2_TARGET __attribute__((target("avx2")))
#define RS_AVX2 RS_INLINE avx2_TARGET
typedef __m256i avx2_t, avx2_m;
#define avx2_shorter(name) sse2_##name
#define avx2_either avx2_or
#define avx2_both avx2_and
RS_AVX2 int avx2_lanes(int width) { return 32 / width; }
RS_AVX2 int avx2_bits(int width) { return width; }
RS_AVX2 avx2_t avx2_load(const void *p, int width) { (void)width; return _mm256_loadu_si256((const avx2_t *)p); }
RS_AVX2 avx2_t avx2_splat(int c, int width) {
    return width == 1 ? _mm256_set1_epi8((char)c) : width == 2 ? _mm256_set1_epi16((short)c) : _mm256_set1_epi32(c);
}
RS_AVX2 avx2_t avx2_eq(avx2_t a, avx2_t b, int width) {
    return width == 1 ? _mm256_cmpeq_epi8(a, b) : width == 2 ? _mm256_cmpeq_epi16(a, b) : _mm256_cmpeq_epi32(a, b);
}
RS_AVX2 avx2_t avx2_or(avx2_t a, avx2_t b) { return _mm256_or_si256(a, b); }
RS_AVX2 avx2_t avx2_and(avx2_t a, avx2_t b) { return _mm256_and_si256(a, b); }
RS_AVX2 uint64_t avx2_mask(avx2_t v) { return (uint32_t)_mm256_movemask_epi8(v); }
#define avx2_SHUFFLES 1
typedef struct { avx2_t low, high; } avx2_table;
RS_AVX2 avx2_table avx2_table_of(const rs_table *table) {
    return (avx2_table){~_mm256_broadcastsi128_si256(sse2_load(table->by_four[0], 1)), ~_mm256_broadcastsi128_si256(sse2_load(table->by_four[1], 1))};
}
/* For a byte beyond ASCII the shuffle gives zero, which refuses nothing. */
RS_AVX2 avx2_t avx2_some_refusals(avx2_table table, avx2_t v) { return _mm256_shuffle_epi8(table.low, v); }
RS_AVX2 avx2_t avx2_low_refusals(avx2_table table, avx2_t v) { return _mm256_shuffle_epi8(table.low, avx2_and(v, avx2_splat(15, 1))); }
RS_AVX2 avx2_t avx2_refusals(avx2_table table, avx2_t v) {
    avx2_t high = avx2_and(_mm256_srli_epi16(v, 4), avx2_splat(15, 1));
    return avx2_or(avx2_low_refusals(table, v), _mm256_shuffle_epi8(table.high, high));
}
RS_AVX2 avx2_t avx2_narrow(const char *p, int width) {
#define LOW(part) avx2_and(avx2_load(p + 32 * part, width), avx2_splat(0xFF, width))
    if (width == 2) return _mm256_permute4x64_epi64(_mm256_packus_epi16(LOW(0), LOW(1)), 0xD8);
    const avx2_t mixed = _mm256_packus_epi16(_mm256_packus_epi32(LOW(0), LOW(1)), _mm256_packus_epi32(LOW(2), LOW(3)));
    return _mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#undef LOW
}
RS_AVX2 uint64_t avx2_spared(avx2_t v) { return avx2_mask(avx2_eq(v, avx2_splat(-1, 1), 1)) ^ 0xFFFFFFFF; }

#define avx512_TARGET __attribute__((target("avx512bw,avx512vbmi")))
#define RS_AVX512 RS_INLINE avx512_TARGET
typedef __m512i avx512_t;
typedef uint64_t avx512_m;
#define avx512_shorter(name) avx2_##name
RS_AVX512 int avx512_lanes(int width) { return 64 / width; }
RS_AVX512 int avx512_bits(int width) { (void)width; return 1; }
RS_AVX512 avx512_t avx512_load(const void *p, int width) { (void)width; return _mm512_loadu_si512(p); }
RS_AVX512 avx512_t avx512_splat(int c, int width) {
    return width == 1 ? _mm512_set1_epi8((char)c) : width == 2 ? _mm512_set1_epi16((short)c) : _mm512_set1_epi32(c);
}
RS_AVX512 avx512_m avx512_eq(avx512_t a, avx512_t b, int width) {
    return width == 1 ? _mm512_cmpeq_epi8_mask(a, b) : width == 2 ? _mm512_cmpeq_epi16_mask(a, b) : _mm512_cmpeq_epi32_mask(a, b);
}
RS_AVX512 avx512_t avx512_or(avx512_t a, avx512_t b) { return _mm512_or_si512(a, b); }
RS_AVX512 avx512_t avx512_and(avx512_t a, avx512_t b) { return _mm512_and_si512(a, b); }
RS_AVX512 avx512_m avx512_either(avx512_m a, avx512_m b) { return a | b; }
RS_AVX512 avx512_m avx512_both(avx512_m a, avx512_m b) { return a & b; }
RS_AVX512 uint64_t avx512_mask(avx512_m matched) { return matched; }
#define avx512_SHUFFLES 1
typedef struct { avx512_t low, high; } avx512_table;
RS_AVX512 avx512_table avx512_table_of(const rs_table *table) {
    return (avx512_table){~avx512_load(table->by_six[0], 1), ~avx512_load(table->by_six[1], 1)};
}
RS_AVX512 avx512_t avx512_some_refusals(avx512_table table, avx512_t v) { return _mm512_permutexvar_epi8(v, table.low); }
#define avx512_low_refusals avx512_some_refusals
RS_AVX512 avx512_t avx512_refusals(avx512_table table, avx512_t v) {
    return avx512_or(avx512_some_refusals(table, v), _mm512_permutexvar_epi8(_mm512_srli_epi16(v, 2), table.high));
}
RS_AVX512 avx512_t avx512_narrow(const char *p, int width) {
    return _mm512_inserti64x4(_mm512_castsi256_si512(avx2_narrow(p, width)), avx2_narrow(p + 32 * width, width), 1);
}
RS_AVX512 uint64_t avx512_spared(avx512_t v) { return ~avx512_eq(v, avx512_splat(-1, 1), 1); }

#elif defined(__GNUC__) && defined(__aarch64__) && !defined(__AARCH64EB__)
#define RS_NEON 1
#include <arm_neon.h>

#define neon_TARGET
typedef uint8x16_t neon_t, neon_m;
#define neon_shorter(name) portable_##name
#define neon_either neon_or
#define neon_both neon_and
RS_INLINE int neon_lanes(int width) { return 16 / width; }
RS_INLINE int neon_bits(int width) { return 4 * width; }
RS_INLINE neon_t neon_load(const void *p, int width) { (void)width; return vld1q_u8((const uint8_t *)p); }
RS_INLINE neon_t neon_splat(int c, int width) {
    if (width == 1) return vdupq_n_u8((uint8_t)c);
    if (width == 2) return vreinterpretq_u8_u16(vdupq_n_u16((uint16_t)c));
    return vreinterpretq_u8_u32(vdupq_n_u32((uint32_t)c));
}
RS_INLINE neon_t neon_eq(neon_t a, neon_t b, int width) {
    if (width == 1) return vceqq_u8(a, b);
    if (width == 2) return vreinterpretq_u8_u16(vceqq_u16(vreinterpretq_u16_u8(a), vreinterpretq_u16_u8(b)));
    return vreinterpretq_u8_u32(vceqq_u32(vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b)));
}
RS_INLINE neon_t neon_or(neon_t a, neon_t b) { return vorrq_u8(a, b); }
RS_INLINE neon_t neon_and(neon_t a, neon_t b) { return vandq_u8(a, b); }
/* NEON has no movemask; a narrowing shift leaves four bits of each byte. */
RS_INLINE uint64_t neon_mask(neon_t v) {
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(v), 4)), 0);
}
#define neon_SHUFFLES 1
typedef struct { neon_t low, high; } neon_table;
RS_INLINE neon_table neon_table_of(const rs_table *table) {
    return (neon_table){vmvnq_u8(neon_load(table->by_four[0], 1)), vmvnq_u8(neon_load(table->by_four[1], 1))};
}
RS_INLINE neon_t neon_some_refusals(neon_table table, neon_t v) { return vqtbl1q_u8(table.low, neon_and(v, neon_splat(15, 1))); }
#define neon_low_refusals neon_some_refusals
RS_INLINE neon_t neon_refusals(neon_table table, neon_t v) {
    return neon_or(neon_some_refusals(table, v), vqtbl1q_u8(table.high, vshrq_n_u8(v, 4)));
}
RS_INLINE neon_t neon_narrow(const char *p, int width) {
    return width == 2 ? vld2q_u8((const uint8_t *)p).val[0] : vld4q_u8((const uint8_t *)p).val[0];
}
RS_INLINE uint64_t neon_spared(neon_t v) { return ~neon_mask(neon_eq(v, neon_splat(-1, 1), 1)) & 0x1111111111111111; }
#endif

#endif
