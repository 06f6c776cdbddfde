/* Vector loops over one dense row.
 *
 * Every sum over a row, dense or sparse, adds column j to lane j % LANES and then folds the lanes
 * in one order. So a gain has the same bits whatever the storage and whatever the CPU. */
#ifndef SUBMOD_KERNELS_H
#define SUBMOD_KERNELS_H

#include <math.h>
#include <stddef.h>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__)
#define DISPATCHED __attribute__((target_clones("avx512f", "avx2", "default"), unused))
#else
#define DISPATCHED
#endif

#define LANES 16
#define POSITIVE(x) ((x) > 0 ? (x) : 0)

static inline double fold(double *lane) {
    for (int half = LANES / 2; half; half /= 2)
        for (int l = 0; l < half; l++) lane[l] += lane[l + half];
    return lane[0];
}

/* Rows come in no order, and the processor's own prefetching starts too late for them. */
#define PREFETCH_BYTES 4096

static inline void fetch(const void *start, ptrdiff_t size) {
    for (ptrdiff_t line = 0; line < size + 63 && line < PREFETCH_BYTES; line += 64)
        __builtin_prefetch((const char *)start + line);
}

#define PREFETCH(x)                                                                               \
    for (size_t line = 0; line < LANES * sizeof *(x); line += 64)                                 \
    __builtin_prefetch((const char *)(x) + PREFETCH_BYTES + line)

/* Run STEP for each column j of the row x of length n, with l its lane, and THEN after each
 * whole group of lanes. */
#define EACH_COLUMN_THEN(STEP, THEN)                                                               \
    ptrdiff_t start = 0;                                                                          \
    for (; start + LANES <= n; start += LANES) {                                                  \
        if (n * sizeof *x > PREFETCH_BYTES) PREFETCH(x + start);                                  \
        _Pragma("GCC unroll 1") for (int l = 0; l < LANES; l++) {                                 \
            ptrdiff_t j = start + l;                                                              \
            STEP;                                                                                 \
        }                                                                                         \
        THEN                                                                                      \
    }                                                                                             \
    for (ptrdiff_t j = start, l = 0; j < n; j++, l++) { STEP; }

#define EACH_COLUMN(STEP) EACH_COLUMN_THEN(STEP, )

DISPATCHED static double dot(const double *x, const double *y, ptrdiff_t n) {
    double lane[LANES] = {0};
    EACH_COLUMN(lane[l] += x[j] * y[j])
    return fold(lane);
}

DISPATCHED static double root_rise(const double *x, const double *total, const double *root,
                                   const double *weight, ptrdiff_t n) {
    double lane[LANES] = {0};
    EACH_COLUMN(lane[l] += weight[j] * (sqrt(total[j] + x[j]) - root[j]))
    return fold(lane);
}

#endif
