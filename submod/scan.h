/* The first pass over a dense row, and the sketch of one byte an entry that it can leave behind.
 *
 * The code c says that a value is at least c - 1 steps and, unless c is TOP_CODE, under c steps.
 * Codes never fall as values rise, so an entry with a lower code than its level is under it. */
#ifndef SUBMOD_SCAN_H
#define SUBMOD_SCAN_H

#include <stdint.h>
#include <stdlib.h>

#include "kernels.h"

#define TOP_CODE 255
#define CHUNK (4 * LANES)
/* Rounding to float moves a value by under a ten-thousandth of a step. */
#define STEP_MARGIN 1.001

/* Floats without a sign are ordered like their bits, which compilers compare without a branch. */
static inline uint8_t code_of(float value, float scale) {
    union { float real; int32_t bits; } steps = {fabsf(value * scale)}, most = {TOP_CODE - 1};
    steps.bits = steps.bits < most.bits ? steps.bits : most.bits;
    return (uint8_t)((int)steps.real + 1);
}

/* The row's sum. Its least entry lowers `*lowest`, and `code`, if given, gets its codes. */
#define SCAN(T)                                                                                   \
    DISPATCHED static double scan_##T(const T *x, ptrdiff_t n, double *lowest, float scale,       \
                                      uint8_t *restrict code) {                                   \
        double lane[LANES] = {0};                                                                 \
        T low[LANES];                                                                             \
        for (int l = 0; l < LANES; l++) low[l] = INFINITY;                                        \
        ptrdiff_t coded = 0;                                                                      \
        EACH_COLUMN_THEN(                                                                         \
            lane[l] += x[j]; low[l] = x[j] < low[l] ? x[j] : low[l],                              \
            if (code && start + LANES == coded + CHUNK) {                                         \
                for (int l = 0; l < CHUNK; l++) code[coded + l] = code_of(x[coded + l], scale);   \
                coded += CHUNK;                                                                   \
            })                                                                                    \
        for (; code && coded < n; coded++) code[coded] = code_of(x[coded], scale);                \
        for (int l = 0; l < LANES; l++) *lowest = low[l] < *lowest ? low[l] : *lowest;            \
        return fold(lane);                                                                        \
    }

SCAN(float)
SCAN(double)

/* No less than the sum of what a row has above a level, given the codes of both. */
DISPATCHED static double most_excess(const uint8_t *x, const uint8_t *level, ptrdiff_t n,
                                     const uint8_t *next, float scale) {
    enum { PIECE = 1024 };
    double steps = 0;
    uint8_t highest = 0;
    for (ptrdiff_t start = 0; start < n; start += PIECE) {
        ptrdiff_t end = n - start < PIECE ? n : start + PIECE;
        int sum = 0;
        fetch(next + start, end - start);
        for (ptrdiff_t j = start; j < end; j++) {
            uint8_t under = level[j] - 1, best = x[j] > under ? x[j] : under;
            sum += abs(best - under); /* as a sum of distances, it is one instruction */
            highest = x[j] > highest ? x[j] : highest;
        }
        steps += sum;
    }
    return highest == TOP_CODE ? INFINITY : STEP_MARGIN * steps / scale;
}

#endif
