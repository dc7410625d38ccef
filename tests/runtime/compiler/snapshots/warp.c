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
    const uint8_t *restrict image_down1 PX_FOR_VECTORS,
    float fixed9_value PX_FOR_VECTORS, float fixed10_value PX_FOR_VECTORS,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V32) {
        const vf32 v1 = v_splat(vf32, fixed2_value);
        const vu32 v7 = v_splat(vu32, fixed6_value);
        const vf32 v8 = v_splat(vf32, fixed_value);
        const vs32 v14 = v_splat(vs32, fixed7_value);
        const vs32 v16 = v_splat(vs32, fixed8_value);
        const vf32 v28 = v_splat(vf32, fixed9_value);
        const vf32 v29 = v_splat(vf32, fixed10_value);
        const vs32 v39 = v_splat(vs32, image_width_value);
        const vs32 v44 = v_splat(vs32, image_height_value);
        const vu32 v60 = v_splat(vu32, fixed5_value);
        const vu32 v67 = v_splat(vu32, fixed3_value);
        const vu32 v69 = v_splat(vu32, fixed4_value);
        const vu32 v84 = v_splat(vu32, warp_affine_colour_0_value);
        V_RUNS(x, count, abreast * V32) {
            {
                V_KEPT(vu32, kept1);
                V_KEPT(vf32, kept2);
                V_KEPT(vf32, kept3);
                vs32 holds = v_splat(vs32, -1);
                V_KEPT(vf32, kept4);
                V_KEPT(vf32, kept5);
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
                    const vs32 v15 = ((vs32)(v_splat(vs32, 0) <= v13)) & ((vs32)(v13 <= v14));
                    const vs32 v17 = (v15 & ((vs32)(v_splat(vs32, 0) <= v6))) & ((vs32)(v6 <= v16));
                    kept1[i] = ((vu32)v6 * v7) + (vu32)v13;
                    kept2[i] = v10 - v11;
                    kept3[i] = v3 - v4;
                    holds &= v17;
                }
                if (v_all(holds)) {
                    V_IN_RUN(i, x, V32) {
                        const vu32 v18 = v_gather(32, 16, image_in, 1, kept1[i]);
                        const vf32 v19 = __builtin_convertvector((vs32)(v18 & 255), vf32);
                        const vf32 v20 = __builtin_convertvector((vs32)(v18 >> 8), vf32);
                        const vu32 v21 = v_gather(32, 16, image_down1, 1, kept1[i]);
                        const vf32 v22 = __builtin_convertvector((vs32)(v21 & 255), vf32);
                        const vf32 v23 = __builtin_convertvector((vs32)(v21 >> 8), vf32);
                        kept4[i] = v19 + ((v20 - v19) * kept2[i]);
                        kept5[i] = v22 + ((v23 - v22) * kept2[i]);
                    }
                    V_IN_RUN(i, x, V32) {
                        v_prefetch(image_down1, fixed6_value, kept1[i]);
                        const vf32 v24 = kept4[i] + ((kept5[i] - kept4[i]) * kept3[i]);
                        const vs32 v25 = v_nearest_up_to_s32(v24, v_splat(vf32, 255.0f));
                        const vs16 v26 = v_pack_s16(v25, v25);
                        const vu8 v27 = v_pack_u8(v26, v26);
                        v_store_part(&out[x], 4, (vu8)v_in_order_twice(v27));
                    }
                    continue;
                }
            }
            {
                V_KEPT(vf32, kept1);
                V_KEPT(vf32, kept2);
                V_KEPT(vf32, kept3);
                vs32 holds = v_splat(vs32, -1);
                V_IN_RUN(i, x, V32) {
                    const vf32 v30 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine_in[x]) + v8);
                    const vf32 v31 = v_min_f32(v30, v_splat(vf32, 1.04858e+06f));
                    const vf32 v32 = v_floor_f32(v31);
                    const vf32 v33 = v28 + (v29 * (v31 - v32));
                    const vf32 v34 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine2_in[x]) + v1);
                    const vf32 v35 = v_min_f32(v34, v_splat(vf32, 1.04858e+06f));
                    const vf32 v36 = v_floor_f32(v35);
                    const vs32 v37 = (vs32)((vu32)(v32 + 1.2582912e+07f) & 8388607);
                    const vs32 v38 = v37 - 4194304;
                    const vs32 v40 = ((vs32)(v_splat(vs32, 0) <= v38)) & ((vs32)(v38 < v39));
                    const vs32 v41 = (vs32)((vu32)(v36 + 1.2582912e+07f) & 8388607);
                    const vs32 v42 = v41 - 4194304;
                    const vs32 v43 = (vs32)(v_splat(vs32, 0) <= v42);
                    const vs32 v45 = (vs32)(v42 < v44);
                    const vs32 v46 = v38 + 1;
                    const vs32 v47 = ((vs32)(v_splat(vs32, 0) <= v46)) & ((vs32)(v46 < v39));
                    const vs32 v48 = v42 + 1;
                    const vs32 v49 = (vs32)(v_splat(vs32, 0) <= v48);
                    const vs32 v50 = (vs32)(v48 < v44);
                    const vs32 v51 = (((v40 & v43) & v45) | ((v47 & v43) & v45)) | ((v40 & v49) & v50);
                    kept1[i] = v33;
                    kept2[i] = v33 - v33;
                    kept3[i] = v35 - v36;
                    holds &= ~(v51 | ((v47 & v49) & v50));
                }
                if (v_all(holds)) {
                    V_IN_RUN(i, x, V32) {
                        const vs32 v52 = v_nearest_up_to_s32(kept1[i] + (kept2[i] * kept3[i]), v_splat(vf32, 255.0f));
                        const vs16 v53 = v_pack_s16(v52, v52);
                        const vu8 v54 = v_pack_u8(v53, v53);
                        v_store_part(&out[x], 4, (vu8)v_in_order_twice(v54));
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
            V_KEPT(vf32, kept11);
            V_KEPT(vf32, kept12);
            V_KEPT(vf32, kept13);
            V_KEPT(vf32, kept14);
            V_KEPT(vf32, kept15);
            V_KEPT(vf32, kept16);
            V_IN_RUN(i, x, V32) {
                const vf32 v55 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine2_in[x]) + v1);
                const vf32 v56 = v_min_f32(v55, v_splat(vf32, 1.04858e+06f));
                const vf32 v57 = v_floor_f32(v56);
                const vs32 v58 = (vs32)((vu32)(v57 + 1.2582912e+07f) & 8388607);
                const vs32 v59 = v58 - 4194304;
                const vu32 v61 = v_min_u32((vu32)v_max_s32(v59, v_splat(vs32, 0)), v60);
                const vf32 v62 = v_max_f32(v_splat(vf32, (-4.0f)), v_load(vf32, &warp_affine_in[x]) + v8);
                const vf32 v63 = v_min_f32(v62, v_splat(vf32, 1.04858e+06f));
                const vf32 v64 = v_floor_f32(v63);
                const vs32 v65 = (vs32)((vu32)(v64 + 1.2582912e+07f) & 8388607);
                const vs32 v66 = v65 - 4194304;
                const vu32 v68 = v_min_u32((vu32)v_max_s32(v66, v_splat(vs32, 0)), v67);
                const vu32 v70 = v_min_u32(v68, v69);
                const vs32 v71 = (vs32)v70;
                const vs32 v72 = ((vs32)(v_splat(vs32, 0) <= v66)) & ((vs32)(v66 < v39));
                const vs32 v73 = (vs32)(v_splat(vs32, 0) <= v59);
                const vs32 v74 = (vs32)(v59 < v44);
                const vs32 v75 = v66 + 1;
                const vu32 v76 = v_min_u32((vu32)v_max_s32(v75, v_splat(vs32, 0)), v67);
                const vs32 v77 = ((vs32)(v_splat(vs32, 0) <= v75)) & ((vs32)(v75 < v39));
                const vs32 v78 = v59 + 1;
                const vu32 v79 = v_min_u32((vu32)v_max_s32(v78, v_splat(vs32, 0)), v60);
                const vs32 v80 = (vs32)(v_splat(vs32, 0) <= v78);
                const vs32 v81 = (vs32)(v78 < v44);
                kept1[i] = (v61 * v7) + v70;
                kept2[i] = (vu32)((vs32)(v71 < (vs32)v68));
                kept3[i] = (vu32)((v72 & v73) & v74);
                kept4[i] = (vu32)((vs32)(v71 < (vs32)v76));
                kept5[i] = (vu32)((v77 & v73) & v74);
                kept6[i] = v63 - v64;
                kept7[i] = (v79 * v7) + v70;
                kept8[i] = (vu32)((v72 & v80) & v81);
                kept9[i] = (vu32)((v77 & v80) & v81);
                kept10[i] = v56 - v57;
            }
            V_IN_RUN(i, x, V32) {
                const vu32 v82 = v_gather(32, 16, image_in, 1, kept1[i]);
                const vu32 v83 = v82 >> 8;
                const vu32 v85 = v_select(vu32, kept3[i], v_select(vu32, kept2[i], v83, v82) & 255, v84);
                const vu32 v86 = v_select(vu32, kept5[i], v_select(vu32, kept4[i], v83, v82) & 255, v84);
                const vu32 v87 = v_gather(32, 16, image_in, 1, kept7[i]);
                const vu32 v88 = v87 >> 8;
                const vu32 v89 = v_select(vu32, kept8[i], v_select(vu32, kept2[i], v88, v87) & 255, v84);
                const vu32 v90 = v_select(vu32, kept9[i], v_select(vu32, kept4[i], v88, v87) & 255, v84);
                kept11[i] = __builtin_convertvector((vs32)v85, vf32);
                kept12[i] = __builtin_convertvector((vs32)v86, vf32);
                kept13[i] = __builtin_convertvector((vs32)v89, vf32);
                kept14[i] = __builtin_convertvector((vs32)v90, vf32);
            }
            V_IN_RUN(i, x, V32) {
                const vf32 v91 = kept11[i] + ((kept12[i] - kept11[i]) * kept6[i]);
                const vf32 v92 = kept13[i] + ((kept14[i] - kept13[i]) * kept6[i]);
                kept15[i] = v91;
                kept16[i] = (v92 - v91) * kept10[i];
            }
            V_IN_RUN(i, x, V32) {
                const vs32 v93 = v_nearest_up_to_s32(kept15[i] + kept16[i], v_splat(vf32, 255.0f));
                const vs16 v94 = v_pack_s16(v93, v93);
                const vu8 v95 = v_pack_u8(v94, v94);
                v_store_part(&out[x], 4, (vu8)v_in_order_twice(v95));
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
    const float fixed9_value PX_MAY_BE_UNUSED = args->fixed9_value;
    const float fixed10_value PX_MAY_BE_UNUSED = args->fixed10_value;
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
                    fixed9_value, fixed10_value, warp_affine_width_value);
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
