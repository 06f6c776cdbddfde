/* The part of a dense row that lies above a level.
 *
 * excess_T returns its sum. If it has fewer than `room` entries, they are copied to `column` and
 * `value` and counted in `*count`; otherwise `*count` is at least `room`. Either way up to
 * `room + LANES` places may be written, unless `room` is 0. */
#ifndef SUBMOD_EXCESS_H
#define SUBMOD_EXCESS_H

#include <stdint.h>
#include <string.h>

#include "kernels.h"

/* One bit for each of 64 bytes that are 0 or 1. */
static inline uint64_t pack(const unsigned char *flags) {
    uint64_t bits = 0, eight;
    for (int at = 0; at < 64; at += 8) {
        memcpy(&eight, flags + at, 8);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        eight = __builtin_bswap64(eight);
#endif
        bits |= (eight * 0x0102040810204080u >> 56) << at;
    }
    return bits;
}

#define PORTABLE(T)                                                                               \
    DISPATCHED static double portable_excess_##T(const T *x, const T *level, ptrdiff_t n,         \
                                                 ptrdiff_t room, int *column, T *value,           \
                                                 ptrdiff_t *count) {                              \
        double lane[LANES] = {0}, above[LANES] = {0};                                             \
        EACH_COLUMN(double rise = (double)x[j] - level[j]; lane[l] += POSITIVE(rise);             \
                    above[l] += x[j] > level[j] ? 1.0 : 0.0)                                      \
        ptrdiff_t found = *count = (ptrdiff_t)fold(above), kept = 0;                              \
        for (start = 0; found < room && start < n; start += 64) {                                 \
            unsigned char flags[64] = {0};                                                        \
            for (ptrdiff_t l = 0; l < (n - start < 64 ? n - start : 64); l++)                     \
                flags[l] = x[start + l] > level[start + l];                                       \
            for (uint64_t bits = pack(flags); bits && kept < found; bits &= bits - 1, kept++) {   \
                column[kept] = (int)start + __builtin_ctzll(bits);                                \
                value[kept] = x[column[kept]];                                                    \
            }                                                                                     \
        }                                                                                         \
        *count = found < room ? kept : found;                                                     \
        return fold(lane);                                                                        \
    }

PORTABLE(float)
PORTABLE(double)

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

/* AVX-512 compares into a mask and packs by a mask, which compilers do not find on their own. */
#define WIDE __attribute__((target("avx512f,popcnt"))) static inline
#define BEST(name) (__builtin_cpu_supports("avx512f") ? wide_##name : portable_##name)

WIDE __m512d half_float(const float *x) { return _mm512_cvtps_pd(_mm256_loadu_ps(x)); }
WIDE __m512d half_double(const double *x) { return _mm512_loadu_pd(x); }

WIDE unsigned above_float(const float *x, const float *level) {
    return _mm512_cmp_ps_mask(_mm512_loadu_ps(x), _mm512_loadu_ps(level), _CMP_GT_OQ);
}
WIDE unsigned above_double(const double *x, const double *level) {
    return _mm512_kunpackb(_mm512_cmp_pd_mask(half_double(x + 8), half_double(level + 8), _CMP_GT_OQ),
                           _mm512_cmp_pd_mask(half_double(x), half_double(level), _CMP_GT_OQ));
}

WIDE void pack_float(float *to, unsigned bits, const float *x) {
    _mm512_storeu_ps(to, _mm512_maskz_compress_ps(bits, _mm512_loadu_ps(x)));
}
WIDE void pack_double(double *to, unsigned bits, const double *x) {
    _mm512_storeu_pd(to, _mm512_maskz_compress_pd(bits & 255, half_double(x)));
    to += __builtin_popcount(bits & 255);
    _mm512_storeu_pd(to, _mm512_maskz_compress_pd(bits >> 8, half_double(x + 8)));
}

#define MASKED(T)                                                                                 \
    WIDE double wide_excess_##T(const T *x, const T *level, ptrdiff_t n, ptrdiff_t room,          \
                                int *column, T *value, ptrdiff_t *count) {                        \
        __m512i at = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);     \
        __m512d low = _mm512_setzero_pd(), high = low;                                            \
        double lane[LANES];                                                                       \
        ptrdiff_t j = 0, kept = 0;                                                                \
        for (; j + LANES <= n; j += LANES) {                                                      \
            PREFETCH(x + j);                                                                      \
            unsigned bits = above_##T(x + j, level + j);                                          \
            low += _mm512_maskz_sub_pd(bits & 255, half_##T(x + j), half_##T(level + j));         \
            high += _mm512_maskz_sub_pd(bits >> 8, half_##T(x + j + 8), half_##T(level + j + 8)); \
            if (kept < room) {                                                                    \
                _mm512_storeu_si512(column + kept, _mm512_maskz_compress_epi32(bits, at));        \
                pack_##T(value + kept, bits, x + j);                                              \
                kept += __builtin_popcount(bits);                                                 \
                at = _mm512_add_epi32(at, _mm512_set1_epi32(LANES));                              \
            }                                                                                     \
        }                                                                                         \
        _mm512_storeu_pd(lane, low);                                                              \
        _mm512_storeu_pd(lane + 8, high);                                                         \
        for (; j < n; j++) {                                                                      \
            lane[j % LANES] += POSITIVE((double)x[j] - level[j]);                                 \
            if (kept < room) {                                                                    \
                column[kept] = (int)j;                                                            \
                value[kept] = x[j];                                                               \
                kept += x[j] > level[j];                                                          \
            }                                                                                     \
        }                                                                                         \
        *count = kept;                                                                            \
        return fold(lane);                                                                        \
    }

MASKED(float)
MASKED(double)
#else
#define BEST(name) portable_##name
#endif

#define excess_float BEST(excess_float)
#define excess_double BEST(excess_double)

#endif
