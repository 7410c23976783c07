/* The portable runtime, which kafedge.c includes: the operations that the translated code is
 * written in, and then that code for this size of pointer. */

/* The application's warnings are not meant for translated code. */
#pragma GCC system_header

/* Every float operation must round as IEEE 754 says, whatever the compiler's options. GCC can be
 * told so. Clang's options overrule its pragmas, so each result is hidden from it instead. */
#ifdef __clang__
#if __FLT_EVAL_METHOD__ > 0 && defined(__i386__)
#error "kafedge needs -msse2, as the x87 rounds twice"
#endif
#define HIDDEN volatile
#else
/* Unoptimised, it would take up to four times the stack and the flash. */
#ifndef __OPTIMIZE__
#pragma GCC optimize("Os")
#endif
#pragma GCC optimize("no-fast-math", "no-finite-math-only", "fp-contract=off")
#ifdef __i386__
#pragma GCC target("sse2", "fpmath=sse")
/* Otherwise -flto would have the application pass floats in registers that it lacks. */
#undef KAFEDGE_PUBLIC
#define KAFEDGE_PUBLIC __attribute__((weak, used, noipa))
#endif
#define HIDDEN
#endif

#define INLINE static __inline__ __attribute__((always_inline, unused))
#define ALIGNED(bytes) __attribute__((aligned(bytes)))

/* A type, and its forms that may lie anywhere in memory, by their alignment. */
#define TYPE(name, type)                                        \
    typedef type name;                                          \
    typedef type name##_1 __attribute__((may_alias, aligned(1))); \
    typedef type name##_2 __attribute__((may_alias, aligned(2))); \
    typedef type name##_4 __attribute__((may_alias, aligned(4))); \
    typedef type name##_8 __attribute__((may_alias, aligned(8)));
TYPE(u8, uint8_t) TYPE(u16, uint16_t) TYPE(u32, uint32_t) TYPE(u64, uint64_t)
TYPE(s8, int8_t) TYPE(s16, int16_t) TYPE(s32, int32_t) TYPE(s64, int64_t)
TYPE(f32, float) TYPE(f64, double)
typedef uintptr_t word;
#define AT(type, alignment, address) (*(type##_##alignment *)(word)(address))

#define INTEGER(type, bits)                                                                    \
    INLINE type type##_rotl(type a, type n) { return a << (n % bits) | a >> (-n % bits); }     \
    INLINE type type##_rotr(type a, type n) { return type##_rotl(a, -n); }                     \
    INLINE type type##_clz(type a) { return a ? __builtin_clzll(a) - (64 - bits) : bits; }     \
    INLINE type type##_ctz(type a) { return a ? __builtin_ctzll(a) : bits; }                   \
    INLINE type type##_popcnt(type a) { return __builtin_popcountll(a); }
INTEGER(u32, 32) INTEGER(u64, 64)

/* Under -ffinite-math-only Clang takes no float for NaN, so the bits must say. */
#if defined(__clang__) && __FINITE_MATH_ONLY__
#define UNORDERED(type, a, b) (type##_is_nan(a) || type##_is_nan(b))
#else
#define UNORDERED(type, a, b) 0
#endif
#define COMPARISON(type, name, sign) \
    INLINE u32 type##_##name(type a, type b) { return !UNORDERED(type, a, b) && a sign b; }

/* NaN gives 0, and a value out of range gives the nearer limit. */
#define SATURATION(type, whole, least, most)                                            \
    INLINE whole type##_to_##whole(type a) {                                            \
        return type##_ge(a, (type)most) ? most : type##_gt(a, (type)least) ? (whole)a   \
               : type##_eq(a, a)        ? least : 0;                                    \
    }

#define REAL(type, whole, sign_bit, infinity, suffix)                                           \
    typedef union { type real; whole bits; } type##_both;                                       \
    INLINE type type##_exact(type a) { HIDDEN type kept = a; return kept; }                     \
    INLINE whole type##_bits(type a) { type##_both both = {.real = a}; return both.bits; }      \
    INLINE type type##_of_bits(whole a) {                                                       \
        HIDDEN type##_both both = {.bits = a};                                                  \
        return both.real;                                                                       \
    }                                                                                           \
    INLINE u32 type##_is_nan(type a) {                                                          \
        HIDDEN whole bits = type##_bits(a);                                                     \
        return (bits & ~sign_bit) > infinity;                                                   \
    }                                                                                           \
    COMPARISON(type, eq, ==) COMPARISON(type, lt, <) COMPARISON(type, le, <=)                   \
    COMPARISON(type, gt, >) COMPARISON(type, ge, >=)                                            \
    INLINE u32 type##_ne(type a, type b) { return !type##_eq(a, b); }                           \
    INLINE type type##_neg(type a) { return type##_exact(-a); }                                 \
    INLINE type type##_abs(type a) { return type##_exact(__builtin_fabs##suffix(a)); }          \
    INLINE type type##_copysign(type a, type b) {                                               \
        return type##_of_bits((type##_bits(a) & ~sign_bit) | (type##_bits(b) & sign_bit));      \
    }                                                                                           \
    /* These two pass a NaN on, and put -0 below +0. */                                         \
    INLINE type type##_min(type a, type b) {                                                    \
        return type##_eq(a, b) ? type##_of_bits(type##_bits(a) | type##_bits(b))                \
               : type##_lt(a, b) || type##_ne(a, a) ? a : b;                                    \
    }                                                                                           \
    INLINE type type##_max(type a, type b) {                                                    \
        return type##_neg(type##_min(type##_neg(a), type##_neg(b)));                            \
    }                                                                                           \
    /* These two pass over a NaN, as C's do. Having them here spares linking libm. */           \
    INLINE type provided_fmin##suffix(type a, type b) {                                         \
        return type##_lt(a, b) || type##_ne(b, b) ? a : b;                                      \
    }                                                                                           \
    INLINE type provided_fmax##suffix(type a, type b) {                                         \
        return type##_lt(a, b) || type##_ne(a, a) ? b : a;                                      \
    }                                                                                           \
    SATURATION(type, u32, 0, UINT32_MAX) SATURATION(type, s32, INT32_MIN, INT32_MAX)            \
    SATURATION(type, u64, 0, UINT64_MAX) SATURATION(type, s64, INT64_MIN, INT64_MAX)
REAL(f32, u32, 0x80000000u, 0x7f800000u, f)
REAL(f64, u64, 0x8000000000000000u, 0x7ff0000000000000u, )

INLINE void memory_copy(word to, word from, word bytes) {
    __builtin_memmove((void *)to, (void *)from, bytes);
}
INLINE void memory_fill(word to, u32 byte, word bytes) { __builtin_memset((void *)to, byte, bytes); }
INLINE u32 provided_memcmp(word a, word b, word bytes) {
    return __builtin_memcmp((void *)a, (void *)b, bytes);
}

/* After a panic, a process aborts, and a device waits for its watchdog. */
INLINE void provided_halt(void) {
#if defined(__unix__) || defined(__APPLE__) || defined(_WIN32)
    __builtin_abort();
#endif
    for (;;) {
    }
}

#if __SIZEOF_POINTER__ == 4
#include "runtime32.h"
#elif __SIZEOF_POINTER__ == 8
INLINE void provided_multi3(word product, u64 a, u64 a_high, u64 b, u64 b_high) {
    AT(u64, 8, product) = a * b;
    AT(u64, 8, product + 8) = (u64)((__uint128_t)a * b >> 64) + a * b_high + a_high * b;
}
#include "runtime64.h"
#else
#error "kafedge needs pointers of 32 or 64 bits"
#endif
