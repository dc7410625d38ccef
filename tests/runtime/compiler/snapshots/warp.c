/* warp_affine: f32 into the buffer warp_affine. */
PX_ROW_FUNCTION warp_affine_row(float *restrict out, double fixed_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V32) {
        const vf64 v2 = v_splat(vf64, fixed_value);
        V_BLOCKS(x, count, abreast * V32) {
            V_ABREAST(x, V32) {
                const vu64 v1 = (v_ramp(64) + v_splat(vu64, x)) + UINT64_C(0x4338000000000000);
                const vu64 v3 = (v_ramp(64) + v_splat(vu64, x + 1 * V64)) + UINT64_C(0x4338000000000000);
                const vf32 v4 = v_narrow_f32(((vf64)v1 - 6755399441055744.0) * v2, ((vf64)v3 - 6755399441055744.0) * v2);
                v_store(vf32, &out[x], v4);
            }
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
        int32_t y;
        /* warp_affine: f32 into the buffer warp_affine. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            warp_affine_row((float *)px_row(warp_affine_rows, y), fixed_value,
                warp_affine_width_value);
        }
        /* warp_affine: f32 into the buffer warp_affine. */
        PX_ROW(y, step, steps, 0, 0, 1) {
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
    uint8_t warp_affine_colour_0_value, int32_t fixed7_value PX_FOR_VECTORS,
    int32_t fixed8_value PX_FOR_VECTORS,
    const uint8_t *restrict image_down1 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V32) {
        const vf32 v1 = v_splat(vf32, fixed2_value);
        const vu32 v7 = v_splat(vu32, fixed6_value);
        const vf32 v8 = v_splat(vf32, fixed_value);
        const vs32 v15 = v_splat(vs32, fixed7_value);
        const vs32 v17 = v_splat(vs32, fixed8_value);
        const vu32 v35 = v_splat(vu32, fixed5_value);
        const vu32 v42 = v_splat(vu32, fixed3_value);
        const vu32 v44 = v_splat(vu32, fixed4_value);
        const vs32 v47 = v_splat(vs32, image_width_value);
        const vs32 v50 = v_splat(vs32, image_height_value);
        const vu32 v61 = v_splat(vu32, warp_affine_colour_0_value);
        V_RUNS(x, count, abreast * V32) {
            {
                V_KEPT(vu32, kept1);
                V_KEPT(vf32, kept2);
                V_KEPT(vf32, kept3);
                vs32 inside = v_splat(vs32, -1);
                V_IN_RUN(i, x, V32) {
                    const vf32 v2 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine2_in[x]) + v1);
                    const vf32 v3 = v_min_f32(v2, v_splat(vf32, 1.04858e+06f));
                    const vf32 v4 = v_floor_f32(v3);
                    const vs32 v5 = (vs32)((vu32)(v4 + 1.2582912e+07f) & 8388607);
                    const vs32 v6 = v5 + (-4194304);
                    const vf32 v9 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine_in[x]) + v8);
                    const vf32 v10 = v_min_f32(v9, v_splat(vf32, 1.04858e+06f));
                    const vf32 v11 = v_floor_f32(v10);
                    const vs32 v12 = (vs32)((vu32)(v11 + 1.2582912e+07f) & 8388607);
                    const vs32 v13 = v12 + (-4194304);
                    const vu32 v14 = ((vu32)v6 * v7) + (vu32)v13;
                    const vs32 v16 = ((vs32)(v_splat(vs32, 0) <= v13)) & ((vs32)(v13 <= v15));
                    const vs32 v18 = (v16 & ((vs32)(v_splat(vs32, 0) <= v6))) & ((vs32)(v6 <= v17));
                    v_prefetch(image_down1, fixed6_value, v14);
                    kept1[i] = v14;
                    kept2[i] = v10 - v11;
                    kept3[i] = v3 - v4;
                    inside &= v18;
                }
                if (v_all(inside)) {
                    V_IN_RUN(i, x, V32) {
                        const vu32 v19 = v_gather(32, 16, image_in, 1, kept1[i]);
                        const vf32 v20 = __builtin_convertvector((vs32)(v19 & 255), vf32);
                        const vf32 v21 = __builtin_convertvector((vs32)(v19 >> 8), vf32);
                        const vf32 v22 = v20 + ((v21 - v20) * kept2[i]);
                        const vu32 v23 = v_gather(32, 16, image_down1, 1, kept1[i]);
                        const vf32 v24 = __builtin_convertvector((vs32)(v23 & 255), vf32);
                        const vf32 v25 = __builtin_convertvector((vs32)(v23 >> 8), vf32);
                        const vf32 v26 = ((v24 + ((v25 - v24) * kept2[i])) - v22) * kept3[i];
                        const vs32 v27 = v_nearest_up_to_s32(v22 + v26, v_splat(vf32, 255.0f));
                        const vs16 v28 = v_pack_s16(v27, v27);
                        const vu8 v29 = v_pack_u8(v28, v28);
                        v_store_part(&out[x], 4, (vu8)v_in_order_twice(v29));
                    }
                    continue;
                }
            }
            V_KEPT(vu32, kept1);
            V_KEPT(vu32, kept2);
            V_KEPT(vu32, kept3);
            V_KEPT(vu32, kept4);
            V_KEPT(vu32, kept5);
            V_KEPT(vf32, kept6);
            V_KEPT(vu32, kept7);
            V_KEPT(vu32, kept8);
            V_KEPT(vu32, kept9);
            V_KEPT(vf32, kept10);
            V_IN_RUN(i, x, V32) {
                const vf32 v30 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine2_in[x]) + v1);
                const vf32 v31 = v_min_f32(v30, v_splat(vf32, 1.04858e+06f));
                const vf32 v32 = v_floor_f32(v31);
                const vs32 v33 = (vs32)((vu32)(v32 + 1.2582912e+07f) & 8388607);
                const vs32 v34 = v33 - 4194304;
                const vu32 v36 = v_min_u32((vu32)v_max_s32(v34, v_splat(vs32, 0)), v35);
                const vf32 v37 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine_in[x]) + v8);
                const vf32 v38 = v_min_f32(v37, v_splat(vf32, 1.04858e+06f));
                const vf32 v39 = v_floor_f32(v38);
                const vs32 v40 = (vs32)((vu32)(v39 + 1.2582912e+07f) & 8388607);
                const vs32 v41 = v40 - 4194304;
                const vu32 v43 = v_min_u32((vu32)v_max_s32(v41, v_splat(vs32, 0)), v42);
                const vu32 v45 = v_min_u32(v43, v44);
                const vs32 v46 = (vs32)v45;
                const vs32 v48 = ((vs32)(v_splat(vs32, 0) <= v41)) & ((vs32)(v41 < v47));
                const vs32 v49 = (vs32)(v_splat(vs32, 0) <= v34);
                const vs32 v51 = (vs32)(v34 < v50);
                const vs32 v52 = v41 + 1;
                const vu32 v53 = v_min_u32((vu32)v_max_s32(v52, v_splat(vs32, 0)), v42);
                const vs32 v54 = ((vs32)(v_splat(vs32, 0) <= v52)) & ((vs32)(v52 < v47));
                const vs32 v55 = v34 + 1;
                const vu32 v56 = v_min_u32((vu32)v_max_s32(v55, v_splat(vs32, 0)), v35);
                const vs32 v57 = (vs32)(v_splat(vs32, 0) <= v55);
                const vs32 v58 = (vs32)(v55 < v50);
                kept1[i] = (v36 * v7) + v45;
                kept2[i] = (vu32)((vs32)(v46 < (vs32)v43));
                kept3[i] = (vu32)((v48 & v49) & v51);
                kept4[i] = (vu32)((vs32)(v46 < (vs32)v53));
                kept5[i] = (vu32)((v54 & v49) & v51);
                kept6[i] = v38 - v39;
                kept7[i] = (v56 * v7) + v45;
                kept8[i] = (vu32)((v48 & v57) & v58);
                kept9[i] = (vu32)((v54 & v57) & v58);
                kept10[i] = v31 - v32;
            }
            V_IN_RUN(i, x, V32) {
                const vu32 v59 = v_gather(32, 16, image_in, 1, kept1[i]);
                const vu32 v60 = v59 >> 8;
                const vu32 v62 = v_select(vu32, kept3[i], v_select(vu32, kept2[i], v60, v59) & 255, v61);
                const vf32 v63 = __builtin_convertvector((vs32)v62, vf32);
                const vu32 v64 = v_select(vu32, kept5[i], v_select(vu32, kept4[i], v60, v59) & 255, v61);
                const vf32 v65 = __builtin_convertvector((vs32)v64, vf32) - v63;
                const vf32 v66 = v63 + (v65 * kept6[i]);
                const vu32 v67 = v_gather(32, 16, image_in, 1, kept7[i]);
                const vu32 v68 = v67 >> 8;
                const vu32 v69 = v_select(vu32, kept8[i], v_select(vu32, kept2[i], v68, v67) & 255, v61);
                const vf32 v70 = __builtin_convertvector((vs32)v69, vf32);
                const vu32 v71 = v_select(vu32, kept9[i], v_select(vu32, kept4[i], v68, v67) & 255, v61);
                const vf32 v72 = __builtin_convertvector((vs32)v71, vf32) - v70;
                const vf32 v73 = v66 + (((v70 + (v72 * kept6[i])) - v66) * kept10[i]);
                const vs32 v74 = v_nearest_up_to_s32(v73, v_splat(vf32, 255.0f));
                const vs16 v75 = v_pack_s16(v74, v74);
                const vu8 v76 = v_pack_u8(v75, v75);
                v_store_part(&out[x], 4, (vu8)v_in_order_twice(v76));
            }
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
    const int32_t fixed7_value PX_MAY_BE_UNUSED = args->fixed7_value;
    const int32_t fixed8_value PX_MAY_BE_UNUSED = args->fixed8_value;
    uint8_t *const t1 = (uint8_t *)px_row(image_rows, 0);
    const int32_t t2 = (int32_t)(image_rows.stride / 1);
    const int64_t t3 = (int64_t)PX_MAX(t2, (int32_t)-t2) * (int64_t)image_height_value;
    const bool t4 = t3 <= 1073741823;
    const bool t5 = fixed_value && t4;
    float *const t6 = (float *)px_row(warp_affine_rows, 0);
    float *const t7 = (float *)px_row(warp_affine2_rows, 0);
    uint8_t *const t8 = (uint8_t *)px_row(image_rows, 1);
    const px_span steps = px_share(dst_height_value, dst_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* warp_affine: u8 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            if (t5) {
                const double t9 = (double)y;
                const double t10 = t9 * fixed2_value + fixed3_value;
                const double t11 = t9 * fixed4_value + fixed5_value;
                warp_affine3_row((uint8_t *)px_row(dst_rows, y), t6, (float)t10, image_width_value, t7,
                    (float)t11, image_height_value, image_last_column_value, fixed6_value, t1,
                    image_last_row_value, t2, warp_affine_colour_0_value, fixed7_value, fixed8_value, t8,
                    warp_affine_width_value);
            } else {
                const double t12 = (double)y;
                const double t13 = t12 * fixed2_value + fixed3_value;
                const double t14 = t12 * fixed4_value + fixed5_value;
                warp_affine4_row((uint8_t *)px_row(dst_rows, y), t6, (float)t13, image_width_value, t7,
                    (float)t14, image_height_value, t1, image_last_row_value, t2,
                    image_last_column_value, warp_affine_colour_0_value, warp_affine_width_value);
            }
        }
    }
    return 0;
}
