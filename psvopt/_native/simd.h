/* Blocks of floats or doubles that stay in eight SIMD registers.
 *
 * A compiler vectorises one loop at a time, and so passes every intermediate value through memory.
 * Eight registers are enough independent work to keep the multipliers busy. `size` is that of the
 * numbers in a block, 4 or 8, and must be a constant. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__AVX512F__)
#define REGISTER_BYTES 64
#elif defined(__AVX2__)
#include <immintrin.h>
#define REGISTER_BYTES 32
#else
#define REGISTER_BYTES 16
#endif
#define BLOCK_BYTES (8 * REGISTER_BYTES)
#define LEAST_POWER (-87) /* below it, 2^x is as good as 0, and slow to compute with */

/* MSVC has no vector types. There a part is one number, and the compiler vectorises the loops. */
#if defined(__GNUC__) && !defined(NO_VECTOR_TYPES)
#define VECTOR __attribute__((vector_size(REGISTER_BYTES)))
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define ONES_IF(condition) (condition)
#else
#define VECTOR
#define INLINE static inline
#define UNROLLED
#define ONES_IF(condition) (-(condition))
#endif

typedef float floats VECTOR;
typedef double doubles VECTOR;
typedef uint32_t floats_bits VECTOR;
typedef uint64_t doubles_bits VECTOR;
typedef union {
    floats f[BLOCK_BYTES / sizeof(floats)];
    doubles d[BLOCK_BYTES / sizeof(doubles)];
} block;

#define EACH(part) UNROLLED for (size_t i = 0; i < BLOCK_BYTES / sizeof(part); i++)
#define RETURN_BLOCK(float_part, double_part) \
    block out; \
    if (size == 4) { EACH(floats) out.f[i] = float_part; } \
    else { EACH(doubles) out.d[i] = double_part; } \
    return out

/* Of 2^x from -1/2 to 1/2, highest term first: Taylor's series, economised. */
static const double floats_series[] = {
    0.0013400433, 0.009676037, 0.05550327, 0.24022107, 0.6931472, 1.0000001
};
static const double doubles_series[] = {
    7.074194562613098e-09, 1.0208690835930369e-07, 1.3215432534254122e-06, 1.5252657257186048e-05,
    0.00015403530463727974, 0.0013333558230170625, 0.009618129107587255, 0.05550410866444768,
    0.24022650695910155, 0.69314718055995, 1.0
};

#define DEFINE_PART(part, fraction_bits) \
    typedef union { part value; part##_bits bits; } part##_cast; \
    INLINE part load_##part(const void *from, size_t i) { \
        part x; \
        memcpy(&x, (const char *)from + i * sizeof x, sizeof x); \
        return x; \
    } \
    INLINE void store_##part(void *to, size_t i, part x) { \
        memcpy((char *)to + i * sizeof x, &x, sizeof x); \
    } \
    INLINE part at_least_##part(part value, part least) { \
        part##_cast x = {value}, bound = {least}; \
        part##_bits is_low = (part##_bits)ONES_IF(value < least); \
        x.bits = (x.bits & ~is_low) | (bound.bits & is_low); \
        return x.value; \
    } \
    /* Add the lowest bits of `whole` to the exponent. */ \
    INLINE part scale_##part(part value, part whole) { \
        part##_cast x = {value}, exponent = {whole}; \
        x.bits += exponent.bits << fraction_bits; \
        return x.value; \
    }
DEFINE_PART(floats, 23)
DEFINE_PART(doubles, 52)

INLINE block block_load(const void *from, int size) {
    RETURN_BLOCK(load_floats(from, i), load_doubles(from, i));
}
INLINE void block_store(void *to, block a, int size) {
    if (size == 4) { EACH(floats) store_floats(to, i, a.f[i]); }
    else { EACH(doubles) store_doubles(to, i, a.d[i]); }
}
INLINE block block_spread(double x, int size) {
    const floats f = {0};
    const doubles d = {0};
    RETURN_BLOCK((float)x - f, x - d);
}
INLINE block block_add(block a, block b, int size) {
    RETURN_BLOCK(a.f[i] + b.f[i], a.d[i] + b.d[i]);
}
INLINE block block_subtract(block a, block b, int size) {
    RETURN_BLOCK(a.f[i] - b.f[i], a.d[i] - b.d[i]);
}
INLINE block block_multiply(block a, block b, int size) {
    RETURN_BLOCK(a.f[i] * b.f[i], a.d[i] * b.d[i]);
}
INLINE block block_at_least(block a, block b, int size) {
#if defined(__GNUC__) && !defined(NO_VECTOR_TYPES) && REGISTER_BYTES == 32 /* one step for four */
    RETURN_BLOCK(_mm256_max_ps(b.f[i], a.f[i]), _mm256_max_pd(b.d[i], a.d[i]));
#else
    RETURN_BLOCK(at_least_floats(a.f[i], b.f[i]), at_least_doubles(a.d[i], b.d[i]));
#endif
}
#ifndef ROUNDING_ANY_ORDER /* which would cancel the shifter */
INLINE block block_exp2(block a, int size) {
    /* Adding the shifter rounds to a whole number, and leaves that in the lowest bits. */
    block shifter = block_spread(1.5 * (size == 4 ? 1ull << 23 : 1ull << 52), size);
    block x = block_at_least(a, block_spread(LEAST_POWER, size), size);
    block whole = block_add(x, shifter, size);
    block rest = block_subtract(x, block_subtract(whole, shifter, size), size);
    const double *series = size == 4 ? floats_series : doubles_series;
    const int terms = size == 4 ? 6 : 11;
    block y = block_spread(series[0], size);
    UNROLLED for (int k = 1; k < terms; k++)
        y = block_add(block_multiply(y, rest, size), block_spread(series[k], size), size);
    RETURN_BLOCK(scale_floats(y.f[i], whole.f[i]), scale_doubles(y.d[i], whole.d[i]));
}
#endif

/* Vectorised even where the compiler may not reorder a sum. */
INLINE double simd_dot(const double *a, const double *b, ptrdiff_t count) {
    enum { WIDTH = sizeof(doubles) / sizeof(double) };
    double total = 0;
    ptrdiff_t j = 0;
    if (count >= 2 * WIDTH) {
        doubles even = {0}, odd = {0};
        double sums[WIDTH];
        for (; j + 2 * WIDTH <= count; j += 2 * WIDTH) {
            even += load_doubles(a + j, 0) * load_doubles(b + j, 0);
            odd += load_doubles(a + j, 1) * load_doubles(b + j, 1);
        }
        store_doubles(sums, 0, even + odd);
        for (int k = 0; k < WIDTH; k++) total += sums[k];
    }
    for (; j < count; j++) total += a[j] * b[j];
    return total;
}
