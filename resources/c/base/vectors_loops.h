/* ---- Vectors in the innermost loops of loop kernels ---- */

#define PX_AND(a, b) ((a) & (b))
#define PX_OR(a, b) ((a) | (b))
#define PX_XOR(a, b) ((a) ^ (b))

/* Joins all lanes into the first, by halves. Such loops are often only a few vectors long. */
#define PX_ACROSS(i, distance, lanes) ((i ^ distance) % lanes)
#define PX_FOLD_STEP(join, type, part, bytes, other)                                             \
    if (bytes < PX_VECTOR && bytes >= sizeof(type##_lane)) {                                     \
        const type px_other = (type)(other);                                                     \
        part = join(part, px_other);                                                             \
    }
#define V_FOLD_INTO_FIRST(join, type, part)                                                      \
    do {                                                                                         \
        PX_FOLD_STEP(join, type, part, 32, PX_REORDER(64, part, part, PX_ACROSS, 4, V64))        \
        PX_FOLD_STEP(join, type, part, 16, PX_REORDER(64, part, part, PX_ACROSS, 2, V64))        \
        PX_FOLD_STEP(join, type, part, 8, PX_REORDER(32, part, part, PX_ACROSS, 2, V32))         \
        PX_FOLD_STEP(join, type, part, 4, (vu64)part >> 32)                                      \
        PX_FOLD_STEP(join, type, part, 2, (vu32)part >> 16)                                      \
        PX_FOLD_STEP(join, type, part, 1, (vu16)part >> 8)                                       \
    } while (0)

/* clang knows the instructions that find the least lane at once. */
#if defined(__clang__) && __clang_major__ >= 14
#define V_EXTREME_INTO_FIRST(op, lanes, part) part[0] = __builtin_reduce_##op(part)
#else
#define V_EXTREME_INTO_FIRST(op, lanes, part) V_FOLD_INTO_FIRST(v_##op##_##lanes, v##lanes, part)
#endif

/* Leaves a loop over blocks with x at the first lane of a mask that is set, if one is. */
#define V_STOP_AT(x, mask, size)                                                                 \
    const uint64_t px_found = px_mask_bits((vu8)(mask));                                         \
    if (px_found) {                                                                              \
        x += __builtin_ctzll(px_found) / (size);                                                 \
        break;                                                                                   \
    }                                                                                            \
    (void)0

/* Lanes whose sum is that of a * b. */
PX_INLINE vs32 v_add_products_s32(vs16 a, vs16 b)
{
#if defined(__x86_64__)
    return px_add_products(a, b);
#else
    const vs16 zero = {0};
    return (vs32)((vu32)v_dot_low_s32(a, b, zero, zero) + (vu32)v_dot_high_s32(a, b, zero, zero));
#endif
}

/* Lanes whose sum is that of the bytes. */
PX_INLINE vu32 v_add_bytes_u32(vu8 bytes)
{
#if defined(__x86_64__)
    vu32 sums;
    PX_OF_TWO("psadbw", sums, bytes, (vu8){0});
    return sums;
#else
    const vu32 pairs = (vu32)(((vu16)bytes & 255) + ((vu16)bytes >> 8));
    return (pairs & 65535) + (pairs >> 16);
#endif
}

/* (a * b + c) >> n, by way of 64 bits. n is from 1 to 32. */
#define PX_EVEN_AND_ODD(i, lanes) (i + i % 2 * lanes)
PX_INLINE vs32 v_mul_shifted_s32(vs32 a, vs32 b, int32_t c, int n)
{
#if defined(__x86_64__)
    vs64 even, odd;
    PX_OF_TWO("pmuldq", even, a, b);
    PX_OF_TWO("pmuldq", odd, ((vu64)a >> 32), ((vu64)b >> 32));
    return (vs32)PX_REORDER(32, (vu64)(even + c) >> n, (vu64)(odd + c) << (32 - n), PX_EVEN_AND_ODD, V32);
#else
    const vs64 low = v_widen_low_s64(a) * v_widen_low_s64(b), high = v_widen_high_s64(a) * v_widen_high_s64(b);
    return (vs32)v_low_halves((low + c) >> n, (high + c) >> n);
#endif
}

PX_INLINE vu8 v_popcount_u8(vu8 bytes)
{
    const vu8 n = v_ramp(8), counts = (n & 1) + (n >> 1 & 1) + (n >> 2 & 1) + (n >> 3 & 1);
    return px_shuffle_segments(counts, bytes & 15) + px_shuffle_segments(counts, bytes >> 4);
}
