/* Vectors as wide as the compiler's target allows. The kernels are written against these. */
#pragma once

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES 16
#define X86(name) _mm512_##name
#define LOW_HALVES 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define HIGH_HALVES 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31
#define WIDE_LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define WIDE_HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES 8
#define X86(name) _mm256_##name
#define LOW_HALVES 0, 8, 1, 9, 2, 10, 3, 11
#define HIGH_HALVES 4, 12, 5, 13, 6, 14, 7, 15
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15
#define WIDE_LOW_HALVES 0, 4, 1, 5
#define WIDE_HIGH_HALVES 2, 6, 3, 7
#else
#if defined(__SSE2__)
#include <emmintrin.h>
#define X86(name) _mm_##name
#endif
#define LANES 4
#define LOW_HALVES 0, 4, 1, 5
#define HIGH_HALVES 2, 6, 3, 7
#define EVENS 0, 2, 4, 6
#define ODDS 1, 3, 5, 7
#define WIDE_LOW_HALVES 0, 2
#define WIDE_HIGH_HALVES 1, 3
#endif

#define WIDE_LANES (LANES / 2)
#define INLINE static inline __attribute__((always_inline))
#define VECTOR(bytes) __attribute__((vector_size(bytes)))
#define UNALIGNED __attribute__((aligned(4), may_alias))

#if defined(__clang__)
#define SHUFFLE(mask, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(mask, a, b, ...) __builtin_shuffle(a, b, (mask){__VA_ARGS__})
#endif

#define DEFINE_VECTOR(name, scalar, integer, lanes, low, high)                                  \
    typedef scalar name VECTOR(4 * LANES);                                                      \
    typedef scalar name##_anywhere VECTOR(4 * LANES) UNALIGNED;                                 \
    typedef integer name##_mask VECTOR(4 * LANES);                                              \
    INLINE name name##_load(const scalar *from) { return *(const name##_anywhere *)from; }      \
    INLINE void name##_store(scalar *to, name v) { *(name##_anywhere *)to = v; }                \
    INLINE name name##_splat(scalar x) { return x - (name){0}; }                                \
    INLINE name name##_if_greater(name a, name b, name yes, name no) {                          \
        name##_mask greater = a > b;                                                            \
        return (name)((greater & (name##_mask)yes) | (~greater & (name##_mask)no));             \
    }                                                                                           \
    INLINE name name##_abs(name v) {                                                            \
        return (name)((name##_mask)v & ~(name##_mask)name##_splat(-0.0));                       \
    }                                                                                           \
    INLINE void name##_transpose(name *rows) {                                                  \
        _Pragma("GCC unroll 4") for (int stage = 1; stage < lanes; stage *= 2) {                \
            name next[lanes];                                                                   \
            _Pragma("GCC unroll 8") for (int i = 0; i < lanes / 2; i++) {                       \
                next[2 * i] = SHUFFLE(name##_mask, rows[i], rows[i + lanes / 2], low);          \
                next[2 * i + 1] = SHUFFLE(name##_mask, rows[i], rows[i + lanes / 2], high);     \
            }                                                                                   \
            _Pragma("GCC unroll 16") for (int i = 0; i < lanes; i++) rows[i] = next[i];         \
        }                                                                                       \
    }

DEFINE_VECTOR(vec, float, int, LANES, LOW_HALVES, HIGH_HALVES)
DEFINE_VECTOR(wide, double, long long, WIDE_LANES, WIDE_LOW_HALVES, WIDE_HIGH_HALVES)

typedef float quad VECTOR(16) UNALIGNED;
typedef float narrow_floats VECTOR(2 * LANES) UNALIGNED;
typedef int narrow_ints VECTOR(2 * LANES) UNALIGNED;

INLINE vec vec_evens(vec a, vec b) { return SHUFFLE(vec_mask, a, b, EVENS); }
INLINE vec vec_odds(vec a, vec b) { return SHUFFLE(vec_mask, a, b, ODDS); }

INLINE void wide_store_floats(float *to, wide v) {
    *(narrow_floats *)to = __builtin_convertvector(v, narrow_floats);
}
INLINE void wide_store_ints(int *to, wide v) {
    *(narrow_ints *)to = __builtin_convertvector(v, narrow_ints);
}

/* Compilers widen bytes one at a time unless they are told how. */
INLINE wide wide_load_bytes(const unsigned char *from) {
#if LANES == 16
    return _mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(_mm_loadl_epi64((const __m128i *)from)));
#elif LANES == 8
    return _mm256_cvtepi32_pd(_mm_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from)));
#else
    return (wide){from[0], from[1]};
#endif
}

#ifdef X86
#define vec_max X86(max_ps)
#define vec_min X86(min_ps)
#define wide_max X86(max_pd)
#else
INLINE vec vec_max(vec a, vec b) { return vec_if_greater(a, b, a, b); }
INLINE vec vec_min(vec a, vec b) { return vec_if_greater(a, b, b, a); }
INLINE wide wide_max(wide a, wide b) { return wide_if_greater(a, b, a, b); }
#endif

#if LANES > 4
#define vec_add_product(sum, a, b) X86(fmadd_ps)(a, b, sum)
#define vec_subtract_product(sum, a, b) X86(fnmadd_ps)(a, b, sum)
#elif defined(__aarch64__)
#include <arm_neon.h>
#define vec_add_product vfmaq_f32
#define vec_subtract_product vfmsq_f32
#else
INLINE vec vec_add_product(vec sum, vec a, vec b) { return sum + a * b; }
INLINE vec vec_subtract_product(vec sum, vec a, vec b) { return sum - a * b; }
#endif

/* How many of the builds this CPU can run: the baseline, then AVX2, then AVX-512. */
static inline int usable_builds(void) {
#if defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 1;
    return 2 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"));
#else
    return 1;
#endif
}
