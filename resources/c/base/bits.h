/* ---- Masks as bits: 32 pixels a word, the first one lowest, on a little-endian target ---- */

/* Eight at a time: a product moves each byte's bit to its place. */
typedef uint64_t px_bytes __attribute__((aligned(1), may_alias));
#define PX_EACH_BYTE UINT64_C(0x0101010101010101)
PX_INLINE uint64_t px_nonzero(uint64_t bytes)
{
    return (((bytes & 127 * PX_EACH_BYTE) + 127 * PX_EACH_BYTE) | bytes) >> 7 & PX_EACH_BYTE;
}
PX_INLINE uint32_t px_pack_8(const uint8_t *bytes)
{
    return (uint32_t)(px_nonzero(*(const px_bytes *)bytes) * 0x0102040810204080 >> 56);
}
PX_INLINE void px_unpack_8(uint8_t *bytes, uint64_t bits)
{
    *(px_bytes *)bytes = px_nonzero((bits & 255) * PX_EACH_BYTE & 0x8040201008040201) * 255;
}

/* The same for PX_BITS pixels. */
#if PX_VECTOR
#define PX_BITS PX_VECTOR
PX_INLINE uint64_t px_pack(const uint8_t *bytes) { return px_mask_bits((vu8)(v_load(vu8, bytes) != 0)); }
PX_INLINE void px_unpack(uint8_t *bytes, uint64_t bits)
{
    const vu8 own_bit = (vu8)v_splat(vu64, 0x8040201008040201);
    const vu8 spread = px_shuffle_segments((vu8)v_splat(vu64, bits), v_ramp(8) / 8);
    v_store(vu8, bytes, (vu8)((spread & own_bit) == own_bit));
}
#else
#define PX_BITS 8
#define px_pack px_pack_8
#define px_unpack px_unpack_8
#endif

PX_INLINE void px_pack_row(uint32_t *restrict words, const uint8_t *restrict in, ptrdiff_t width)
{
    uint8_t *const out = (uint8_t *)words;
    ptrdiff_t x = 0;
    words[(width - 1) / 32] = 0;
    PX_UNROLLED for (; x + PX_BITS <= width; x += PX_BITS) {
        const uint64_t bits = px_pack(in + x);
        __builtin_memcpy(out + (x >> 3), &bits, PX_BITS / 8);
    }
    PX_SCALAR for (; x + 8 <= width; x += 8) out[x >> 3] = (uint8_t)px_pack_8(in + x);
    PX_SCALAR for (; x < width; x++) out[x >> 3] |= (uint8_t)((in[x] != 0) << (x & 7));
}
PX_INLINE void px_unpack_row(uint8_t *restrict out, const uint32_t *restrict words, ptrdiff_t width)
{
    const uint8_t *const in = (const uint8_t *)words;
    ptrdiff_t x = 0;
    PX_UNROLLED for (; x + PX_BITS <= width; x += PX_BITS) {
        uint64_t bits = 0;
        __builtin_memcpy(&bits, in + (x >> 3), PX_BITS / 8);
        px_unpack(out + x, bits);
    }
    PX_SCALAR for (; x + 8 <= width; x += 8) px_unpack_8(out + x, in[x >> 3]);
    PX_SCALAR for (; x < width; x++) out[x] = in[x >> 3] >> (x & 7) & 1 ? 255 : 0;
}
