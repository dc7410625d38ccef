/* ---- The table for NEON on 64-bit ARM ---- */
#include <arm_neon.h>

#define PX_UNARY(name, to, from, native, op)                                                     \
    PX_INLINE to name(from a) { return (to)op((native)a); }
#define PX_BINARY(name, type, native, op)                                                        \
    PX_INLINE type name(type a, type b) { return (type)op((native)a, (native)b); }
#define PX_PACK(name, to, from, native, op, kind)                                                \
    PX_INLINE to name(from a, from b) { return (to)op##_high_##kind(op##_##kind((native)a), (native)b); }
#define PX_WIDEN(to, from, native, low, high)                                                    \
    PX_INLINE v##to v_widen_low_##to(v##from a) { return (v##to)low(vget_low_##from((native)a)); } \
    PX_UNARY(v_widen_high_##to, v##to, v##from, native, high)

PX_INLINE vu8 px_select(vu8 mask, vu8 a, vu8 b)
{
    return (vu8)vbslq_u8((uint8x16_t)mask, (uint8x16_t)a, (uint8x16_t)b);
}
/* The instructions for floats treat NaN and the sign of zero in their own way. */
#define PX_EXTREMES(kind)                                                                        \
    PX_INLINE v##kind v_min_##kind(v##kind a, v##kind b) { return v_select(v##kind, b < a, b, a); } \
    PX_INLINE v##kind v_max_##kind(v##kind a, v##kind b) { return v_select(v##kind, b > a, b, a); }
PX_EXTREMES(f32)
PX_EXTREMES(f64)
PX_BINARY(v_min_u8, vu8, uint8x16_t, vminq_u8)
PX_BINARY(v_min_s8, vs8, int8x16_t, vminq_s8)
PX_BINARY(v_min_u16, vu16, uint16x8_t, vminq_u16)
PX_BINARY(v_min_s16, vs16, int16x8_t, vminq_s16)
PX_BINARY(v_min_u32, vu32, uint32x4_t, vminq_u32)
PX_BINARY(v_min_s32, vs32, int32x4_t, vminq_s32)
PX_BINARY(v_max_u8, vu8, uint8x16_t, vmaxq_u8)
PX_BINARY(v_max_s8, vs8, int8x16_t, vmaxq_s8)
PX_BINARY(v_max_u16, vu16, uint16x8_t, vmaxq_u16)
PX_BINARY(v_max_s16, vs16, int16x8_t, vmaxq_s16)
PX_BINARY(v_max_u32, vu32, uint32x4_t, vmaxq_u32)
PX_BINARY(v_max_s32, vs32, int32x4_t, vmaxq_s32)
PX_UNARY(v_abs_s8, vs8, vs8, int8x16_t, vabsq_s8)
PX_UNARY(v_abs_s16, vs16, vs16, int16x8_t, vabsq_s16)
PX_UNARY(v_abs_s32, vs32, vs32, int32x4_t, vabsq_s32)
PX_BINARY(v_add_saturating_u8, vu8, uint8x16_t, vqaddq_u8)
PX_BINARY(v_add_saturating_s8, vs8, int8x16_t, vqaddq_s8)
PX_BINARY(v_add_saturating_u16, vu16, uint16x8_t, vqaddq_u16)
PX_BINARY(v_add_saturating_s16, vs16, int16x8_t, vqaddq_s16)
PX_BINARY(v_sub_saturating_u8, vu8, uint8x16_t, vqsubq_u8)
PX_BINARY(v_sub_saturating_s8, vs8, int8x16_t, vqsubq_s8)
PX_BINARY(v_sub_saturating_u16, vu16, uint16x8_t, vqsubq_u16)
PX_BINARY(v_sub_saturating_s16, vs16, int16x8_t, vqsubq_s16)
PX_BINARY(v_average_u8, vu8, uint8x16_t, vrhaddq_u8)
PX_BINARY(v_average_u16, vu16, uint16x8_t, vrhaddq_u16)
PX_PACK(v_pack_u8, vu8, vs16, int16x8_t, vqmovun, s16)
PX_PACK(v_pack_s8, vs8, vs16, int16x8_t, vqmovn, s16)
PX_PACK(v_pack_u16, vu16, vs32, int32x4_t, vqmovun, s32)
PX_PACK(v_pack_s16, vs16, vs32, int32x4_t, vqmovn, s32)
/* With nothing to saturate, a compiler can join these to the shifts before them. */
PX_PACK(px_narrow_u8, vu8, vs16, int16x8_t, vmovn, s16)
PX_PACK(px_narrow_s8, vs8, vs16, int16x8_t, vmovn, s16)
PX_PACK(px_narrow_u16, vu16, vs32, int32x4_t, vmovn, s32)
PX_PACK(px_narrow_s16, vs16, vs32, int32x4_t, vmovn, s32)
#define v_pack_exact(to, a, b) px_narrow_##to(a, b)
PX_UNARY(v_sqrt_f32, vf32, vf32, float32x4_t, vsqrtq_f32)
PX_UNARY(v_sqrt_f64, vf64, vf64, float64x2_t, vsqrtq_f64)
PX_UNARY(v_rint_f32, vf32, vf32, float32x4_t, vrndnq_f32)
PX_UNARY(v_rint_f64, vf64, vf64, float64x2_t, vrndnq_f64)
PX_UNARY(v_floor_f32, vf32, vf32, float32x4_t, vrndmq_f32)
PX_UNARY(v_floor_f64, vf64, vf64, float64x2_t, vrndmq_f64)
PX_UNARY(v_nearest_s32, vs32, vf32, float32x4_t, vcvtnq_s32_f32)
#define v_nearest_up_to_s32(a, b) ((void)(b), v_nearest_s32(a)) /* it saturates by itself */
PX_WIDEN(u16, u8, uint8x16_t, vmovl_u8, vmovl_high_u8)
PX_WIDEN(s16, s8, int8x16_t, vmovl_s8, vmovl_high_s8)
PX_WIDEN(u32, u16, uint16x8_t, vmovl_u16, vmovl_high_u16)
PX_WIDEN(s32, s16, int16x8_t, vmovl_s16, vmovl_high_s16)
PX_WIDEN(u64, u32, uint32x4_t, vmovl_u32, vmovl_high_u32)
PX_WIDEN(s64, s32, int32x4_t, vmovl_s32, vmovl_high_s32)
PX_WIDEN(f64, f32, float32x4_t, vcvt_f64_f32, vcvt_high_f64_f32)
PX_INLINE vf32 v_narrow_f32(vf64 a, vf64 b)
{
    return (vf32)vcvt_high_f32_f64(vcvt_f32_f64((float64x2_t)a), (float64x2_t)b);
}

#define PX_MUL_HIGH(kind, native)                                                                \
    PX_INLINE v##kind v_mul_high_##kind(v##kind a, v##kind b)                                    \
    {                                                                                            \
        const native low = (native)vmull_##kind(vget_low_##kind((native)a), vget_low_##kind((native)b)); \
        return (v##kind)vuzp2q_##kind(low, (native)vmull_high_##kind((native)a, (native)b));     \
    }
PX_MUL_HIGH(u16, uint16x8_t)
PX_MUL_HIGH(s16, int16x8_t)
#define PX_LOW(a) vget_low_s16((int16x8_t)a)
PX_INLINE vs32 v_dot_low_s32(vs16 a, vs16 b, vs16 c, vs16 d)
{
    return (vs32)vmlal_s16(vmull_s16(PX_LOW(a), PX_LOW(b)), PX_LOW(c), PX_LOW(d));
}
PX_INLINE vs32 v_dot_high_s32(vs16 a, vs16 b, vs16 c, vs16 d)
{
    const int32x4_t first = vmull_high_s16((int16x8_t)a, (int16x8_t)b);
    return (vs32)vmlal_high_s16(first, (int16x8_t)c, (int16x8_t)d);
}

PX_INLINE uint64_t px_mask_bits(vu8 mask)
{
    const uint8x16_t bits = (uint8x16_t)(mask & (v_splat(vu8, 1) << v_ramp(8) % 8));
    return vaddv_u8(vget_low_u8(bits)) | (uint64_t)vaddv_u8(vget_high_u8(bits)) << 8;
}

#define v_all(mask) (((vs64)vpminq_u8((uint8x16_t)(mask), (uint8x16_t)(mask)))[0] == -1)

PX_BINARY(px_pick, vu8, uint8x16_t, vqtbl1q_u8)
#define px_shuffle_segments px_pick
PX_INLINE uint8x16x4_t px_page(const uint8_t *table)
{
    return (uint8x16x4_t){{vld1q_u8(table), vld1q_u8(table + 16), vld1q_u8(table + 32), vld1q_u8(table + 48)}};
}
PX_INLINE vu8 v_look_up_8(const uint8_t *table, int size, vu8 places)
{
    uint8x16_t found = vqtbl4q_u8(px_page(table), (uint8x16_t)places);
    PX_EVERY(page, (size - 1) / 64) {
        places -= 64;
        found = vqtbx4q_u8(found, px_page(table + 64 * page + 64), (uint8x16_t)places);
    }
    return (vu8)found;
}

/* Loads and stores take up to four channels apart, and put them together. */
#define PX_CHANNELS
#define PX_CHANNEL_OF(n, bits) (vu8)vld##n##q_u##bits(first).val[channel]
#define PX_HALF_CHANNEL_OF(n, bits) (vu8)vmovl_u##bits(vld##n##_u##bits(first).val[channel])
#define PX_BY_STEP(load, bits) (step == 2 ? load(2, bits) : step == 3 ? load(3, bits) : load(4, bits))
PX_INLINE vu8 px_load_channel(const void *first, int size, int step, int channel, int lane)
{
    if (lane > size) return size == 1 ? PX_BY_STEP(PX_HALF_CHANNEL_OF, 8) : PX_BY_STEP(PX_HALF_CHANNEL_OF, 16);
    if (size == 1) return PX_BY_STEP(PX_CHANNEL_OF, 8);
    return size == 2 ? PX_BY_STEP(PX_CHANNEL_OF, 16) : PX_BY_STEP(PX_CHANNEL_OF, 32);
}
#define PX_THREE(store, kind, as) store(first, ((kind##x3_t){{as(kind##_t, a), as(kind##_t, b), as(kind##_t, c)}}))
#define PX_AS_IS(kind, value) (kind)(value)
#define PX_AS_BYTES(kind, value) vmovn_u16((uint16x8_t)(value))
#define PX_AS_WORDS(kind, value) vmovn_u32((uint32x4_t)(value))
PX_INLINE void px_store_channels(void *first, int size, int lane, vu8 a, vu8 b, vu8 c)
{
    if (lane > size && size == 1) PX_THREE(vst3_u8, uint8x8, PX_AS_BYTES);
    else if (lane > size) PX_THREE(vst3_u16, uint16x4, PX_AS_WORDS);
    else if (size == 1) PX_THREE(vst3q_u8, uint8x16, PX_AS_IS);
    else if (size == 2) PX_THREE(vst3q_u16, uint16x8, PX_AS_IS);
    else PX_THREE(vst3q_u32, uint32x4, PX_AS_IS);
}
