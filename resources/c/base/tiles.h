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
#else
#define PX_IN_VECTORS(count) 0
#endif

/* The last tile overlaps the one before. Where not even one fits, each has a single place. */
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
#endif
