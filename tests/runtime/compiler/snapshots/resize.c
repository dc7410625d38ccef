/* resize: s32 x 3 into the buffer resize. */
PX_ROW_FUNCTION resize_row(int32_t *restrict out, double fixed_value,
    int32_t fixed2_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V32) {
        const vf64 v3 = v_splat(vf64, fixed_value);
        const vu32 v13 = v_splat(vu32, fixed2_value);
        V_RUNS(x, count, abreast * V32) {
            V_KEPT(vf64, kept1);
            V_KEPT(vf64, kept2);
            V_IN_RUN(i, x, V32) {
                const vf32 v1 = __builtin_convertvector((vs32)(v_ramp(32) + v_splat(vu32, x)), vf32);
                const vf32 v2 = v1 + 0.5f;
                const vf64 v4 = v_floor_f64((v_widen_low_f64(v2) * v3) - 0.5);
                const vf64 v5 = v_floor_f64((v_widen_high_f64(v2) * v3) - 0.5);
                kept1[i] = v4;
                kept2[i] = v5;
            }
            V_IN_RUN(i, x, V32) {
                const vs64 v6 = (vs64)kept1[i] & ((vs64)(kept1[i] == kept1[i]));
                const vf64 v7 = v_max_f64((vf64)v6, v_splat(vf64, (-2147483648.0)));
                const vf64 v8 = v_min_f64(v7, v_splat(vf64, 2147483647.0)) + 6755399441055744.0;
                const vs64 v9 = (vs64)kept2[i] & ((vs64)(kept2[i] == kept2[i]));
                const vf64 v10 = v_max_f64((vf64)v9, v_splat(vf64, (-2147483648.0)));
                const vf64 v11 = v_min_f64(v10, v_splat(vf64, 2147483647.0)) + 6755399441055744.0;
                const vs32 v12 = v_max_s32((vs32)v_low_halves(v8, v11), v_splat(vs32, 0));
                const vu32 v14 = v_min_u32((vu32)v12, v13) * 3;
                const vu32 v15 = v14 + 1;
                const vu32 v16 = v14 + 2;
                v_store_channels(&out[3 * x], v14, v15, v16);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const int32_t t1 = px_round_s32_f64(px_floor_f64((double)((float)x + 0.5f) * fixed_value - 0.5));
        const int32_t t2 = PX_MAX(t1, 0);
        const int32_t t3 = PX_MIN(t2, fixed2_value) * 3;
        out[3 * x] = t3;
        out[3 * x + 1] = (int32_t)(t3 + 1);
        out[3 * x + 2] = (int32_t)(t3 + 2);
    }
}

/* resize: u16 x 3 into the buffer resize. */
PX_ROW_FUNCTION resize2_row(uint16_t *restrict out, double fixed_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V16) {
        const vf64 v3 = v_splat(vf64, fixed_value);
        V_RUNS(x, count, abreast * V16) {
            V_KEPT(vf64, kept1);
            V_KEPT(vf64, kept2);
            V_KEPT(vf64, kept3);
            V_KEPT(vf64, kept4);
            V_KEPT(vf64, kept5);
            V_KEPT(vf64, kept6);
            V_KEPT(vf64, kept7);
            V_KEPT(vf64, kept8);
            V_IN_RUN(i, x, V16) {
                const vf32 v1 = __builtin_convertvector((vs32)(v_ramp(32) + v_splat(vu32, x)), vf32);
                const vf32 v2 = v1 + 0.5f;
                const vf64 v4 = (v_widen_low_f64(v2) * v3) - 0.5;
                const vf64 v5 = (v_widen_high_f64(v2) * v3) - 0.5;
                const vs32 v6 = (vs32)(v_ramp(32) + v_splat(vu32, x + 1 * V32));
                const vf32 v7 = __builtin_convertvector(v6, vf32) + 0.5f;
                const vf64 v8 = (v_widen_low_f64(v7) * v3) - 0.5;
                const vf64 v9 = (v_widen_high_f64(v7) * v3) - 0.5;
                kept1[i] = v4;
                kept2[i] = v_floor_f64(v4);
                kept3[i] = v5;
                kept4[i] = v_floor_f64(v5);
                kept5[i] = v8;
                kept6[i] = v_floor_f64(v8);
                kept7[i] = v9;
                kept8[i] = v_floor_f64(v9);
            }
            V_IN_RUN(i, x, V16) {
                const vf32 v10 = v_narrow_f32(kept1[i] - kept2[i], kept3[i] - kept4[i]);
                const vs32 v11 = v_nearest_up_to_s32((v_splat(vf32, 1.0f) - v10) * 65535.0f, v_splat(vf32, 65535.0f));
                const vf32 v12 = v_narrow_f32(kept5[i] - kept6[i], kept7[i] - kept8[i]);
                const vs32 v13 = v_nearest_up_to_s32((v_splat(vf32, 1.0f) - v12) * 65535.0f, v_splat(vf32, 65535.0f));
                const vu16 v14 = v_pack_u16(v11, v13);
                const vu16 v15 = (vu16)v_in_order(v14);
                v_store_thrice(&out[3 * x], v15);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const double t1 = (double)((float)x + 0.5f) * fixed_value - 0.5;
        const uint16_t t2 = (uint16_t)px_round_u16_f32((1.0f - (float)(t1 - px_floor_f64(t1))) * 65535.0f);
        out[3 * x] = t2;
        out[3 * x + 1] = t2;
        out[3 * x + 2] = t2;
    }
}

/* resize: s32 x 3 into the buffer resize. */
PX_ROW_FUNCTION resize3_row(int32_t *restrict out, double fixed_value,
    int32_t fixed2_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V32) {
        const vf64 v3 = v_splat(vf64, fixed_value);
        const vu32 v15 = v_splat(vu32, fixed2_value);
        V_RUNS(x, count, abreast * V32) {
            V_KEPT(vf64, kept1);
            V_KEPT(vf64, kept2);
            V_KEPT(vs32, kept3);
            V_KEPT(vs64, kept4);
            V_IN_RUN(i, x, V32) {
                const vf32 v1 = __builtin_convertvector((vs32)(v_ramp(32) + v_splat(vu32, x)), vf32);
                const vf32 v2 = v1 + 0.5f;
                kept1[i] = v_widen_low_f64(v2) * v3;
                kept2[i] = v_widen_high_f64(v2) * v3;
            }
            V_IN_RUN(i, x, V32) {
                const vf64 v4 = v_floor_f64(kept1[i] - 0.5);
                const vf64 v5 = v_max_f64((vf64)((vs64)v4 & ((vs64)(v4 == v4))), v_splat(vf64, (-2147483648.0)));
                const vf64 v6 = v_min_f64(v5, v_splat(vf64, 2147483647.0)) + 6755399441055744.0;
                const vf64 v7 = v_floor_f64(kept2[i] - 0.5);
                const vf64 v8 = v_max_f64((vf64)((vs64)v7 & ((vs64)(v7 == v7))), v_splat(vf64, (-2147483648.0)));
                const vf64 v9 = v_min_f64(v8, v_splat(vf64, 2147483647.0)) + 6755399441055744.0;
                const vs32 v10 = (vs32)v_low_halves(v6, v9);
                kept3[i] = v10;
                kept4[i] = v_widen_high_s64(v10);
            }
            V_IN_RUN(i, x, V32) {
                const vs64 v11 = v_widen_low_s64(kept3[i]) + 1;
                const vs64 v12 = v_select(vs64, (vs64)(v11 < 0), v_splat(vs64, 0), v11);
                const vs64 v13 = kept4[i] + 1;
                const vs64 v14 = v_select(vs64, (vs64)(v13 < 0), v_splat(vs64, 0), v13);
                const vu32 v16 = v_min_u32(v_low_halves(v12, v14), v15) * 3;
                const vu32 v17 = v16 + 1;
                const vu32 v18 = v16 + 2;
                v_store_channels(&out[3 * x], v16, v17, v18);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const int32_t t1 = px_round_s32_f64(px_floor_f64((double)((float)x + 0.5f) * fixed_value - 0.5));
        const int64_t t2 = (int64_t)t1 + 1;
        const uint32_t t3 = (uint32_t)PX_MAX(t2, 0);
        const int32_t t4 = (int32_t)PX_MIN(t3, (uint32_t)fixed2_value) * 3;
        out[3 * x] = t4;
        out[3 * x + 1] = (int32_t)(t4 + 1);
        out[3 * x + 2] = (int32_t)(t4 + 2);
    }
}

/* resize: u16 x 3 into the buffer resize. */
PX_ROW_FUNCTION resize4_row(uint16_t *restrict out, double fixed_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V16) {
        const vf64 v3 = v_splat(vf64, fixed_value);
        V_BLOCKS(x, count, abreast * V16) {
            V_ABREAST(x, V16) {
                const vf32 v1 = __builtin_convertvector((vs32)(v_ramp(32) + v_splat(vu32, x)), vf32);
                const vf32 v2 = v1 + 0.5f;
                const vf64 v4 = (v_widen_low_f64(v2) * v3) - 0.5;
                const vf64 v5 = (v_widen_high_f64(v2) * v3) - 0.5;
                const vf32 v6 = v_narrow_f32(v4 - v_floor_f64(v4), v5 - v_floor_f64(v5));
                const vs32 v7 = v_nearest_up_to_s32(v6 * 65535.0f, v_splat(vf32, 65535.0f));
                const vs32 v8 = (vs32)(v_ramp(32) + v_splat(vu32, x + 1 * V32));
                const vf32 v9 = __builtin_convertvector(v8, vf32) + 0.5f;
                const vf64 v10 = (v_widen_low_f64(v9) * v3) - 0.5;
                const vf64 v11 = (v_widen_high_f64(v9) * v3) - 0.5;
                const vf32 v12 = v_narrow_f32(v10 - v_floor_f64(v10), v11 - v_floor_f64(v11));
                const vs32 v13 = v_nearest_up_to_s32(v12 * 65535.0f, v_splat(vf32, 65535.0f));
                const vu16 v14 = v_pack_u16(v7, v13);
                const vu16 v15 = (vu16)v_in_order(v14);
                v_store_thrice(&out[3 * x], v15);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const double t1 = (double)((float)x + 0.5f) * fixed_value - 0.5;
        const uint16_t t2 = (uint16_t)px_round_u16_f32((float)(t1 - px_floor_f64(t1)) * 65535.0f);
        out[3 * x] = t2;
        out[3 * x + 1] = t2;
        out[3 * x + 2] = t2;
    }
}

/* Serial phase: resize. */
static int resize_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const resize_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows resize_rows = args->resize_rows;
    const px_rows resize2_rows = args->resize2_rows;
    const px_rows resize3_rows = args->resize3_rows;
    const px_rows resize4_rows = args->resize4_rows;
    const int32_t resize_width_value PX_MAY_BE_UNUSED = args->resize_width_value;
    const double fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const px_span steps = px_share(1, 1, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* resize: s32 x 3 into the buffer resize. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            resize_row((int32_t *)px_row(resize_rows, y), fixed_value, fixed2_value,
                resize_width_value);
        }
        /* resize: u16 x 3 into the buffer resize. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            resize2_row((uint16_t *)px_row(resize2_rows, y), fixed_value, resize_width_value);
        }
        /* resize: s32 x 3 into the buffer resize. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            resize3_row((int32_t *)px_row(resize3_rows, y), fixed_value, fixed2_value,
                resize_width_value);
        }
        /* resize: u16 x 3 into the buffer resize. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            resize4_row((uint16_t *)px_row(resize4_rows, y), fixed_value, resize_width_value);
        }
    }
    return 0;
}

/* resize: u8 x 3 into the buffer dst. */
PX_ROW_FUNCTION resize5_row(uint8_t *restrict out, const uint16_t *restrict resize_in,
    const uint8_t *restrict image_in, const int32_t *restrict resize2_in,
    const uint16_t *restrict resize3_in, const int32_t *restrict resize4_in,
    uint16_t fixed_value, const uint8_t *restrict image2_in, uint16_t fixed2_value,
    const uint8_t *restrict image_windows_in PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V8 && v_windows_usable(image_windows_in)) {
        const vu16 v6 = v_splat(vu16, fixed_value);
        const vu16 v10 = v_splat(vu16, fixed2_value);
        V_BLOCKS(x, count, V8) {
            const vu16 v1 = v_load(vu16, &resize_in[x]);
            const vu8 v2 = v_window(vu8, image_in, image_windows_in, x, V8, 0, 2);
            const vu16 v3 = (vu16)v2;
            const vu16 v4 = v_load(vu16, &resize3_in[x]);
            const vu16 v5 = v_mul_high_u16(v1, (v3 & 255) * 256) + v_mul_high_u16(v4, (v3 >> 8) * 256);
            const vu8 v7 = v_window(vu8, image2_in, image_windows_in, x, V8, 0, 2);
            const vu16 v8 = (vu16)v7;
            const vu16 v9 = v_mul_high_u16(v1, (v8 & 255) * 256) + v_mul_high_u16(v4, (v8 >> 8) * 256);
            const vu16 v11 = v_mul_high_u16(v5, v6) + v_mul_high_u16(v9, v10);
            const vu16 v12 = v_load(vu16, &resize_in[x + V16]);
            const vu8 v13 = v_window(vu8, image_in, image_windows_in, x, V8, 1, 2);
            const vu16 v14 = (vu16)v13;
            const vu16 v15 = v_load(vu16, &resize3_in[x + V16]);
            const vu16 v16 = v_mul_high_u16(v12, (v14 & 255) * 256) + v_mul_high_u16(v15, (v14 >> 8) * 256);
            const vu8 v17 = v_window(vu8, image2_in, image_windows_in, x, V8, 1, 2);
            const vu16 v18 = (vu16)v17;
            const vu16 v19 = v_mul_high_u16(v12, (v18 & 255) * 256) + v_mul_high_u16(v15, (v18 >> 8) * 256);
            const vu16 v20 = v_mul_high_u16(v16, v6) + v_mul_high_u16(v19, v10);
            const vu8 v21 = v_pack_exact(u8, (vs16)((v11 + 134) >> 8), (vs16)((v20 + 134) >> 8));
            v_store(vu8, &out[x], (vu8)v_in_order(v21));
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = resize_in[x];
        const int32_t t2 = resize2_in[x];
        const uint16_t t3 = resize3_in[x];
        const int32_t t4 = resize4_in[x];
        const int32_t t5 = (int32_t)(((uint32_t)t1 * (uint32_t)(image_in[t2] * 256)) >> 16) + (int32_t)(((uint32_t)t3 * (uint32_t)(image_in[t4] * 256)) >> 16);
        const int32_t t6 = (int32_t)(((uint32_t)t1 * (uint32_t)(image2_in[t2] * 256)) >> 16) + (int32_t)(((uint32_t)t3 * (uint32_t)(image2_in[t4] * 256)) >> 16);
        const int32_t t7 = (int32_t)(((uint32_t)(t5 & 65535) * (uint32_t)fixed_value) >> 16) + (int32_t)(((uint32_t)(t6 & 65535) * (uint32_t)fixed2_value) >> 16);
        out[x] = (uint8_t)(((t7 + 134) & 65535) >> 8);
    }
}

/* Banded phase: resize. */
static int resize2_phase(const void *arguments, void *scratch, int band, int bands)
{
    const resize2_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows resize_rows = args->resize_rows;
    const px_rows image_rows = args->image_rows;
    const px_rows resize2_rows = args->resize2_rows;
    const px_rows resize3_rows = args->resize3_rows;
    const px_rows resize4_rows = args->resize4_rows;
    const int32_t dst_height_value PX_MAY_BE_UNUSED = args->dst_height_value;
    const int32_t resize_count_value PX_MAY_BE_UNUSED = args->resize_count_value;
    const double fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const int32_t image_windows_stride_value PX_MAY_BE_UNUSED = args->image_windows_stride_value;
    unsigned char *spare = scratch;
    const px_rows image_windows_ring = px_ring(&spare, image_windows_stride_value, 1, 0);
    uint16_t *const t1 = (uint16_t *)px_row(resize_rows, 0);
    int32_t *const t2 = (int32_t *)px_row(resize2_rows, 0);
    uint16_t *const t3 = (uint16_t *)px_row(resize3_rows, 0);
    int32_t *const t4 = (int32_t *)px_row(resize4_rows, 0);
    V_PLAN_WINDOWS((uint8_t *)px_row(image_windows_ring, 0), t2, t4, 2, resize_count_value,
        V8, 1, 1, fixed2_value);
    const px_span steps = px_share(dst_height_value, dst_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* resize: u8 x 3 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            const float t5 = (float)y + 0.5f;
            const double t6 = (double)t5 * fixed_value - 0.5;
            const double t7 = px_floor_f64(t6);
            const int32_t t8 = px_round_s32_f64(t7);
            const int32_t t9 = PX_MAX(t8, 0);
            const double t10 = t6 - t7;
            const float t11 = (float)t10;
            const float t12 = (1.0f - t11) * 65535.0f;
            const int64_t t13 = (int64_t)t8 + 1;
            const uint32_t t14 = (uint32_t)PX_MAX(t13, 0);
            uint8_t *const t15 = (uint8_t *)px_row(image_rows, PX_MIN(t14, (uint32_t)image_last_row_value));
            const float t16 = t11 * 65535.0f;
            resize5_row((uint8_t *)px_row(dst_rows, y), t1,
                (uint8_t *)px_row(image_rows, PX_MIN(t9, image_last_row_value)), t2, t3, t4,
                px_round_u16_f32(t12), t15, px_round_u16_f32(t16),
                (uint8_t *)px_row(image_windows_ring, 0), resize_count_value);
        }
    }
    return 0;
}
