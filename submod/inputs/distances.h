/* Vector loops over one point. */
#ifndef SUBMOD_DISTANCES_H
#define SUBMOD_DISTANCES_H

#include "kernels.h"

#define EACH(l, count) _Pragma("GCC unroll 1") for (int l = 0; l < (count); l++)
#define SQUARE(j) ((x[j] - y[j]) * (x[j] - y[j]))

/* Sums go in lanes of the points' own type, in one order on every CPU. */
#define POINT_LOOPS(T)                                                                            \
    DISPATCHED static double lanes_##T(const T *x, const T *y, ptrdiff_t n) {                     \
        T lane[LANES] = {0}, half[LANES / 2], rest = 0;                                           \
        ptrdiff_t j = 0;                                                                          \
        for (; j + 2 * LANES <= n; j += 2 * LANES)                                                \
            ALL_LANES lane[l] += SQUARE(j + l) + SQUARE(j + LANES + l);                           \
        if (j + LANES <= n) {                                                                     \
            ALL_LANES lane[l] += SQUARE(j + l);                                                   \
            j += LANES;                                                                           \
        }                                                                                         \
        for (; j < n; j++) rest += SQUARE(j);                                                     \
        EACH(l, LANES / 2) half[l] = lane[l] + lane[l + LANES / 2];                               \
        EACH(l, LANES / 4) half[l] += half[l + LANES / 4];                                        \
        return (half[0] + half[2]) + (half[1] + half[3]) + rest;                                  \
    }                                                                                             \
    /* The squared distance. Near the ends of float32's range it is summed again in float64. */   \
    static inline double square_##T(const T *x, const T *y, ptrdiff_t n) {                        \
        double sum = n < LANES ? 0 : lanes_##T(x, y, n);                                          \
        if (sum > 1e-25 && sum < 1e35) return sum;                                                \
        sum = 0;                                                                                  \
        for (ptrdiff_t j = 0; j < n; j++) sum += ((double)x[j] - y[j]) * ((double)x[j] - y[j]);   \
        return sum;                                                                               \
    }                                                                                             \
    /* Write (x - y) * scale, and give its squared length. */                                     \
    DISPATCHED static double move_##T(const T *x, const T *y, ptrdiff_t n, T scale, float *out) { \
        for (ptrdiff_t j = 0; j < n; j++) out[j] = (float)((x[j] - y[j]) * scale);                \
        return square_##T(x, y, n) * scale * scale;                                               \
    }

POINT_LOOPS(float)
POINT_LOOPS(double)

/* The first place from `start` on whose value is below the limit or is NaN, or else n. */
DISPATCHED static ptrdiff_t first_below(const float *x, ptrdiff_t start, ptrdiff_t n, float limit) {
    for (; start + 2 * LANES <= n; start += 2 * LANES) {
        int above = 0;
        EACH(l, 2 * LANES) above += x[start + l] >= limit;
        if (above < 2 * LANES) break;
    }
    while (start < n && x[start] >= limit) start++;
    return start;
}

#endif
