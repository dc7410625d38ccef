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

/* The high half of a product is one vector instruction, unless the optimiser looks into a factor
 * and finds it simpler in 32 bits, or widens it once before the loop. A zero that it can't see
 * stops both. */
#define PX_UNKNOWN_ZERO                                                                          \
    uint16_t px_zero = 0;                                                                        \
    __asm__("" : "+r"(px_zero))
#define PX_HIDDEN(type, value) (type)((type)(value) ^ (type)px_zero)
#define PX_HIDDEN_BESIDE(type, value, other) (type)((type)(value) ^ ((type)(other) & (type)px_zero))
#define px_high_u16(a, b) (u16)((uint32_t)(u16)(a) * (u16)(b) >> 16)
#define px_high_s16(a, b) (s16)((int32_t)(s16)(a) * (s16)(b) >> 16)

#define px_add_overflows(a, b, result) __builtin_add_overflow(a, b, result)
#define px_sub_overflows(a, b, result) __builtin_sub_overflow(a, b, result)
#define px_mul_overflows(a, b, result) __builtin_mul_overflow(a, b, result)
#define px_neg_overflows(a, result) __builtin_sub_overflow((int64_t)0, a, result)
#define px_abs_overflows(a, result) __builtin_mul_overflow(a, (a) < 0 ? -1 : 1, result)
#define px_pow2_overflows(n, result) ((n) > 62 || (*(result) = (int64_t)1 << (n), false))
#define px_floordiv_overflows(a, b, result)                                                      \
    (((a) == INT64_MIN && (b) == -1) || (*(result) = px_floordiv_s64(a, b), false))
