/* Vector loops over one dense row.
 *
 * Every sum over a row, dense or sparse, adds column j to lane j % LANES and then folds the lanes
 * in one order. So a gain has the same bits whatever the storage and whatever the CPU. */
#ifndef SUBMOD_KERNELS_H
#define SUBMOD_KERNELS_H

#include <math.h>
#include <stddef.h>

/* Compiles a function for each instruction set, of which the loader picks the best. */
#if defined(__x86_64__) && defined(__GLIBC__) && __has_attribute(target_clones)
#define DISPATCHED __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define DISPATCHED
#endif

#define LANES 16
/* A loop that is unrolled first does not become a vector. */
#define ALL_LANES _Pragma("GCC unroll 1") for (int l = 0; l < LANES; l++)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline double fold(const double *lane) {
    double half[LANES / 2];
    for (int l = 0; l < LANES / 2; l++) half[l] = lane[l] + lane[l + LANES / 2];
    double even = (half[0] + half[4]) + (half[2] + half[6]);
    return even + ((half[1] + half[5]) + (half[3] + half[7]));
}

/* Rows come in no order, and the processor's own prefetching starts too late for them. */
#define PREFETCH_BYTES 4096

static inline void fetch_lines(const void *start, ptrdiff_t size) {
    for (ptrdiff_t line = 0; line < size; line += 64)
        __builtin_prefetch((const char *)start + line);
}

/* Fetch the beginning of a row, wherever in a cache line it starts. */
static inline void fetch(const void *start, ptrdiff_t size) {
    fetch_lines(start, MIN(size + 63, PREFETCH_BYTES));
}

/* Return the sum of TERM over the columns j of the row x of length n. */
#define RETURN_SUM(TERM)                                                                          \
    double lane[LANES] = {0};                                                                     \
    ptrdiff_t start = 0;                                                                          \
    for (; start + LANES <= n; start += LANES) {                                                  \
        if (n * sizeof *x > PREFETCH_BYTES)                                                       \
            fetch_lines(x + start + PREFETCH_BYTES / sizeof *x, LANES * sizeof *x);               \
        ALL_LANES {                                                                               \
            ptrdiff_t j = start + l;                                                              \
            lane[l] += TERM;                                                                      \
        }                                                                                         \
    }                                                                                             \
    for (ptrdiff_t j = start; j < n; j++) lane[j - start] += TERM;                                \
    return fold(lane);

DISPATCHED static inline double dot(const double *x, const double *y, ptrdiff_t n) {
    RETURN_SUM(x[j] * y[j])
}

/* By how much a row raises the heights of the totals: up to their caps, or without any as roots. */
DISPATCHED static inline double concave_rise(const double *x, const double *total,
                                             const double *height, const double *cap,
                                             const double *weight, ptrdiff_t n) {
    if (cap) { RETURN_SUM(weight[j] * (MIN(total[j] + x[j], cap[j]) - height[j])) }
    RETURN_SUM(weight[j] * (sqrt(total[j] + x[j]) - height[j]))
}

/* The sum of what a row has above a level, each times its weight if there are any. */
#define EXCESS(T)                                                                                 \
    DISPATCHED static inline double excess_##T(const T *x, const double *level,                   \
                                               const double *weight, ptrdiff_t n) {               \
        if (weight) { RETURN_SUM((MAX(x[j], level[j]) - level[j]) * weight[j]) }                  \
        RETURN_SUM(MAX(x[j], level[j]) - level[j])                                                \
    }

EXCESS(float)
EXCESS(double)

#endif
