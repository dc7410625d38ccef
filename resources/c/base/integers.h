/* ---- Integers: division rounds down, and by zero it gives 0 ---- */

#define PX_DIVISION(name, type)                                                                  \
    PX_INLINE type px_floordiv_##name(type a, type b)                                            \
    {                                                                                            \
        const type d = b ? b : 1, q = a / d - (a % d != 0 && (a < 0) != (d < 0));                \
        return b ? q : 0;                                                                        \
    }                                                                                            \
    PX_INLINE type px_mod_##name(type a, type b)                                                 \
    {                                                                                            \
        const type d = b && b != -1 ? b : 1, r = a % d;                                          \
        return r != 0 && (r < 0) != (d < 0) ? r + d : r;                                         \
    }
PX_DIVISION(s32, int32_t)
PX_DIVISION(s64, int64_t)
PX_INLINE uint64_t px_floordiv_u64(uint64_t a, uint64_t b) { return b ? a / b : 0; }
PX_INLINE uint64_t px_mod_u64(uint64_t a, uint64_t b) { return b ? a % b : 0; }

/* Without the instruction, gcc's builtin calls libgcc, which a freestanding build may lack. */
PX_INLINE int32_t px_popcount(uint64_t x)
{
#if defined(__clang__) || defined(__POPCNT__) || defined(__aarch64__)
    return __builtin_popcountll(x);
#else
    x -= (x >> 1) & 0x5555555555555555u;
    x = (x & 0x3333333333333333u) + ((x >> 2) & 0x3333333333333333u);
    return (int32_t)((((x + (x >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u) >> 56);
#endif
}
PX_INLINE int32_t px_trailing_zeros(uint64_t x) { return x ? __builtin_ctzll(x) : 64; }
PX_INLINE int32_t px_leading_zeros(uint64_t x) { return x ? __builtin_clzll(x) : 64; }

#define px_add_overflows(a, b, result) __builtin_add_overflow(a, b, result)
#define px_sub_overflows(a, b, result) __builtin_sub_overflow(a, b, result)
#define px_mul_overflows(a, b, result) __builtin_mul_overflow(a, b, result)
#define px_neg_overflows(a, result) __builtin_sub_overflow((int64_t)0, a, result)
#define px_abs_overflows(a, result) __builtin_mul_overflow(a, (a) < 0 ? -1 : 1, result)
#define px_pow2_overflows(n, result) ((n) > 62 || (*(result) = (int64_t)1 << (n), false))
#define px_floordiv_overflows(a, b, result)                                                      \
    (((a) == INT64_MIN && (b) == -1) || (*(result) = px_floordiv_s64(a, b), false))
