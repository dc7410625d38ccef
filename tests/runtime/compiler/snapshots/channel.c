/* extract_channel, convert: s16 into the buffer dst. */
PX_ROW_FUNCTION convert_row(int16_t *restrict out, const uint8_t *restrict image_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                v_store(vu16, &out[x], v_load_channel(vu16, &image_in[3 * x], 3, 1));
                const vu16 v1 = v_load_channel(vu16, &image_in[3 * x + 3 * V16], 3, 1);
                v_store(vu16, &out[x + V16], v1);
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (int16_t)(image_in[3 * x + 1]);
    }
}

/* extract_channel, convert: s16 into the buffer dst. */
PX_ROW_FUNCTION convert2_row(int16_t *restrict out, const uint8_t *restrict image_in,
    float fixed_value, float fixed2_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        const vf32 v4 = v_splat(vf32, fixed_value);
        const vf32 v5 = v_splat(vf32, fixed2_value);
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vu8 v1 = v_load_channel(vu8, &image_in[3 * x], 3, 1);
                const vu16 v2 = v_unpack_low(u16, 8, v1);
                const vf32 v3 = __builtin_convertvector((vs32)v_unpack_low(u32, 16, v2), vf32);
                const vf32 v6 = (v3 * v4) + v5;
                const vs32 v7 = v_nearest_up_to_s32((vf32)((vs32)v6 & ((vs32)(v6 == v6))), v_splat(vf32, 32767.0f));
                const vf32 v8 = __builtin_convertvector((vs32)v_unpack_high(u32, 16, v2), vf32);
                const vf32 v9 = (v8 * v4) + v5;
                const vs32 v10 = v_nearest_up_to_s32((vf32)((vs32)v9 & ((vs32)(v9 == v9))), v_splat(vf32, 32767.0f));
                const vs16 v11 = v_pack_s16(v7, v10);
                const vu16 v12 = v_unpack_high(u16, 8, v1);
                const vf32 v13 = __builtin_convertvector((vs32)v_unpack_low(u32, 16, v12), vf32);
                const vf32 v14 = (v13 * v4) + v5;
                const vs32 v15 = v_nearest_up_to_s32((vf32)((vs32)v14 & ((vs32)(v14 == v14))), v_splat(vf32, 32767.0f));
                const vf32 v16 = __builtin_convertvector((vs32)v_unpack_high(u32, 16, v12), vf32);
                const vf32 v17 = (v16 * v4) + v5;
                const vs32 v18 = v_nearest_up_to_s32((vf32)((vs32)v17 & ((vs32)(v17 == v17))), v_splat(vf32, 32767.0f));
                const vs16 v19 = v_pack_s16(v15, v18);
                v_store(vs16, &out[x], (vs16)v_zip_segments(0, v11, v19));
                v_store(vs16, &out[x + V16], (vs16)v_zip_segments(1, v11, v19));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const int16_t t1 = (int16_t)px_round_s16_f32((float)image_in[3 * x + 1] * fixed_value + fixed2_value);
        out[x] = t1;
    }
}

/* Banded phase: extract_channel, convert. */
static int convert_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const convert_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const bool fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const float fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const float fixed3_value PX_MAY_BE_UNUSED = args->fixed3_value;
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* extract_channel, convert: s16 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            if (fixed_value) {
                convert_row((int16_t *)px_row(dst_rows, y), (uint8_t *)px_row(image_rows, y),
                    image_width_value);
            } else {
                convert2_row((int16_t *)px_row(dst_rows, y), (uint8_t *)px_row(image_rows, y),
                    fixed2_value, fixed3_value, image_width_value);
            }
        }
    }
    return 0;
}
