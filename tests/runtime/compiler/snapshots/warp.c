/* warp_affine: f32 into the buffer warp_affine. */
PX_ROW_FUNCTION warp_affine_row(float *restrict out, double fixed_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V32) {
        const vf64 v2 = v_splat(vf64, fixed_value);
        V_BLOCKS(x, count, V32) {
            const vu64 v1 = (v_ramp(64) + v_splat(vu64, x)) + UINT64_C(0x4338000000000000);
            const vu64 v3 = (v_ramp(64) + v_splat(vu64, x + 1 * V64)) + UINT64_C(0x4338000000000000);
            const vf32 v4 = v_narrow_f32(((vf64)v1 - 6755399441055744.0) * v2, ((vf64)v3 - 6755399441055744.0) * v2);
            v_store(vf32, &out[x], v4);
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (float)((double)x * fixed_value);
    }
}

/* Serial phase: warp_affine. */
static int warp_affine_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const warp_affine_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows warp_affine_rows = args->warp_affine_rows;
    const px_rows warp_affine2_rows = args->warp_affine2_rows;
    const int32_t warp_affine_width_value PX_MAY_BE_UNUSED = args->warp_affine_width_value;
    const double fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const double fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const px_span steps = px_share(1, 1, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        /* warp_affine: f32 into the buffer warp_affine. */
        PX_ROWS(y, step, steps, 1, 0, 0, 1) {
            warp_affine_row((float *)px_row(warp_affine_rows, y), fixed_value,
                warp_affine_width_value);
        }
        /* warp_affine: f32 into the buffer warp_affine. */
        PX_ROWS(y, step, steps, 1, 0, 0, 1) {
            warp_affine_row((float *)px_row(warp_affine2_rows, y), fixed2_value,
                warp_affine_width_value);
        }
    }
    return 0;
}

/* warp_affine: u8 into the buffer dst. */
PX_ROW_FUNCTION warp_affine3_row(uint8_t *restrict out,
    const float *restrict warp_affine_in, float fixed_value, int32_t image_width_value,
    const float *restrict warp_affine2_in, float fixed2_value,
    int32_t image_height_value, int32_t fixed3_value, int32_t fixed4_value,
    const uint8_t *restrict image_in, int32_t fixed5_value, int32_t fixed6_value,
    uint8_t warp_affine_colour_0_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V16) {
        const vf32 v1 = v_splat(vf32, fixed_value);
        const vs32 v7 = v_splat(vs32, image_width_value);
        const vf32 v9 = v_splat(vf32, fixed2_value);
        const vs32 v16 = v_splat(vs32, image_height_value);
        const vu32 v32 = v_splat(vu32, fixed3_value);
        const vu32 v34 = v_splat(vu32, fixed4_value);
        const vu32 v42 = v_splat(vu32, fixed5_value);
        const vu32 v44 = v_splat(vu32, fixed6_value);
        const vu16 v51 = v_splat(vu16, warp_affine_colour_0_value);
        V_BLOCKS(x, count, V16) {
            const vf32 v2 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine_in[x]) + v1);
            const vf32 v3 = v_min_f32(v2, v_splat(vf32, 1.04858e+06f));
            const vf32 v4 = v_floor_f32(v3);
            const vs32 v5 = (vs32)((vu32)(v4 + 1.2582912e+07f) & 8388607);
            const vs32 v6 = v5 - 4194304;
            const vs32 v8 = ((vs32)(v_splat(vs32, 0) <= v6)) & ((vs32)(v6 < v7));
            const vf32 v10 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine2_in[x]) + v9);
            const vf32 v11 = v_min_f32(v10, v_splat(vf32, 1.04858e+06f));
            const vf32 v12 = v_floor_f32(v11);
            const vs32 v13 = (vs32)((vu32)(v12 + 1.2582912e+07f) & 8388607);
            const vs32 v14 = v13 - 4194304;
            const vs32 v15 = (vs32)(v_splat(vs32, 0) <= v14);
            const vs32 v17 = (vs32)(v14 < v16);
            const vf32 v18 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine_in[x + V32]) + v1);
            const vf32 v19 = v_min_f32(v18, v_splat(vf32, 1.04858e+06f));
            const vf32 v20 = v_floor_f32(v19);
            const vs32 v21 = (vs32)((vu32)(v20 + 1.2582912e+07f) & 8388607);
            const vs32 v22 = v21 - 4194304;
            const vs32 v23 = ((vs32)(v_splat(vs32, 0) <= v22)) & ((vs32)(v22 < v7));
            const vf32 v24 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine2_in[x + V32]) + v9);
            const vf32 v25 = v_min_f32(v24, v_splat(vf32, 1.04858e+06f));
            const vf32 v26 = v_floor_f32(v25);
            const vs32 v27 = (vs32)((vu32)(v26 + 1.2582912e+07f) & 8388607);
            const vs32 v28 = v27 - 4194304;
            const vs32 v29 = (vs32)(v_splat(vs32, 0) <= v28);
            const vs32 v30 = (vs32)(v28 < v16);
            const vs16 v31 = v_pack_s16((v8 & v15) & v17, (v23 & v29) & v30);
            const vu32 v33 = v_min_u32((vu32)v_max_s32(v6, v_splat(vs32, 0)), v32);
            const vu32 v35 = v_min_u32(v33, v34);
            const vs32 v36 = (vs32)v35;
            const vu32 v37 = v_min_u32((vu32)v_max_s32(v22, v_splat(vs32, 0)), v32);
            const vu32 v38 = v_min_u32(v37, v34);
            const vs32 v39 = (vs32)v38;
            const vs16 v40 = v_pack_s16((vs32)(v36 < (vs32)v33), (vs32)(v39 < (vs32)v37));
            const vu16 v41 = (vu16)v_in_order(v40);
            const vu32 v43 = v_min_u32((vu32)v_max_s32(v14, v_splat(vs32, 0)), v42);
            const vu32 v45 = v_gather(32, 16, image_in, 1, (v43 * v44) + v35);
            const vu32 v46 = v_min_u32((vu32)v_max_s32(v28, v_splat(vs32, 0)), v42);
            const vu32 v47 = v_gather(32, 16, image_in, 1, (v46 * v44) + v38);
            const vu16 v48 = v_pack_u16((vs32)v45, (vs32)v47);
            const vu16 v49 = (vu16)v_in_order(v48);
            const vu16 v50 = v49 >> 8;
            const vu16 v52 = v_select(vu16, (vu16)v_in_order(v31), v_select(vu16, v41, v50, v49) & 255, v51);
            const vf32 v53 = __builtin_convertvector((vs32)v_widen_low_u32(v52), vf32);
            const vs32 v54 = v6 + 1;
            const vs32 v55 = ((vs32)(v_splat(vs32, 0) <= v54)) & ((vs32)(v54 < v7));
            const vs32 v56 = v22 + 1;
            const vs32 v57 = ((vs32)(v_splat(vs32, 0) <= v56)) & ((vs32)(v56 < v7));
            const vs16 v58 = v_pack_s16((v55 & v15) & v17, (v57 & v29) & v30);
            const vu32 v59 = v_min_u32((vu32)v_max_s32(v54, v_splat(vs32, 0)), v32);
            const vu32 v60 = v_min_u32((vu32)v_max_s32(v56, v_splat(vs32, 0)), v32);
            const vs16 v61 = v_pack_s16((vs32)(v36 < (vs32)v59), (vs32)(v39 < (vs32)v60));
            const vu16 v62 = (vu16)v_in_order(v61);
            const vu16 v63 = v_select(vu16, (vu16)v_in_order(v58), v_select(vu16, v62, v50, v49) & 255, v51);
            const vf32 v64 = __builtin_convertvector((vs32)v_widen_low_u32(v63), vf32);
            const vf32 v65 = v3 - v4;
            const vf32 v66 = v53 + ((v64 - v53) * v65);
            const vs32 v67 = v14 + 1;
            const vs32 v68 = (vs32)(v_splat(vs32, 0) <= v67);
            const vs32 v69 = (vs32)(v67 < v16);
            const vs32 v70 = v28 + 1;
            const vs32 v71 = (vs32)(v_splat(vs32, 0) <= v70);
            const vs32 v72 = (vs32)(v70 < v16);
            const vs16 v73 = v_pack_s16((v8 & v68) & v69, (v23 & v71) & v72);
            const vu32 v74 = v_min_u32((vu32)v_max_s32(v67, v_splat(vs32, 0)), v42);
            const vu32 v75 = v_gather(32, 16, image_in, 1, (v74 * v44) + v35);
            const vu32 v76 = v_min_u32((vu32)v_max_s32(v70, v_splat(vs32, 0)), v42);
            const vu32 v77 = v_gather(32, 16, image_in, 1, (v76 * v44) + v38);
            const vu16 v78 = v_pack_u16((vs32)v75, (vs32)v77);
            const vu16 v79 = (vu16)v_in_order(v78);
            const vu16 v80 = v79 >> 8;
            const vu16 v81 = v_select(vu16, (vu16)v_in_order(v73), v_select(vu16, v41, v80, v79) & 255, v51);
            const vf32 v82 = __builtin_convertvector((vs32)v_widen_low_u32(v81), vf32);
            const vs16 v83 = v_pack_s16((v55 & v68) & v69, (v57 & v71) & v72);
            const vu16 v84 = v_select(vu16, (vu16)v_in_order(v83), v_select(vu16, v62, v80, v79) & 255, v51);
            const vf32 v85 = __builtin_convertvector((vs32)v_widen_low_u32(v84), vf32);
            const vf32 v86 = ((v82 + ((v85 - v82) * v65)) - v66) * (v11 - v12);
            const vs32 v87 = v_nearest_s32(v_min_f32(v66 + v86, v_splat(vf32, 255.0f)));
            const vf32 v88 = __builtin_convertvector((vs32)v_widen_high_u32(v52), vf32);
            const vf32 v89 = __builtin_convertvector((vs32)v_widen_high_u32(v63), vf32);
            const vf32 v90 = v19 - v20;
            const vf32 v91 = v88 + ((v89 - v88) * v90);
            const vf32 v92 = __builtin_convertvector((vs32)v_widen_high_u32(v81), vf32);
            const vf32 v93 = __builtin_convertvector((vs32)v_widen_high_u32(v84), vf32);
            const vf32 v94 = ((v92 + ((v93 - v92) * v90)) - v91) * (v25 - v26);
            const vs32 v95 = v_nearest_s32(v_min_f32(v91 + v94, v_splat(vf32, 255.0f)));
            const vs16 v96 = v_pack_s16(v87, v95);
            const vu8 v97 = v_pack_u8(v96, v96);
            v_store_part(&out[x], 2, (vu8)v_in_order_twice(v97));
        }
    }
#endif
    PX_REST(x, count) {
        const float t1 = warp_affine_in[x] + fixed_value;
        const float t2 = PX_MAX((-4.0f), t1);
        const float t3 = PX_MIN(t2, 1.04858e+06f);
        const float t4 = px_floor_f32(t3);
        const int32_t t5 = (px_bitcast_s32_f32(t4 + 1.2582912e+07f) & 8388607) - 4194304;
        const bool t6 = (0 <= t5) && (t5 < image_width_value);
        const float t7 = warp_affine2_in[x] + fixed2_value;
        const float t8 = PX_MAX((-4.0f), t7);
        const float t9 = PX_MIN(t8, 1.04858e+06f);
        const float t10 = px_floor_f32(t9);
        const int32_t t11 = (px_bitcast_s32_f32(t10 + 1.2582912e+07f) & 8388607) - 4194304;
        const bool t12 = 0 <= t11;
        const bool t13 = t11 < image_height_value;
        const int32_t t14 = PX_MAX(t5, 0);
        const int32_t t15 = PX_MIN(t14, fixed3_value);
        const int32_t t16 = PX_MIN(t15, fixed4_value);
        const bool t17 = t16 < t15;
        const int32_t t18 = PX_MAX(t11, 0);
        const int32_t t19 = (int32_t)((int64_t)PX_MIN(t18, fixed5_value) * (int64_t)fixed6_value);
        const uint16_t t20 = (uint16_t)PX_LOAD(uint16_t, image_in[(int32_t)((int64_t)t19 + (int64_t)t16)]);
        const uint8_t t21 = (uint8_t)(t20 >> 8);
        const uint8_t t22 = (uint8_t)((t6 && t12) && t13 ? ((t17 ? t21 : t20) & 255) : warp_affine_colour_0_value);
        const float t23 = (float)t22;
        const int32_t t24 = t5 + 1;
        const bool t25 = (0 <= t24) && (t24 < image_width_value);
        const int32_t t26 = PX_MAX(t24, 0);
        const bool t27 = t16 < PX_MIN(t26, fixed3_value);
        const uint8_t t28 = (uint8_t)((t25 && t12) && t13 ? ((t27 ? t21 : t20) & 255) : warp_affine_colour_0_value);
        const float t29 = t3 - t4;
        const float t30 = t23 + ((float)t28 - t23) * t29;
        const int32_t t31 = t11 + 1;
        const bool t32 = 0 <= t31;
        const bool t33 = t31 < image_height_value;
        const int32_t t34 = PX_MAX(t31, 0);
        const int32_t t35 = (int32_t)((int64_t)PX_MIN(t34, fixed5_value) * (int64_t)fixed6_value);
        const uint16_t t36 = (uint16_t)PX_LOAD(uint16_t, image_in[(int32_t)((int64_t)t35 + (int64_t)t16)]);
        const uint8_t t37 = (uint8_t)(t36 >> 8);
        const uint8_t t38 = (uint8_t)((t6 && t32) && t33 ? ((t17 ? t37 : t36) & 255) : warp_affine_colour_0_value);
        const float t39 = (float)t38;
        const uint8_t t40 = (uint8_t)((t25 && t32) && t33 ? ((t27 ? t37 : t36) & 255) : warp_affine_colour_0_value);
        const uint8_t t41 = (uint8_t)px_round_u8_f32(t30 + (t39 + ((float)t40 - t39) * t29 - t30) * (t9 - t10));
        out[x] = t41;
    }
}

/* warp_affine: u8 into the buffer dst. */
PX_ROW_FUNCTION warp_affine4_row(uint8_t *restrict out,
    const float *restrict warp_affine_in, float fixed_value, int32_t image_width_value,
    const float *restrict warp_affine2_in, float fixed2_value,
    int32_t image_height_value, const uint8_t *restrict image_in, int32_t fixed3_value,
    int32_t fixed4_value, int32_t fixed5_value, uint8_t warp_affine_colour_0_value,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
    PX_SCALAR for (; x < count; x++) {
        const float t1 = warp_affine_in[x] + fixed_value;
        const float t2 = PX_MAX((-4.0f), t1);
        const float t3 = PX_MIN(t2, 1.04858e+06f);
        const float t4 = px_floor_f32(t3);
        const int32_t t5 = (px_bitcast_s32_f32(t4 + 1.2582912e+07f) & 8388607) - 4194304;
        const bool t6 = (0 <= t5) && (t5 < image_width_value);
        const float t7 = warp_affine2_in[x] + fixed2_value;
        const float t8 = PX_MAX((-4.0f), t7);
        const float t9 = PX_MIN(t8, 1.04858e+06f);
        const float t10 = px_floor_f32(t9);
        const int32_t t11 = (px_bitcast_s32_f32(t10 + 1.2582912e+07f) & 8388607) - 4194304;
        const bool t12 = 0 <= t11;
        const bool t13 = t11 < image_height_value;
        const int32_t t14 = PX_MAX(t11, 0);
        const int64_t t15 = (int64_t)PX_MIN(t14, fixed3_value) * (int64_t)fixed4_value;
        const int32_t t16 = PX_MAX(t5, 0);
        const int32_t t17 = PX_MIN(t16, fixed5_value);
        const uint8_t t18 = (uint8_t)((t6 && t12) && t13 ? image_in[t15 + (int64_t)t17] : warp_affine_colour_0_value);
        const float t19 = (float)t18;
        const int32_t t20 = t5 + 1;
        const bool t21 = (0 <= t20) && (t20 < image_width_value);
        const int32_t t22 = PX_MAX(t20, 0);
        const int32_t t23 = PX_MIN(t22, fixed5_value);
        const uint8_t t24 = (uint8_t)((t21 && t12) && t13 ? image_in[t15 + (int64_t)t23] : warp_affine_colour_0_value);
        const float t25 = t3 - t4;
        const float t26 = t19 + ((float)t24 - t19) * t25;
        const int32_t t27 = t11 + 1;
        const bool t28 = 0 <= t27;
        const bool t29 = t27 < image_height_value;
        const int32_t t30 = PX_MAX(t27, 0);
        const int64_t t31 = (int64_t)PX_MIN(t30, fixed3_value) * (int64_t)fixed4_value;
        const uint8_t t32 = (uint8_t)((t6 && t28) && t29 ? image_in[t31 + (int64_t)t17] : warp_affine_colour_0_value);
        const float t33 = (float)t32;
        const uint8_t t34 = (uint8_t)((t21 && t28) && t29 ? image_in[t31 + (int64_t)t23] : warp_affine_colour_0_value);
        const uint8_t t35 = (uint8_t)px_round_u8_f32(t26 + (t33 + ((float)t34 - t33) * t25 - t26) * (t9 - t10));
        out[x] = t35;
    }
}

/* Banded phase: warp_affine. */
static int warp_affine2_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const warp_affine2_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const px_rows warp_affine_rows = args->warp_affine_rows;
    const px_rows warp_affine2_rows = args->warp_affine2_rows;
    const int32_t dst_height_value PX_MAY_BE_UNUSED = args->dst_height_value;
    const bool fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t warp_affine_width_value PX_MAY_BE_UNUSED = args->warp_affine_width_value;
    const double fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const double fixed3_value PX_MAY_BE_UNUSED = args->fixed3_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const double fixed4_value PX_MAY_BE_UNUSED = args->fixed4_value;
    const double fixed5_value PX_MAY_BE_UNUSED = args->fixed5_value;
    const int32_t image_last_column_value PX_MAY_BE_UNUSED = args->image_last_column_value;
    const int32_t fixed6_value PX_MAY_BE_UNUSED = args->fixed6_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const uint8_t warp_affine_colour_0_value PX_MAY_BE_UNUSED = args->warp_affine_colour_0_value;
    uint8_t *const t1 = (uint8_t *)px_row(image_rows, 0);
    const int32_t t2 = (int32_t)(image_rows.stride / 1);
    const int64_t t3 = (int64_t)PX_MAX(t2, (int32_t)-t2) * (int64_t)image_height_value;
    const bool t4 = t3 <= 1073741823;
    const bool t5 = fixed_value && t4;
    float *const t6 = (float *)px_row(warp_affine_rows, 0);
    float *const t7 = (float *)px_row(warp_affine2_rows, 0);
    const px_span steps = px_share(dst_height_value, dst_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        /* warp_affine: u8 into the buffer dst. */
        PX_ROWS(y, step, steps, 1, 0, 0, dst_height_value) {
            if (t5) {
                const double t8 = (double)y;
                const double t9 = t8 * fixed2_value + fixed3_value;
                const double t10 = t8 * fixed4_value + fixed5_value;
                warp_affine3_row((uint8_t *)px_row(dst_rows, y), t6, (float)t9, image_width_value, t7,
                    (float)t10, image_height_value, image_last_column_value, fixed6_value, t1,
                    image_last_row_value, t2, warp_affine_colour_0_value, warp_affine_width_value);
            } else {
                const double t11 = (double)y;
                const double t12 = t11 * fixed2_value + fixed3_value;
                const double t13 = t11 * fixed4_value + fixed5_value;
                warp_affine4_row((uint8_t *)px_row(dst_rows, y), t6, (float)t12, image_width_value, t7,
                    (float)t13, image_height_value, t1, image_last_row_value, t2,
                    image_last_column_value, warp_affine_colour_0_value, warp_affine_width_value);
            }
        }
    }
    return 0;
}
