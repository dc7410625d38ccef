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
    const float *restrict warp_affine_in, float fixed_value,
    const float *restrict warp_affine2_in, float fixed2_value, int32_t image_width_value,
    int32_t image_height_value, int32_t fixed3_value, int32_t fixed4_value,
    const uint8_t *restrict image_in, int32_t fixed5_value, int32_t fixed6_value,
    uint8_t warp_affine_colour_0_value, int32_t fixed7_value PX_FOR_VECTORS,
    int32_t fixed8_value PX_FOR_VECTORS,
    const uint8_t *restrict image_down1 PX_FOR_VECTORS,
    uint16_t fixed9_value PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V16) {
        const vf32 v3 = v_splat(vf32, fixed_value);
        const vu32 v8 = v_splat(vu32, fixed6_value);
        const vf32 v11 = v_splat(vf32, fixed2_value);
        const vs32 v28 = v_splat(vs32, fixed7_value);
        const vs32 v30 = v_splat(vs32, fixed8_value);
        const vs32 v49 = v_splat(vs32, image_width_value);
        const vs32 v57 = v_splat(vs32, image_height_value);
        const vu16 v97 = v_splat(vu16, fixed9_value);
        const vu32 v108 = v_splat(vu32, fixed5_value);
        const vu32 v116 = v_splat(vu32, fixed3_value);
        const vu32 v118 = v_splat(vu32, fixed4_value);
        const vu16 v167 = v_splat(vu16, warp_affine_colour_0_value);
        V_RUNS(x, count, abreast * V16) {
            {
                V_KEPT(vu32, kept1);
                V_KEPT(vu32, kept2);
                V_KEPT(vu16, kept3);
                V_KEPT(vu16, kept4);
                V_KEPT(vu16, kept5);
                V_KEPT(vu16, kept6);
                V_KEPT(vu16, kept7);
                V_KEPT(vu16, kept8);
                V_KEPT(vu16, kept9);
                V_KEPT(vu16, kept10);
                V_IN_RUN(i, x, V16) {
                    const vf32 v1 = v_load(vf32, &warp_affine_in[x]);
                    const vf32 v2 = v_load(vf32, &warp_affine_in[x + V32]);
                    const vf32 v4 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v1, v2) + v3);
                    const vf32 v5 = v_min_f32(v4, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v6 = v_nearest_s32(v5);
                    const vs32 v7 = v6 >> 10;
                    const vf32 v9 = v_load(vf32, &warp_affine2_in[x]);
                    const vf32 v10 = v_load(vf32, &warp_affine2_in[x + V32]);
                    const vf32 v12 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v9, v10) + v11);
                    const vf32 v13 = v_min_f32(v12, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v14 = v_nearest_s32(v13);
                    const vs32 v15 = v14 >> 10;
                    const vf32 v16 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v1, v2) + v3);
                    const vf32 v17 = v_min_f32(v16, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v18 = v_nearest_s32(v17);
                    const vs32 v19 = v18 >> 10;
                    const vf32 v20 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v9, v10) + v11);
                    const vf32 v21 = v_min_f32(v20, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v22 = v_nearest_s32(v21);
                    const vs32 v23 = v22 >> 10;
                    const vu16 v24 = v_pack_exact(u16, (vs32)((vu32)v14 & 65535), (vs32)((vu32)v22 & 65535));
                    const vu16 v25 = (v24 & 1023) * 64;
                    const vu16 v26 = v_pack_exact(u16, (vs32)((vu32)v6 & 65535), (vs32)((vu32)v18 & 65535));
                    const vu16 v27 = (v26 & 1023) * 64;
                    const vs32 v29 = ((vs32)(v_splat(vs32, 0) <= v15)) & ((vs32)(v15 <= v28));
                    const vs32 v31 = (v29 & ((vs32)(v_splat(vs32, 0) <= v7))) & ((vs32)(v7 <= v30));
                    const vs32 v32 = ((vs32)(v_splat(vs32, 0) <= v23)) & ((vs32)(v23 <= v28));
                    const vs32 v33 = (v32 & ((vs32)(v_splat(vs32, 0) <= v19))) & ((vs32)(v19 <= v30));
                    kept1[i] = ((vu32)v7 * v8) + (vu32)v15;
                    kept2[i] = ((vu32)v19 * v8) + (vu32)v23;
                    kept3[i] = v25 ^ 65535;
                    kept4[i] = v25;
                    kept5[i] = v27 ^ 65535;
                    kept6[i] = v27;
                    V_END_RUN_UNLESS(v31 & v33);
                }
                if (V_ANY_IN_RUN()) {
                    V_IN_RUN(i, x, V16) {
                        const vs32 v34 = (vs32)v_gather(32, 16, image_in, 1, kept1[i]);
                        const vs32 v35 = (vs32)v_gather(32, 16, image_in, 1, kept2[i]);
                        const vu16 v36 = v_pack_exact(u16, v34, v35);
                        const vs32 v37 = (vs32)v_gather(32, 16, image_down1, 1, kept1[i]);
                        const vs32 v38 = (vs32)v_gather(32, 16, image_down1, 1, kept2[i]);
                        const vu16 v39 = v_pack_exact(u16, v37, v38);
                        kept7[i] = v_mul_high_u16(kept3[i], (v36 & 255) * 256);
                        kept8[i] = v_mul_high_u16(kept4[i], (v36 >> 8) * 256);
                        kept9[i] = v_mul_high_u16(kept3[i], (v39 & 255) * 256);
                        kept10[i] = v_mul_high_u16(kept4[i], (v39 >> 8) * 256);
                    }
                    V_IN_RUN(i, x, V16) {
                        v_prefetch(image_down1, fixed6_value, kept1[i]);
                        v_prefetch(image_down1, fixed6_value, kept2[i]);
                        const vu16 v40 = v_mul_high_u16(kept5[i], kept7[i] + kept8[i]);
                        const vu16 v41 = v_mul_high_u16(kept6[i], kept9[i] + kept10[i]);
                        const vs16 v42 = (vs16)(((v40 + v41) + 131) >> 8);
                        const vu8 v43 = v_pack_exact(u8, v42, v42);
                        v_store_part(&out[x], 2, (vu8)v_in_order(v43));
                    }
                    continue;
                }
            }
            {
                V_IN_RUN(i, x, V16) {
                    const vf32 v44 = v_load(vf32, &warp_affine2_in[x]);
                    const vf32 v45 = v_load(vf32, &warp_affine2_in[x + V32]);
                    const vf32 v46 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v44, v45) + v11);
                    const vf32 v47 = v_min_f32(v46, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v48 = v_nearest_s32(v47) >> 10;
                    const vs32 v50 = ((vs32)(v_splat(vs32, 0) <= v48)) & ((vs32)(v48 < v49));
                    const vf32 v51 = v_load(vf32, &warp_affine_in[x]);
                    const vf32 v52 = v_load(vf32, &warp_affine_in[x + V32]);
                    const vf32 v53 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v51, v52) + v3);
                    const vf32 v54 = v_min_f32(v53, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v55 = v_nearest_s32(v54) >> 10;
                    const vs32 v56 = (vs32)(v_splat(vs32, 0) <= v55);
                    const vs32 v58 = (vs32)(v55 < v57);
                    const vs32 v59 = v48 + 1;
                    const vs32 v60 = ((vs32)(v_splat(vs32, 0) <= v59)) & ((vs32)(v59 < v49));
                    const vs32 v61 = v55 + 1;
                    const vs32 v62 = (vs32)(v_splat(vs32, 0) <= v61);
                    const vs32 v63 = (vs32)(v61 < v57);
                    const vs32 v64 = (((v50 & v56) & v58) | ((v60 & v56) & v58)) | ((v50 & v62) & v63);
                    const vf32 v65 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v44, v45) + v11);
                    const vf32 v66 = v_min_f32(v65, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v67 = v_nearest_s32(v66) >> 10;
                    const vs32 v68 = ((vs32)(v_splat(vs32, 0) <= v67)) & ((vs32)(v67 < v49));
                    const vf32 v69 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v51, v52) + v3);
                    const vf32 v70 = v_min_f32(v69, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                    const vs32 v71 = v_nearest_s32(v70) >> 10;
                    const vs32 v72 = (vs32)(v_splat(vs32, 0) <= v71);
                    const vs32 v73 = (vs32)(v71 < v57);
                    const vs32 v74 = v67 + 1;
                    const vs32 v75 = ((vs32)(v_splat(vs32, 0) <= v74)) & ((vs32)(v74 < v49));
                    const vs32 v76 = v71 + 1;
                    const vs32 v77 = (vs32)(v_splat(vs32, 0) <= v76);
                    const vs32 v78 = (vs32)(v76 < v57);
                    const vs32 v79 = (((v68 & v72) & v73) | ((v75 & v72) & v73)) | ((v68 & v77) & v78);
                    const vs32 v80 = ~(v64 | ((v60 & v62) & v63)) & ~(v79 | ((v75 & v77) & v78));
                    V_END_RUN_UNLESS(v80);
                }
                if (V_ANY_IN_RUN()) {
                    V_IN_RUN(i, x, V16) {
                        const vf32 v81 = v_load(vf32, &warp_affine_in[x]);
                        const vf32 v82 = v_load(vf32, &warp_affine_in[x + V32]);
                        const vf32 v83 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v81, v82) + v3);
                        const vf32 v84 = v_min_f32(v83, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                        const vf32 v85 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v81, v82) + v3);
                        const vf32 v86 = v_min_f32(v85, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                        const vu16 v87 = v_pack_exact(u16, (vs32)((vu32)v_nearest_s32(v84) & 65535), (vs32)((vu32)v_nearest_s32(v86) & 65535));
                        const vu16 v88 = (v87 & 1023) * 64;
                        const vf32 v89 = v_load(vf32, &warp_affine2_in[x]);
                        const vf32 v90 = v_load(vf32, &warp_affine2_in[x + V32]);
                        const vf32 v91 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v89, v90) + v11);
                        const vf32 v92 = v_min_f32(v91, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                        const vf32 v93 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v89, v90) + v11);
                        const vf32 v94 = v_min_f32(v93, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                        const vu16 v95 = v_pack_exact(u16, (vs32)((vu32)v_nearest_s32(v92) & 65535), (vs32)((vu32)v_nearest_s32(v94) & 65535));
                        const vu16 v96 = (v95 & 1023) * 64;
                        const vu16 v98 = v_mul_high_u16(v96 ^ 65535, v97) + v_mul_high_u16(v96, v97);
                        const vu16 v99 = v_mul_high_u16(v88 ^ 65535, v98) + v_mul_high_u16(v88, v98);
                        const vs16 v100 = (vs16)((v99 + 131) >> 8);
                        const vu8 v101 = v_pack_exact(u8, v100, v100);
                        v_store_part(&out[x], 2, (vu8)v_in_order(v101));
                    }
                    continue;
                }
            }
            V_SHORTEN_RUN();
            V_KEPT(vu32, kept1);
            V_KEPT(vu32, kept2);
            V_KEPT(vu16, kept3);
            V_KEPT(vu16, kept4);
            V_KEPT(vu16, kept5);
            V_KEPT(vu16, kept6);
            V_KEPT(vu16, kept7);
            V_KEPT(vu16, kept8);
            V_KEPT(vu16, kept9);
            V_KEPT(vu32, kept10);
            V_KEPT(vu32, kept11);
            V_KEPT(vu16, kept12);
            V_KEPT(vu16, kept13);
            V_KEPT(vu16, kept14);
            V_KEPT(vu16, kept15);
            V_KEPT(vu16, kept16);
            V_KEPT(vu16, kept17);
            V_KEPT(vu16, kept18);
            V_IN_RUN(i, x, V16) {
                const vf32 v102 = v_load(vf32, &warp_affine_in[x]);
                const vf32 v103 = v_load(vf32, &warp_affine_in[x + V32]);
                const vf32 v104 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v102, v103) + v3);
                const vf32 v105 = v_min_f32(v104, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                const vs32 v106 = v_nearest_s32(v105);
                const vs32 v107 = v106 >> 10;
                const vu32 v109 = v_min_u32((vu32)v_max_s32(v107, v_splat(vs32, 0)), v108);
                const vf32 v110 = v_load(vf32, &warp_affine2_in[x]);
                const vf32 v111 = v_load(vf32, &warp_affine2_in[x + V32]);
                const vf32 v112 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(0, v110, v111) + v11);
                const vf32 v113 = v_min_f32(v112, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                const vs32 v114 = v_nearest_s32(v113);
                const vs32 v115 = v114 >> 10;
                const vu32 v117 = v_min_u32((vu32)v_max_s32(v115, v_splat(vs32, 0)), v116);
                const vu32 v119 = v_min_u32(v117, v118);
                const vf32 v120 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v102, v103) + v3);
                const vf32 v121 = v_min_f32(v120, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                const vs32 v122 = v_nearest_s32(v121);
                const vs32 v123 = v122 >> 10;
                const vu32 v124 = v_min_u32((vu32)v_max_s32(v123, v_splat(vs32, 0)), v108);
                const vf32 v125 = v_max_f32(v_splat(vf32, (-4.0f)), (vf32)v_unzip_segments(1, v110, v111) + v11);
                const vf32 v126 = v_min_f32(v125, v_splat(vf32, 1.04858e+06f)) * 1024.0f;
                const vs32 v127 = v_nearest_s32(v126);
                const vs32 v128 = v127 >> 10;
                const vu32 v129 = v_min_u32((vu32)v_max_s32(v128, v_splat(vs32, 0)), v116);
                const vu32 v130 = v_min_u32(v129, v118);
                const vs32 v131 = (vs32)v119;
                const vs32 v132 = (vs32)v130;
                const vs16 v133 = v_pack_exact(s16, (vs32)(v131 < (vs32)v117), (vs32)(v132 < (vs32)v129));
                const vs32 v134 = ((vs32)(v_splat(vs32, 0) <= v115)) & ((vs32)(v115 < v49));
                const vs32 v135 = (vs32)(v_splat(vs32, 0) <= v107);
                const vs32 v136 = (vs32)(v107 < v57);
                const vs32 v137 = ((vs32)(v_splat(vs32, 0) <= v128)) & ((vs32)(v128 < v49));
                const vs32 v138 = (vs32)(v_splat(vs32, 0) <= v123);
                const vs32 v139 = (vs32)(v123 < v57);
                const vs16 v140 = v_pack_exact(s16, (v134 & v135) & v136, (v137 & v138) & v139);
                const vu16 v141 = v_pack_exact(u16, (vs32)((vu32)v114 & 65535), (vs32)((vu32)v127 & 65535));
                const vu16 v142 = (v141 & 1023) * 64;
                const vs32 v143 = v115 + 1;
                const vu32 v144 = v_min_u32((vu32)v_max_s32(v143, v_splat(vs32, 0)), v116);
                const vs32 v145 = v128 + 1;
                const vu32 v146 = v_min_u32((vu32)v_max_s32(v145, v_splat(vs32, 0)), v116);
                const vs16 v147 = v_pack_exact(s16, (vs32)(v131 < (vs32)v144), (vs32)(v132 < (vs32)v146));
                const vs32 v148 = ((vs32)(v_splat(vs32, 0) <= v143)) & ((vs32)(v143 < v49));
                const vs32 v149 = ((vs32)(v_splat(vs32, 0) <= v145)) & ((vs32)(v145 < v49));
                const vs16 v150 = v_pack_exact(s16, (v148 & v135) & v136, (v149 & v138) & v139);
                const vu16 v151 = v_pack_exact(u16, (vs32)((vu32)v106 & 65535), (vs32)((vu32)v122 & 65535));
                const vu16 v152 = (v151 & 1023) * 64;
                const vs32 v153 = v107 + 1;
                const vu32 v154 = v_min_u32((vu32)v_max_s32(v153, v_splat(vs32, 0)), v108);
                const vs32 v155 = v123 + 1;
                const vu32 v156 = v_min_u32((vu32)v_max_s32(v155, v_splat(vs32, 0)), v108);
                const vs32 v157 = (vs32)(v_splat(vs32, 0) <= v153);
                const vs32 v158 = (vs32)(v153 < v57);
                const vs32 v159 = (vs32)(v_splat(vs32, 0) <= v155);
                const vs32 v160 = (vs32)(v155 < v57);
                const vs16 v161 = v_pack_exact(s16, (v134 & v157) & v158, (v137 & v159) & v160);
                const vs16 v162 = v_pack_exact(s16, (v148 & v157) & v158, (v149 & v159) & v160);
                kept1[i] = (v109 * v8) + v119;
                kept2[i] = (v124 * v8) + v130;
                kept3[i] = (vu16)v133;
                kept4[i] = (vu16)v140;
                kept5[i] = v142 ^ 65535;
                kept6[i] = (vu16)v147;
                kept7[i] = (vu16)v150;
                kept8[i] = v142;
                kept9[i] = v152 ^ 65535;
                kept10[i] = (v154 * v8) + v119;
                kept11[i] = (v156 * v8) + v130;
                kept12[i] = (vu16)v161;
                kept13[i] = (vu16)v162;
                kept14[i] = v152;
            }
            V_IN_RUN(i, x, V16) {
                const vs32 v163 = (vs32)v_gather(32, 16, image_in, 1, kept1[i]);
                const vs32 v164 = (vs32)v_gather(32, 16, image_in, 1, kept2[i]);
                const vu16 v165 = v_pack_exact(u16, v163, v164);
                const vu16 v166 = v165 >> 8;
                const vu16 v168 = v_select(vu16, kept4[i], v_select(vu16, kept3[i], v166, v165) & 255, v167);
                const vu16 v169 = v_select(vu16, kept7[i], v_select(vu16, kept6[i], v166, v165) & 255, v167);
                const vs32 v170 = (vs32)v_gather(32, 16, image_in, 1, kept10[i]);
                const vs32 v171 = (vs32)v_gather(32, 16, image_in, 1, kept11[i]);
                const vu16 v172 = v_pack_exact(u16, v170, v171);
                const vu16 v173 = v172 >> 8;
                const vu16 v174 = v_select(vu16, kept12[i], v_select(vu16, kept3[i], v173, v172) & 255, v167);
                const vu16 v175 = v_select(vu16, kept13[i], v_select(vu16, kept6[i], v173, v172) & 255, v167);
                kept15[i] = v168 * 256;
                kept16[i] = v169 * 256;
                kept17[i] = v174 * 256;
                kept18[i] = v175 * 256;
            }
            V_IN_RUN(i, x, V16) {
                const vu16 v176 = v_mul_high_u16(kept5[i], kept15[i]) + v_mul_high_u16(kept8[i], kept16[i]);
                const vu16 v177 = v_mul_high_u16(kept5[i], kept17[i]) + v_mul_high_u16(kept8[i], kept18[i]);
                const vu16 v178 = v_mul_high_u16(kept9[i], v176) + v_mul_high_u16(kept14[i], v177);
                const vs16 v179 = (vs16)((v178 + 131) >> 8);
                const vu8 v180 = v_pack_exact(u8, v179, v179);
                v_store_part(&out[x], 2, (vu8)v_in_order(v180));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const float t1 = warp_affine_in[x] + fixed_value;
        const float t2 = PX_MAX((-4.0f), t1);
        const int32_t t3 = px_round_s32_f32(PX_MIN(t2, 1.04858e+06f) * 1024.0f);
        const uint16_t t4 = (uint16_t)((t3 & 1023) * 64);
        const float t5 = warp_affine2_in[x] + fixed2_value;
        const float t6 = PX_MAX((-4.0f), t5);
        const int32_t t7 = px_round_s32_f32(PX_MIN(t6, 1.04858e+06f) * 1024.0f);
        const uint16_t t8 = (uint16_t)((t7 & 1023) * 64);
        const uint16_t t9 = (uint16_t)(t8 ^ 65535);
        const int32_t t10 = t7 >> 10;
        const bool t11 = (0 <= t10) && (t10 < image_width_value);
        const int32_t t12 = t3 >> 10;
        const bool t13 = 0 <= t12;
        const bool t14 = t12 < image_height_value;
        const int32_t t15 = PX_MAX(t10, 0);
        const int32_t t16 = PX_MIN(t15, fixed3_value);
        const int32_t t17 = PX_MIN(t16, fixed4_value);
        const bool t18 = t17 < t16;
        const int32_t t19 = PX_MAX(t12, 0);
        const int32_t t20 = (int32_t)((int64_t)PX_MIN(t19, fixed5_value) * (int64_t)fixed6_value);
        const uint16_t t21 = (uint16_t)PX_LOAD(uint16_t, image_in[(int32_t)((int64_t)t20 + (int64_t)t17)]);
        const uint8_t t22 = (uint8_t)(t21 >> 8);
        const uint8_t t23 = (uint8_t)((t11 && t13) && t14 ? ((t18 ? t22 : t21) & 255) : warp_affine_colour_0_value);
        const int32_t t24 = t10 + 1;
        const bool t25 = (0 <= t24) && (t24 < image_width_value);
        const int32_t t26 = PX_MAX(t24, 0);
        const bool t27 = t17 < PX_MIN(t26, fixed3_value);
        const uint8_t t28 = (uint8_t)((t25 && t13) && t14 ? ((t27 ? t22 : t21) & 255) : warp_affine_colour_0_value);
        const int32_t t29 = (int32_t)(((uint32_t)t9 * (uint32_t)(t23 * 256)) >> 16) + (int32_t)(((uint32_t)t8 * (uint32_t)(t28 * 256)) >> 16);
        const int32_t t30 = t12 + 1;
        const bool t31 = 0 <= t30;
        const bool t32 = t30 < image_height_value;
        const int32_t t33 = PX_MAX(t30, 0);
        const int32_t t34 = (int32_t)((int64_t)PX_MIN(t33, fixed5_value) * (int64_t)fixed6_value);
        const uint16_t t35 = (uint16_t)PX_LOAD(uint16_t, image_in[(int32_t)((int64_t)t34 + (int64_t)t17)]);
        const uint8_t t36 = (uint8_t)(t35 >> 8);
        const uint8_t t37 = (uint8_t)((t11 && t31) && t32 ? ((t18 ? t36 : t35) & 255) : warp_affine_colour_0_value);
        const uint8_t t38 = (uint8_t)((t25 && t31) && t32 ? ((t27 ? t36 : t35) & 255) : warp_affine_colour_0_value);
        const int32_t t39 = (int32_t)(((uint32_t)t9 * (uint32_t)(t37 * 256)) >> 16) + (int32_t)(((uint32_t)t8 * (uint32_t)(t38 * 256)) >> 16);
        const int32_t t40 = (int32_t)(((uint32_t)(t4 ^ 65535) * (uint32_t)(t29 & 65535)) >> 16) + (int32_t)(((uint32_t)t4 * (uint32_t)(t39 & 65535)) >> 16);
        out[x] = (uint8_t)(((t40 + 131) & 65535) >> 8);
    }
}

/* warp_affine: u8 into the buffer dst. */
PX_ROW_FUNCTION warp_affine4_row(uint8_t *restrict out,
    const float *restrict warp_affine_in, float fixed_value,
    const float *restrict warp_affine2_in, float fixed2_value, int32_t image_width_value,
    int32_t image_height_value, const uint8_t *restrict image_in, int32_t fixed3_value,
    int32_t fixed4_value, int32_t fixed5_value, uint8_t warp_affine_colour_0_value,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
    PX_SCALAR for (; x < count; x++) {
        const float t1 = warp_affine_in[x] + fixed_value;
        const float t2 = PX_MAX((-4.0f), t1);
        const int32_t t3 = px_round_s32_f32(PX_MIN(t2, 1.04858e+06f) * 1024.0f);
        const uint16_t t4 = (uint16_t)((t3 & 1023) * 64);
        const float t5 = warp_affine2_in[x] + fixed2_value;
        const float t6 = PX_MAX((-4.0f), t5);
        const int32_t t7 = px_round_s32_f32(PX_MIN(t6, 1.04858e+06f) * 1024.0f);
        const uint16_t t8 = (uint16_t)((t7 & 1023) * 64);
        const uint16_t t9 = (uint16_t)(t8 ^ 65535);
        const int32_t t10 = t7 >> 10;
        const bool t11 = (0 <= t10) && (t10 < image_width_value);
        const int32_t t12 = t3 >> 10;
        const bool t13 = 0 <= t12;
        const bool t14 = t12 < image_height_value;
        const int32_t t15 = PX_MAX(t12, 0);
        const int64_t t16 = (int64_t)PX_MIN(t15, fixed3_value) * (int64_t)fixed4_value;
        const int32_t t17 = PX_MAX(t10, 0);
        const int32_t t18 = PX_MIN(t17, fixed5_value);
        const uint8_t t19 = (uint8_t)((t11 && t13) && t14 ? image_in[t16 + (int64_t)t18] : warp_affine_colour_0_value);
        const int32_t t20 = t10 + 1;
        const bool t21 = (0 <= t20) && (t20 < image_width_value);
        const int32_t t22 = PX_MAX(t20, 0);
        const int32_t t23 = PX_MIN(t22, fixed5_value);
        const uint8_t t24 = (uint8_t)((t21 && t13) && t14 ? image_in[t16 + (int64_t)t23] : warp_affine_colour_0_value);
        const int32_t t25 = (int32_t)(((uint32_t)t9 * (uint32_t)(t19 * 256)) >> 16) + (int32_t)(((uint32_t)t8 * (uint32_t)(t24 * 256)) >> 16);
        const int32_t t26 = t12 + 1;
        const bool t27 = 0 <= t26;
        const bool t28 = t26 < image_height_value;
        const int32_t t29 = PX_MAX(t26, 0);
        const int64_t t30 = (int64_t)PX_MIN(t29, fixed3_value) * (int64_t)fixed4_value;
        const uint8_t t31 = (uint8_t)((t11 && t27) && t28 ? image_in[t30 + (int64_t)t18] : warp_affine_colour_0_value);
        const uint8_t t32 = (uint8_t)((t21 && t27) && t28 ? image_in[t30 + (int64_t)t23] : warp_affine_colour_0_value);
        const int32_t t33 = (int32_t)(((uint32_t)t9 * (uint32_t)(t31 * 256)) >> 16) + (int32_t)(((uint32_t)t8 * (uint32_t)(t32 * 256)) >> 16);
        const int32_t t34 = (int32_t)(((uint32_t)(t4 ^ 65535) * (uint32_t)(t25 & 65535)) >> 16) + (int32_t)(((uint32_t)t4 * (uint32_t)(t33 & 65535)) >> 16);
        out[x] = (uint8_t)(((t34 + 131) & 65535) >> 8);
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
    const double fixed4_value PX_MAY_BE_UNUSED = args->fixed4_value;
    const double fixed5_value PX_MAY_BE_UNUSED = args->fixed5_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t image_last_column_value PX_MAY_BE_UNUSED = args->image_last_column_value;
    const int32_t fixed6_value PX_MAY_BE_UNUSED = args->fixed6_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const uint8_t warp_affine_colour_0_value PX_MAY_BE_UNUSED = args->warp_affine_colour_0_value;
    const int32_t fixed7_value PX_MAY_BE_UNUSED = args->fixed7_value;
    const int32_t fixed8_value PX_MAY_BE_UNUSED = args->fixed8_value;
    const uint16_t fixed9_value PX_MAY_BE_UNUSED = args->fixed9_value;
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
                warp_affine3_row((uint8_t *)px_row(dst_rows, y), t6, (float)t10, t7, (float)t11,
                    image_width_value, image_height_value, image_last_column_value, fixed6_value, t1,
                    image_last_row_value, t2, warp_affine_colour_0_value, fixed7_value, fixed8_value, t8,
                    fixed9_value, warp_affine_width_value);
            } else {
                const double t12 = (double)y;
                const double t13 = t12 * fixed2_value + fixed3_value;
                const double t14 = t12 * fixed4_value + fixed5_value;
                warp_affine4_row((uint8_t *)px_row(dst_rows, y), t6, (float)t13, t7, (float)t14,
                    image_width_value, image_height_value, t1, image_last_row_value, t2,
                    image_last_column_value, warp_affine_colour_0_value, warp_affine_width_value);
            }
        }
    }
    return 0;
}
