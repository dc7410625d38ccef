/* ---- The loop nests of tensors ----
 *
 * A tile is the totals that stay in registers during a reduction: for a few places `t` along one
 * axis, one or two vectors of the lanes `x` along another. */

#if defined(__clang__)
#define PX_ROLLED PX_SCALAR
#else
#define PX_ROLLED _Pragma("GCC unroll 1")
#endif
#define PX_STEPS(i, start, end, step) PX_ROLLED for (ptrdiff_t i = (start); i < (end); i += (step))
#define PX_COUNT_TO(i, count) PX_STEPS(i, 0, count, 1)
#define PX_BAND_STEPS(i, count, band, bands, stop)                                               \
    PX_ROLLED for (ptrdiff_t i = px_band_start(count, band, bands),                              \
                   px_end = px_band_start(count, (band) + 1, bands);                             \
                   i < px_end; i++) if (!*(stop))

PX_INLINE ptrdiff_t px_band_start(ptrdiff_t count, int band, int bands)
{
    return count / bands * band + count % bands * band / bands;
}

#define PX_ROUNDED_DOWN(count, lanes) ((count) / (lanes) * (lanes))
#define PX_ROUNDED_UP(count, lanes) PX_ROUNDED_DOWN((count) + (lanes) - 1, lanes)
#if PX_VECTOR
#define PX_IN_VECTORS(count) PX_ROUNDED_DOWN(count, V32)
#define PX_FITS_A_VECTOR(count) ((count) <= V32)
#else
#define PX_IN_VECTORS(count) 0
#define PX_FITS_A_VECTOR(count) ((count) == 1)
#endif

/* The last tile overlaps the one before. Where not even one fits, each has a single place. */
#define PX_TILES(size, count) ((count) < (size) ? (count) : ((count) + (size) - 1) / (size))
#define PX_TILE_START(tile, size, count) ((count) < (size) ? (tile) : PX_MIN((tile) * (size), (count) - (size)))
#define PX_TILE_WIDTH(end, lanes) ((end) > (lanes) ? 2 : 1)
#define PX_TILE_X(left, j, wide, lanes, end)                                                     \
    ((end) % ((wide) * (lanes)) ? PX_MIN((left) + (j) * (lanes), (end) - (lanes)) : (left) + (j) * (lanes))
#define PX_TILE(i, size, j, wide) PX_EVERY(i, size) PX_EVERY(j, wide)
#define PX_TILE_IN_TURN(i, size, j, wide) PX_COUNT_TO(j, wide) PX_COUNT_TO(i, size)

/* Fills a tensor's margins. `pattern` has an element of `size` bytes, as often as that fits. */
PX_HELPER void px_fill_runs(void *data, int size, ptrdiff_t first, ptrdiff_t length, ptrdiff_t count,
                            ptrdiff_t period, uint64_t pattern)
{
    PX_COUNT_TO(run, count) {
        unsigned char *at = (unsigned char *)data + (first + run * period) * size;
        ptrdiff_t left = length * size;
        PX_UNROLLED for (; left >= 8; left -= 8, at += 8, PX_ONE_BY_ONE) __builtin_memcpy(at, &pattern, 8);
        PX_COUNT_TO(i, left) at[i] = (unsigned char)(pattern >> 8 * i);
    }
}

#if PX_VECTOR
/* Stores those of a block's elements that lie before `end`, which is a constant. */
#define v_store_up_to(to, value, x, end) px_store_up_to(to, sizeof *(to), value, x, end)
PX_INLINE void px_store_up_to(void *to, size_t size, vu8 value, ptrdiff_t x, int end)
{
    if (end % V32 && x + V32 > end) __builtin_memcpy(to, &value, (size_t)(end % V32) * size);
    else if (size == 4) v_store(vu8, to, value);
    else __builtin_memcpy(to, &value, V32 * size);
}

/* In each 32-bit lane, the sum of the products of its two halves. */
PX_INLINE vs32 v_dot_pairs_s32(vs16 a, vs16 b)
{
#if defined(__x86_64__)
    return px_add_products(a, b);
#elif defined(__wasm_simd128__)
    return px_add_products((vu16)a, (vu16)b);
#else
    const int16x8_t first = (int16x8_t)a, second = (int16x8_t)b;
    return (vs32)vpaddq_s32(vmull_s16(vget_low_s16(first), vget_low_s16(second)), vmull_high_s16(first, second));
#endif
}

PX_INLINE vu32 px_other_sign(vu32 bytes)
{
#if defined(__x86_64__)
    __asm__("" : "+" PX_REGISTER(bytes)); /* or clang would part a broadcast from its load */
#endif
    return bytes ^ 0x80808080u;
}

/* A total plus, in each 32-bit lane, the four products of its bytes. No weight is -128.
 *
 * An instruction takes either signed or unsigned values. The others are moved by 128, and a total
 * makes up for that at its start, from the sum of all the weights that it will meet. */
#if (PX_VECTOR == 64 && defined(__AVX512VNNI__)) || (PX_VECTOR == 32 && defined(__AVXVNNI__))
PX_INLINE vu32 v_add_quads_u8(vu32 total, vu32 weights, vu32 values)
{
#if PX_VECTOR == 64
    __asm__("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(values), "v"(weights));
#else
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(values), "x"(weights));
#endif
    return total;
}
#define v_add_quads_s8(total, weights, values) v_add_quads_u8(total, weights, px_other_sign(values))
#define v_start_quads_s8(start, weight_sum) ((start) - ((weight_sum) << 7))
#define v_start_quads_u8(start, weight_sum) ((void)(weight_sum), (start))
#else
PX_INLINE vu32 v_add_quads_s8(vu32 total, vu32 weights, vu32 values)
{
    const vs8 a = (vs8)weights, b = (vs8)values;
#if defined(__ARM_FEATURE_DOTPROD)
    return (vu32)vdotq_s32((int32x4_t)total, (int8x16_t)a, (int8x16_t)b);
#elif defined(__aarch64__)
    const int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    return (vu32)vpadalq_s16((int32x4_t)total, vpaddq_s16(low, vmull_high_s8((int8x16_t)a, (int8x16_t)b)));
#elif defined(__x86_64__) && PX_VECTOR < 64
    vs8 turned; /* with the values' signs on the weights, no pair of products saturates */
    vs16 pairs;
    PX_OF_TWO("psignb", turned, a, b);
    PX_OF_TWO("pmaddubsw", pairs, v_abs_s8(b), turned);
    return total + (vu32)v_dot_pairs_s32(pairs, v_splat(vs16, 1));
#else
    const vs32 even = v_dot_pairs_s32((vs16)((vu16)a << 8) >> 8, (vs16)((vu16)b << 8) >> 8);
    return total + (vu32)even + (vu32)v_dot_pairs_s32((vs16)a >> 8, (vs16)b >> 8);
#endif
}
#define v_add_quads_u8(total, weights, values) v_add_quads_s8(total, weights, px_other_sign(values))
#define v_start_quads_u8(start, weight_sum) ((start) + ((weight_sum) << 7))
#define v_start_quads_s8(start, weight_sum) ((void)(weight_sum), (start))
#endif
#endif
