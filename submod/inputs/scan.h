/* The first pass over a dense matrix, in the order of its memory: each row's sum, the lowest entry
 * if that is under 0 and, if there is a `coding`, the sketch. */
#ifndef SUBMOD_SCAN_H
#define SUBMOD_SCAN_H

#include <string.h>

#include "sketch/codes.h"

/* This many rows of a column-major matrix are scanned together. */
#define BAND 512

typedef struct {
    const Coding *coding;
    double lowest;
    double *sums;    /* of each row */
    double *beyond;  /* by how much each row's images exceed the last code, in all */
    uint32_t *words; /* the codes */
} Scan;

#define INLINED static inline __attribute__((always_inline))
#ifdef __clang__
#define NO_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#else
#define NO_OVERLAP _Pragma("GCC ivdep")
#endif
#define EACH_WORD NO_OVERLAP _Pragma("GCC unroll 1") for (ptrdiff_t at = 0; at < n; at++)

#define SCAN(T)                                                                                   \
    /* Take in the entries of n words, whose four bytes come from the four arrays x. */           \
    INLINED void take_##T(const T *const *x, ptrdiff_t n, const Coding *coding,                   \
                          double *restrict sum, T *restrict low, float *restrict beyond,          \
                          uint32_t *restrict words) {                                             \
        EACH_WORD FOUR_BYTES {                                                                    \
            sum[at] += x[byte][at];                                                               \
            low[at] = MIN(x[byte][at], low[at]);                                                  \
        }                                                                                         \
        if (!coding) return;                                                                      \
        const Coding own = *coding;                                                               \
        EACH_WORD {                                                                               \
            uint32_t word = 0;                                                                    \
            FOUR_BYTES {                                                                          \
                float image = IMAGE(T, x[byte][at], own);                                         \
                beyond[at] += image - MIN(image, own.high);                                       \
                word |= (code_of(image, own) & -(uint32_t)(x[byte][at] > 0)) << 8 * byte;         \
            }                                                                                     \
            words[at] = word;                                                                     \
        }                                                                                         \
    }                                                                                             \
                                                                                                  \
    DISPATCHED static void scan_row_##T(Scan *scan, ptrdiff_t row, const T *x, ptrdiff_t width) { \
        double sum[LANES] = {0};                                                                  \
        float beyond[LANES] = {0};                                                                \
        T low[LANES] = {0}, last[GROUP] = {0};                                                    \
        ptrdiff_t groups = (width + GROUP - 1) / GROUP;                                           \
        /* A copy, which the codes that are written cannot alias. */                              \
        const Coding own = scan->coding ? *scan->coding : (Coding){0};                            \
        uint32_t *codes = scan->coding ? scan->words + row * groups * LANES : NULL;               \
        for (ptrdiff_t group = 0; group < groups; group++, x += GROUP) {                          \
            ptrdiff_t left = width - group * GROUP;                                               \
            fetch_lines(x + PREFETCH_BYTES / sizeof *x, GROUP * sizeof *x);                       \
            if (left < GROUP) x = memcpy(last, x, left * sizeof *x);                              \
            const T *quarters[4] = {x, x + LANES, x + 2 * LANES, x + 3 * LANES};                  \
            if (codes) take_##T(quarters, LANES, &own, sum, low, beyond, codes + group * LANES);  \
            else take_##T(quarters, LANES, NULL, sum, low, beyond, NULL);                         \
        }                                                                                         \
        ALL_LANES scan->lowest = MIN(low[l], scan->lowest);                                       \
        if (scan->coding) ALL_LANES scan->beyond[row] += beyond[l];                               \
        scan->sums[row] = fold(sum);                                                              \
    }                                                                                             \
                                                                                                  \
    /* Scan n rows, at most BAND, whose columns lie `across` entries apart. */                    \
    DISPATCHED static void scan_band_##T(Scan *scan, ptrdiff_t row, ptrdiff_t n, const T *x,      \
                                         ptrdiff_t width, ptrdiff_t across, Band *band) {         \
        static const T zeros[BAND];                                                               \
        T low[BAND] = {0};                                                                        \
        ptrdiff_t groups = (width + GROUP - 1) / GROUP;                                           \
        const Coding *coding = scan->coding;                                                      \
        memset(band, 0, sizeof *band);                                                            \
        for (ptrdiff_t group = 0; group < groups; group++) {                                      \
            for (int l = 0; l < LANES; l++) {                                                     \
                const T *columns[4];                                                              \
                FOUR_BYTES {                                                                      \
                    ptrdiff_t j = group * GROUP + byte * LANES + l;                               \
                    columns[byte] = j < width ? x + j * across : zeros;                           \
                }                                                                                 \
                ptrdiff_t i = 0, next = (l + 1 < LANES ? 1 : GROUP - l) * across;                 \
                for (; i + LANES <= n; i += LANES) {                                              \
                    FOUR_BYTES fetch_lines(columns[byte] + next, LANES * sizeof *x);              \
                    take_##T(columns, LANES, coding, band->sum[l] + i, low + i, band->beyond + i, \
                             band->words[l] + i);                                                 \
                    FOUR_BYTES columns[byte] += LANES;                                            \
                }                                                                                 \
                take_##T(columns, n - i, coding, band->sum[l] + i, low + i, band->beyond + i,     \
                         band->words[l] + i);                                                     \
            }                                                                                     \
            for (ptrdiff_t i = 0; coding && i < n; i++) {                                         \
                uint32_t *words = scan->words + ((row + i) * groups + group) * LANES;             \
                __builtin_prefetch(words + LANES, 1, 2);                                          \
                for (int l = 0; l < LANES; l++) words[l] = band->words[l][i];                     \
            }                                                                                     \
        }                                                                                         \
        for (ptrdiff_t i = 0; i < n; i++) {                                                       \
            double sum[LANES];                                                                    \
            ALL_LANES sum[l] = band->sum[l][i];                                                   \
            scan->sums[row + i] = fold(sum);                                                      \
            scan->lowest = MIN(low[i], scan->lowest);                                             \
            if (coding) scan->beyond[row + i] = band->beyond[i];                                  \
        }                                                                                         \
    }

/* The lanes of a band. The padding keeps them off each other's cache sets. */
typedef struct {
    double sum[LANES][BAND + 8];
    uint32_t words[LANES][BAND + 16];
    float beyond[BAND];
} Band;

SCAN(float)
SCAN(double)

#define BY_TYPE(name, scan, single, ...)                                                          \
    ((single) ? name##_float(scan, __VA_ARGS__) : name##_double(scan, __VA_ARGS__))
#define scan_row(...) BY_TYPE(scan_row, __VA_ARGS__)
#define scan_band(...) BY_TYPE(scan_band, __VA_ARGS__)

#endif
