/* ---- The table for WebAssembly's 128-bit vectors ---- */
#include <wasm_simd128.h>

#define PX_UNARY(name, to, from, op) PX_INLINE to name(from a) { return (to)wasm_##op((v128_t)a); }
#define PX_BINARY(name, to, from, op)                                                            \
    PX_INLINE to name(from a, from b) { return (to)wasm_##op((v128_t)a, (v128_t)b); }
#define PX_WIDEN(to, from, wide, narrow)                                                         \
    PX_UNARY(v_widen_low_##to, v##to, v##from, wide##_extend_low_##narrow)                       \
    PX_UNARY(v_widen_high_##to, v##to, v##from, wide##_extend_high_##narrow)

PX_BINARY(v_min_u8, vu8, vu8, u8x16_min)
PX_BINARY(v_min_s8, vs8, vs8, i8x16_min)
PX_BINARY(v_min_u16, vu16, vu16, u16x8_min)
PX_BINARY(v_min_s16, vs16, vs16, i16x8_min)
PX_BINARY(v_min_u32, vu32, vu32, u32x4_min)
PX_BINARY(v_min_s32, vs32, vs32, i32x4_min)
PX_BINARY(v_min_f32, vf32, vf32, f32x4_pmin)
PX_BINARY(v_min_f64, vf64, vf64, f64x2_pmin)
PX_BINARY(v_max_u8, vu8, vu8, u8x16_max)
PX_BINARY(v_max_s8, vs8, vs8, i8x16_max)
PX_BINARY(v_max_u16, vu16, vu16, u16x8_max)
PX_BINARY(v_max_s16, vs16, vs16, i16x8_max)
PX_BINARY(v_max_u32, vu32, vu32, u32x4_max)
PX_BINARY(v_max_s32, vs32, vs32, i32x4_max)
PX_BINARY(v_max_f32, vf32, vf32, f32x4_pmax)
PX_BINARY(v_max_f64, vf64, vf64, f64x2_pmax)
PX_UNARY(v_abs_s8, vs8, vs8, i8x16_abs)
PX_UNARY(v_abs_s16, vs16, vs16, i16x8_abs)
PX_UNARY(v_abs_s32, vs32, vs32, i32x4_abs)
PX_BINARY(v_add_saturating_u8, vu8, vu8, u8x16_add_sat)
PX_BINARY(v_add_saturating_s8, vs8, vs8, i8x16_add_sat)
PX_BINARY(v_add_saturating_u16, vu16, vu16, u16x8_add_sat)
PX_BINARY(v_add_saturating_s16, vs16, vs16, i16x8_add_sat)
PX_BINARY(v_sub_saturating_u8, vu8, vu8, u8x16_sub_sat)
PX_BINARY(v_sub_saturating_s8, vs8, vs8, i8x16_sub_sat)
PX_BINARY(v_sub_saturating_u16, vu16, vu16, u16x8_sub_sat)
PX_BINARY(v_sub_saturating_s16, vs16, vs16, i16x8_sub_sat)
PX_BINARY(v_average_u8, vu8, vu8, u8x16_avgr)
PX_BINARY(v_average_u16, vu16, vu16, u16x8_avgr)
PX_BINARY(v_pack_u8, vu8, vs16, u8x16_narrow_i16x8)
PX_BINARY(v_pack_s8, vs8, vs16, i8x16_narrow_i16x8)
PX_BINARY(v_pack_u16, vu16, vs32, u16x8_narrow_i32x4)
PX_BINARY(v_pack_s16, vs16, vs32, i16x8_narrow_i32x4)
PX_UNARY(v_sqrt_f32, vf32, vf32, f32x4_sqrt)
PX_UNARY(v_sqrt_f64, vf64, vf64, f64x2_sqrt)
PX_UNARY(v_rint_f32, vf32, vf32, f32x4_nearest)
PX_UNARY(v_rint_f64, vf64, vf64, f64x2_nearest)
PX_UNARY(v_floor_f32, vf32, vf32, f32x4_floor)
PX_UNARY(v_floor_f64, vf64, vf64, f64x2_floor)
PX_UNARY(px_truncate, vs32, vf32, i32x4_trunc_sat_f32x4)
#define v_nearest_s32(a) px_truncate(v_rint_f32(a))
PX_WIDEN(u16, u8, u16x8, u8x16)
PX_WIDEN(s16, s8, i16x8, i8x16)
PX_WIDEN(u32, u16, u32x4, u16x8)
PX_WIDEN(s32, s16, i32x4, i16x8)
PX_WIDEN(u64, u32, u64x2, u32x4)
PX_WIDEN(s64, s32, i64x2, i32x4)
PX_INLINE vf64 v_widen_low_f64(vf32 a) { return (vf64){a[0], a[1]}; }
PX_INLINE vf64 v_widen_high_f64(vf32 a) { return (vf64){a[2], a[3]}; }
PX_INLINE vf32 v_narrow_f32(vf64 a, vf64 b)
{
    return (vf32){(float)a[0], (float)a[1], (float)b[0], (float)b[1]};
}

#define PX_ODD(i, unused) (2 * i + 1)
#define PX_MUL_HIGH(kind, wide, narrow)                                                          \
    PX_INLINE v##kind v_mul_high_##kind(v##kind a, v##kind b)                                    \
    {                                                                                            \
        const v128_t low = wasm_##wide##_extmul_low_##narrow((v128_t)a, (v128_t)b);              \
        const v128_t high = wasm_##wide##_extmul_high_##narrow((v128_t)a, (v128_t)b);            \
        return (v##kind)PX_REORDER(16, low, high, PX_ODD, 0);                                    \
    }
PX_MUL_HIGH(u16, u32x4, u16x8)
PX_MUL_HIGH(s16, i32x4, i16x8)
PX_BINARY(px_add_products, vs32, vu16, i32x4_dot_i16x8)
#define v_dot_low_s32(a, b, c, d) px_add_products(v_zip(16, 0, a, c), v_zip(16, 0, b, d))
#define v_dot_high_s32(a, b, c, d) px_add_products(v_zip(16, 1, a, c), v_zip(16, 1, b, d))

PX_INLINE vu8 px_select(vu8 mask, vu8 a, vu8 b) { return (mask & a) | (~mask & b); }
PX_INLINE uint64_t px_mask_bits(vu8 mask) { return wasm_i8x16_bitmask((v128_t)mask); }

PX_BINARY(px_pick, vu8, vu8, i8x16_swizzle)
#define px_shuffle_segments px_pick
PX_INLINE vu8 v_look_up_8(const uint8_t *table, int size, vu8 places)
{
    vu8 found = {0};
    PX_EVERY(n, size / 16) found |= px_pick(v_load(vu8, table + 16 * n), places - (uint8_t)(16 * n));
    return found;
}
