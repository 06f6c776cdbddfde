/* The codes of a sketch, and the loops over them. README.md explains the terms.
 *
 * A row is cut into groups of GROUP columns. Word l of a group holds the codes of its four columns
 * of lane l, so that a vector of words is packed and unpacked by shifts alone. */
#ifndef SUBMOD_CODES_H
#define SUBMOD_CODES_H

#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "kernels.h"

#define GROUP (4 * LANES)
#define FOUR_BYTES _Pragma("GCC unroll 4") for (int byte = 0; byte < 4; byte++)
/* Finding an image rounds three times, by far less than this share of it. */
#define IMAGE_ERROR 1e-6

typedef struct {
    double anchor, scale; /* the image of x is (x - anchor) * scale */
    float low, high;      /* images beyond these get the first or the last code */
    uint32_t mask;        /* an image's bits are mask ^ (code << shift), but for the last few */
    int shift;            /* from 15, for even steps, to 19 */
} Coding;

typedef union {
    float real;
    uint32_t bits;
} Image;

#define IMAGE(T, x, coding) ((float)((T)(x) - (T)(coding).anchor) * (float)(coding).scale)

static inline uint32_t code_of(float image, Coding coding) {
    Image within = {MAX(MIN(image, coding.high), coding.low)};
    return (within.bits ^ coding.mask) >> coding.shift;
}

static inline uint32_t code_of_entry(double x, int single, Coding coding) {
    return code_of(single ? IMAGE(float, x, coding) : IMAGE(double, x, coding), coding);
}

/* Whether a row's codes are those of a matrix with this entry in this column. */
static inline int has_code(Coding coding, int single, const uint32_t *row, ptrdiff_t column,
                           double x) {
    uint32_t code = row[column / GROUP * LANES + column % LANES] >> column % GROUP / LANES * 8;
    return (code & 255) == (x > 0 ? code_of_entry(x, single, coding) : 0);
}

/* The highest image with the code in this byte of a word. */
static inline float most_of(uint32_t word, int byte, Coding coding) {
    uint32_t moved = byte < 2 ? word << (coding.shift - 8 * byte)
                   : byte < 3 ? word >> 16 << coding.shift : word >> (24 - coding.shift);
    return (Image){.bits = (moved & 255u << coding.shift) ^ coding.mask}.real;
}

/* A number for each column is kept as the upper half of a float, two of one lane to a word. Whole
 * floats would crowd the first cache, which halves the speed from 10,000 columns on. */
static inline void put_half(uint32_t *halves, ptrdiff_t column, float number, int upwards) {
    uint32_t bits = (Image){number}.bits + ((number > 0) == upwards ? 0xffff : 0);
    uint32_t *word = halves + column / (2 * LANES) * LANES + column % LANES;
    *word = column & LANES ? (*word & 0xffff) | (bits & ~0xffffu) : (*word & ~0xffffu) | bits >> 16;
}

static inline float half_of(const uint32_t *halves, ptrdiff_t group, int byte, int l) {
    uint32_t word = halves[(2 * group + byte / 2) * LANES + l];
    return (Image){.bits = byte & 1 ? word & ~0xffffu : word << 16}.real;
}

/* Note a column's level: in `halves` no more than its image, and in `codes` the least code that an
 * entry above it can have. */
static inline void note_level(Coding coding, int single, ptrdiff_t column, double level,
                              uint32_t *halves, uint32_t *codes) {
    double image = (level - coding.anchor) * coding.scale;
    put_half(halves, column, (float)MIN(image - IMAGE_ERROR * fabs(image), FLT_MAX), 0);
    uint32_t *word = codes + column / GROUP * LANES + column % LANES;
    int place = column % GROUP / LANES * 8;
    *word = (*word & ~(255u << place)) | code_of_entry(level, single, coding) << place;
}

/* The sum of what a row's codes allow above the levels, each times its weight if there are any.
 * The row `next` is fetched meanwhile, which keeps the memory busy from one row to the next. */
DISPATCHED static inline double most_above(Coding coding, ptrdiff_t groups, const uint32_t *row,
                                           const uint32_t *next, const uint32_t *level,
                                           const uint32_t *weight) {
    float sum[4][LANES] = {{0}};
    float zero = coding.low - coding.low; /* with a constant, MAX would take two instructions */
    double lane[LANES];
#define EACH_CODE(FACTOR)                                                                         \
    for (ptrdiff_t group = 0; group < groups; group++) {                                          \
        __builtin_prefetch(next + group * LANES, 0, 2);                                           \
        ALL_LANES FOUR_BYTES {                                                                    \
            float most = most_of(row[group * LANES + l], byte, coding);                           \
            float rise = most - half_of(level, group, byte, l);                                   \
            sum[byte][l] += MAX(rise, zero) FACTOR;                                               \
        }                                                                                         \
    }
    if (weight) EACH_CODE(*half_of(weight, group, byte, l)) else EACH_CODE()
    ALL_LANES lane[l] = (double)sum[0][l] + sum[1][l] + sum[2][l] + sum[3][l];
    return fold(lane);
}

/* The same for even steps, in whole steps, which takes a sixth of the instructions. */
DISPATCHED static inline int steps_above(ptrdiff_t groups, const uint32_t *row, const uint32_t *next,
                                         const uint32_t *level) {
    const uint8_t *codes = (const uint8_t *)row, *levels = (const uint8_t *)level;
    int steps = 0;
    fetch(next, groups * GROUP);
    for (ptrdiff_t j = 0; j < groups * GROUP; j++) {
        uint8_t below = levels[j] - 1, top = MAX(codes[j], below);
        steps += abs(top - below); /* which compilers know as one instruction */
    }
    return steps;
}

/* Bit 4 * l + byte says whether that code of a group reaches its level's. */
static inline uint64_t reaching(const uint32_t *row, const uint32_t *level) {
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int l = 0; l < LANES; l += 4) {
        __m128i codes = _mm_loadu_si128((const __m128i *)(row + l));
        __m128i best = _mm_max_epu8(codes, _mm_loadu_si128((const __m128i *)(level + l)));
        bits |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(best, codes)) << 4 * l;
    }
#else
    for (int bit = 0; bit < GROUP; bit++) {
        uint32_t byte = 255u << bit % 4 * 8;
        bits |= (uint64_t)((row[bit / 4] & byte) >= (level[bit / 4] & byte)) << bit;
    }
#endif
    return bits;
}

/* List the columns in which a row may be above the level, those of each lane in ascending order.
 * Gives up as soon as there are over `room`, by which time up to GROUP more have been written. */
static inline ptrdiff_t list_reaching(ptrdiff_t groups, const uint32_t *row, const uint32_t *next,
                                      const uint32_t *level, ptrdiff_t room, int *column) {
    ptrdiff_t count = 0;
    for (ptrdiff_t group = 0; group < groups && count <= room; group++) {
        __builtin_prefetch(next + group * LANES, 0, 2);
        uint64_t bits = reaching(row + group * LANES, level + group * LANES);
        for (; bits; bits &= bits - 1) {
            int bit = __builtin_ctzll(bits);
            column[count++] = (int)group * GROUP + bit % 4 * LANES + bit / 4;
        }
    }
    return count;
}

#endif
