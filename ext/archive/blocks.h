/* 64 bytes at a time, once per instruction set. Each answer has one bit for each byte.
 *
 *   equal(p, c)           the bytes that are `c`
 *   controls(p)           the bytes under 0x20
 *   suspects(filter, p)   at least the places where a needle has its anchor; reads 67 bytes
 */
#ifndef RICHSCAN_BLOCKS_H
#define RICHSCAN_BLOCKS_H

#include "needles.h"

#define RS_EACH_BYTE(condition) \
    uint64_t mask = 0; \
    for (int i = 0; i < 64; i++) mask |= (uint64_t)((condition) != 0) << i; \
    return mask;

#define portable_BLOCK_TARGET
RS_INLINE uint64_t portable_equal(const uint8_t *p, int c) { RS_EACH_BYTE(p[i] == c) }
RS_INLINE uint64_t portable_controls(const uint8_t *p) { RS_EACH_BYTE(p[i] < 0x20) }
RS_INLINE uint64_t portable_suspects(const rs_filter *filter, const uint8_t *p) {
    RS_EACH_BYTE(rs_buckets(filter, p + i, RS_WINDOW))
}

#if RS_X86
#define RS_EACH_VECTOR(isa, lanes, test) \
    uint64_t mask = 0; \
    for (int i = 0; i < 64; i += lanes) { \
        const isa##_t v = isa##_load(p + i, 1); \
        mask |= isa##_mask(test) << i; \
    } \
    return mask;

#define sse2_BLOCK_TARGET
RS_INLINE uint64_t sse2_equal(const uint8_t *p, int c) { RS_EACH_VECTOR(sse2, 16, sse2_eq(v, sse2_splat(c, 1), 1)) }
RS_INLINE uint64_t sse2_controls(const uint8_t *p) {
    RS_EACH_VECTOR(sse2, 16, sse2_eq(_mm_min_epu8(v, sse2_splat(0x1F, 1)), v, 1))
}
/* SSE2 has no shuffle to look bytes up with. */
#define sse2_suspects portable_suspects

#define avx2_BLOCK_TARGET __attribute__((target("avx2,popcnt")))
RS_AVX2 uint64_t avx2_equal(const uint8_t *p, int c) { RS_EACH_VECTOR(avx2, 32, avx2_eq(v, avx2_splat(c, 1), 1)) }
RS_AVX2 uint64_t avx2_controls(const uint8_t *p) {
    RS_EACH_VECTOR(avx2, 32, avx2_eq(_mm256_min_epu8(v, avx2_splat(0x1F, 1)), v, 1))
}
RS_AVX2 avx2_t avx2_look_up(const uint8_t table[16], avx2_t v) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(sse2_load(table, 1)), avx2_and(v, avx2_splat(15, 1)));
}
/* The last two bytes' high halves would cost a third more, and rule out little that the rest admits. */
RS_AVX2 uint64_t avx2_clear(const rs_filter *filter, const uint8_t *p) {
#define LOW(place, v) avx2_look_up(filter->by_half[place][0], v)
#define BOTH(place, v) avx2_and(LOW(place, v), avx2_look_up(filter->by_half[place][1], _mm256_srli_epi16(v, 4)))
#define AT(halves, place) halves(place, avx2_load(p + i + place, 1))
    RS_EACH_VECTOR(avx2, 32, avx2_eq(avx2_and(avx2_and(BOTH(0, v), AT(BOTH, 1)), avx2_and(AT(LOW, 2), AT(LOW, 3))),
                                     _mm256_setzero_si256(), 1))
#undef LOW
#undef BOTH
#undef AT
}
RS_AVX2 uint64_t avx2_suspects(const rs_filter *filter, const uint8_t *p) { return ~avx2_clear(filter, p); }

#define avx512_BLOCK_TARGET __attribute__((target("avx512bw,avx512vbmi,popcnt,bmi")))
RS_INLINE avx512_BLOCK_TARGET uint64_t avx512_equal(const uint8_t *p, int c) {
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(p), _mm512_set1_epi8((char)c));
}
RS_INLINE avx512_BLOCK_TARGET uint64_t avx512_controls(const uint8_t *p) {
    return _mm512_cmplt_epu8_mask(_mm512_loadu_si512(p), _mm512_set1_epi8(0x20));
}
RS_INLINE avx512_BLOCK_TARGET uint64_t avx512_suspects(const rs_filter *filter, const uint8_t *p) {
#define AT(place) _mm512_permutexvar_epi8(_mm512_loadu_si512(p + place), _mm512_loadu_si512(filter->by_six_bits[place]))
    return _mm512_test_epi8_mask(_mm512_and_si512(_mm512_and_si512(AT(0), AT(1)), AT(2)), AT(3));
#undef AT
}

#elif RS_NEON
#define neon_BLOCK_TARGET
/* Each lane keeps its own bit of a byte, and three rounds of pairwise sums gather them. */
#define RS_EACH_VECTOR(test) \
    const neon_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201)); \
    neon_t found[4]; \
    for (int i = 0; i < 64; i += 16) { \
        const neon_t v = vld1q_u8(p + i); \
        found[i / 16] = vandq_u8(test, bits); \
    } \
    const neon_t sums = vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3])); \
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);

RS_INLINE uint64_t neon_equal(const uint8_t *p, int c) { RS_EACH_VECTOR(vceqq_u8(v, neon_splat(c, 1))) }
RS_INLINE uint64_t neon_controls(const uint8_t *p) { RS_EACH_VECTOR(vcltq_u8(v, vdupq_n_u8(0x20))) }
RS_INLINE neon_t neon_look_up(const uint8_t halves[2][16], neon_t v) {
    return vandq_u8(vqtbl1q_u8(vld1q_u8(halves[0]), vandq_u8(v, vdupq_n_u8(15))),
                    vqtbl1q_u8(vld1q_u8(halves[1]), vshrq_n_u8(v, 4)));
}
RS_INLINE uint64_t neon_suspects(const rs_filter *filter, const uint8_t *p) {
#define AT(place) neon_look_up(filter->by_half[place], vld1q_u8(p + i + place))
    RS_EACH_VECTOR(vtstq_u8(vandq_u8(neon_look_up(filter->by_half[0], v), AT(1)), vandq_u8(AT(2), AT(3))))
#undef AT
}
#endif

#endif
