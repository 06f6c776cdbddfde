/* Products of a row of bytes with floats. A row's length is a multiple of LANES.
 *
 * Each lane is summed by itself, so every instruction set gives the same bits. */
#include <stddef.h>
#include <stdint.h>

#define LANES 32

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define EACH_CPU __attribute__((target_clones("avx2", "default")))
#else
#define EACH_CPU
#endif

EACH_CPU static double row_dot(const uint8_t *row, const float *weights, ptrdiff_t length) {
    float sums[LANES] = {0};
    for (ptrdiff_t start = 0; start < length; start += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sums[lane] += (float)row[start + lane] * weights[start + lane];
    double total = 0;
    for (int lane = 0; lane < LANES; lane++) total += sums[lane];
    return total;
}

EACH_CPU static void row_add(const uint8_t *__restrict row, float factor, float *__restrict total,
                             ptrdiff_t length) {
    for (ptrdiff_t i = 0; i < length; i++) total[i] += factor * (float)row[i];
}
