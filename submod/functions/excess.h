/* The part of a dense row that lies above a level.
 *
 * excess_T returns its sum. If it has fewer than `room` entries, their columns are put in `column`
 * and counted in `*count`; otherwise `*count` is at least `room`. Either way up to `room + LANES`
 * places may be written, unless `room` is 0. The row `next` is fetched meanwhile, which keeps the
 * memory busy from one row to the next. Vectors have at most `bits` bits. */
#ifndef SUBMOD_EXCESS_H
#define SUBMOD_EXCESS_H

#include <string.h>

#include "kernels.h"

/* Each instruction set ISA supplies two steps, which compilers do not find on their own:
 * ISA_rise_T, by how much a vector of entries is above its levels, and ISA_list_T, which writes the
 * columns of those among LANES entries that are above, and counts them. */
#define EXCESS(ISA, Vector, T)                                                                    \
    TARGET_##ISA double ISA##_excess_##T(const T *x, const T *level, ptrdiff_t n, const T *next,  \
                                         ptrdiff_t room, int *column, ptrdiff_t *count) {         \
        enum { WIDTH = sizeof(Vector) / sizeof(double) };                                         \
        Vector sums[LANES / WIDTH] = {0};                                                         \
        double lane[LANES];                                                                       \
        ptrdiff_t j = 0, kept = 0;                                                                \
        for (; j + LANES <= n; j += LANES) {                                                      \
            PREFETCH(x + j);                                                                      \
            for (size_t l = 0; l < LANES; l += 64 / sizeof *x)                                    \
                __builtin_prefetch(next + j + l, 0, 2);                                           \
            for (int l = 0; l < LANES; l += WIDTH)                                                \
                sums[l / WIDTH] += ISA##_rise_##T(x + j + l, level + j + l);                      \
            if (kept < room) kept += ISA##_list_##T(x + j, level + j, (int)j, column + kept);     \
        }                                                                                         \
        memcpy(lane, sums, sizeof lane);                                                          \
        for (int l = 0; l < n % LANES; l++, j++) {                                                \
            lane[l] += plain_rise_##T(x + j, level + j);                                          \
            if (kept < room && x[j] > level[j]) column[kept++] = (int)j;                          \
        }                                                                                         \
        *count = kept;                                                                            \
        return fold(lane);                                                                        \
    }

#define TARGET_plain static inline
#define PLAIN(T)                                                                                  \
    TARGET_plain double plain_rise_##T(const T *x, const T *level) {                              \
        return (double)(*x > *level ? *x : *level) - *level;                                      \
    }                                                                                             \
    TARGET_plain int plain_list_##T(const T *x, const T *level, int first, int *column) {         \
        int kept = 0;                                                                             \
        for (int l = 0; l < LANES; l++) {                                                         \
            column[kept] = first + l;                                                             \
            kept += x[l] > level[l];                                                              \
        }                                                                                         \
        return kept;                                                                              \
    }                                                                                             \
    EXCESS(plain, double, T)

PLAIN(float)
PLAIN(double)

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>

#define TARGET_avx2 __attribute__((target("avx2,popcnt"))) static inline
#define TARGET_avx512 __attribute__((target("avx512f,popcnt"))) static inline

/* AVX2 cannot pack by a mask, so it looks up where the ones of each byte are. */
static int ones_of[256][8];

__attribute__((constructor)) static void find_ones(void) {
    for (int byte = 0; byte < 256; byte++)
        for (int bit = 0, found = 0; bit < 8; bit++)
            if (byte >> bit & 1) ones_of[byte][found++] = bit;
}

TARGET_avx2 int list_ones(unsigned byte, int first, int *column) {
    __m256i ones = _mm256_loadu_si256((__m256i *)ones_of[byte]);
    _mm256_storeu_si256((__m256i *)column, _mm256_add_epi32(ones, _mm256_set1_epi32(first)));
    return __builtin_popcount(byte);
}

TARGET_avx2 __m256d four_float(const float *x) { return _mm256_cvtps_pd(_mm_loadu_ps(x)); }
TARGET_avx2 __m256d four_double(const double *x) { return _mm256_loadu_pd(x); }
TARGET_avx512 __m512d eight_float(const float *x) { return _mm512_cvtps_pd(_mm256_loadu_ps(x)); }
TARGET_avx512 __m512d eight_double(const double *x) { return _mm512_loadu_pd(x); }

TARGET_avx2 unsigned eight_above_float(const float *x, const float *level) {
    return _mm256_movemask_ps((__m256)(_mm256_loadu_ps(x) > _mm256_loadu_ps(level)));
}
TARGET_avx2 unsigned eight_above_double(const double *x, const double *level) {
    return _mm256_movemask_pd((__m256d)(four_double(x) > four_double(level))) |
           _mm256_movemask_pd((__m256d)(four_double(x + 4) > four_double(level + 4))) << 4;
}
TARGET_avx512 unsigned sixteen_above_float(const float *x, const float *level) {
    return _mm512_cmp_ps_mask(_mm512_loadu_ps(x), _mm512_loadu_ps(level), _CMP_GT_OQ);
}
TARGET_avx512 unsigned sixteen_above_double(const double *x, const double *level) {
    return _mm512_kunpackb(
        _mm512_cmp_pd_mask(eight_double(x + 8), eight_double(level + 8), _CMP_GT_OQ),
        _mm512_cmp_pd_mask(eight_double(x), eight_double(level), _CMP_GT_OQ));
}

#define X86(T)                                                                                    \
    TARGET_avx2 __m256d avx2_rise_##T(const T *x, const T *level) {                               \
        return _mm256_max_pd(four_##T(x) - four_##T(level), _mm256_setzero_pd());                 \
    }                                                                                             \
    TARGET_avx2 int avx2_list_##T(const T *x, const T *level, int first, int *column) {           \
        unsigned low = eight_above_##T(x, level), high = eight_above_##T(x + 8, level + 8);       \
        int kept = list_ones(low, first, column);                                                 \
        return kept + list_ones(high, first + 8, column + kept);                                  \
    }                                                                                             \
    TARGET_avx512 __m512d avx512_rise_##T(const T *x, const T *level) {                           \
        return _mm512_max_pd(eight_##T(x) - eight_##T(level), _mm512_setzero_pd());               \
    }                                                                                             \
    TARGET_avx512 int avx512_list_##T(const T *x, const T *level, int first, int *column) {       \
        unsigned above = sixteen_above_##T(x, level);                                             \
        __m512i all = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);    \
        all = _mm512_add_epi32(all, _mm512_set1_epi32(first));                                    \
        _mm512_storeu_si512(column, _mm512_mask_compress_epi32(all, above, all));                 \
        return __builtin_popcount(above);                                                         \
    }                                                                                             \
    EXCESS(avx2, __m256d, T)                                                                      \
    EXCESS(avx512, __m512d, T)

X86(float)
X86(double)

#define BEST(name, bits)                                                                          \
    (bits >= 512 && __builtin_cpu_supports("avx512f") ? avx512_##name                             \
     : bits >= 256 && __builtin_cpu_supports("avx2")  ? avx2_##name                               \
                                                      : plain_##name)
#else
#define BEST(name, bits) plain_##name
#endif

#define excess_float(bits, ...) BEST(excess_float, bits)(__VA_ARGS__)
#define excess_double(bits, ...) BEST(excess_double, bits)(__VA_ARGS__)

#endif
