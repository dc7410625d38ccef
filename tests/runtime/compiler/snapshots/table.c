/* colour_map: s32 into the buffer colour_map. */
PX_ROW_FUNCTION colour_map_row(int32_t *restrict out,
    const int32_t *restrict colour_map_in, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_RUNS(x, count, abreast * V8) {
            V_KEPT(vu32, kept1);
            V_KEPT(vu32, kept2);
            V_KEPT(vu32, kept3);
            V_KEPT(vu32, kept4);
            V_IN_RUN(i, x, V8) {
                const vf32 v1 = __builtin_convertvector((vs32)(v_ramp(32) + v_splat(vu32, x)), vf32);
                const vs32 v2 = v_nearest_s32(v_min_f32(v1 - 0.0f, v_splat(vf32, 255.0f)));
                const vs32 v3 = (vs32)(v_ramp(32) + v_splat(vu32, x + 1 * V32));
                const vf32 v4 = v_min_f32(__builtin_convertvector(v3, vf32) - 0.0f, v_splat(vf32, 255.0f));
                const vs32 v5 = v_max_s32(v_nearest_s32(v4), v_splat(vs32, 0));
                const vs32 v6 = (vs32)(v_ramp(32) + v_splat(vu32, x + 2 * V32));
                const vf32 v7 = v_min_f32(__builtin_convertvector(v6, vf32) - 0.0f, v_splat(vf32, 255.0f));
                const vs32 v8 = v_max_s32(v_nearest_s32(v7), v_splat(vs32, 0));
                const vs32 v9 = (vs32)(v_ramp(32) + v_splat(vu32, x + 3 * V32));
                const vf32 v10 = v_min_f32(__builtin_convertvector(v9, vf32) - 0.0f, v_splat(vf32, 255.0f));
                const vs32 v11 = v_max_s32(v_nearest_s32(v10), v_splat(vs32, 0));
                kept1[i] = (vu32)v_max_s32(v2, v_splat(vs32, 0));
                kept2[i] = (vu32)v5;
                kept3[i] = (vu32)v8;
                kept4[i] = (vu32)v11;
            }
            V_IN_RUN(i, x, V8) {
                const vu32 v12 = v_look_up(32, 32, colour_map_in, 1024, kept1[i]);
                v_store(vu32, &out[x], v12);
                const vu32 v13 = v_look_up(32, 32, colour_map_in, 1024, kept2[i]);
                v_store(vu32, &out[x + V32], v13);
                const vu32 v14 = v_look_up(32, 32, colour_map_in, 1024, kept3[i]);
                v_store(vu32, &out[x + 2 * V32], v14);
                const vu32 v15 = v_look_up(32, 32, colour_map_in, 1024, kept4[i]);
                v_store(vu32, &out[x + 3 * V32], v15);
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (int32_t)(colour_map_in[px_round_u8_f32((float)x - 0.0f)]);
    }
}

/* Serial phase: colour_map. */
static int colour_map_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const colour_map_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows colour_map_rows = args->colour_map_rows;
    const px_rows colour_map2_rows = args->colour_map2_rows;
    int32_t *const t1 = (int32_t *)px_row(colour_map2_rows, 0);
    const px_span steps = px_share(1, 1, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* colour_map: s32 into the buffer colour_map. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            colour_map_row((int32_t *)px_row(colour_map_rows, y), t1, 256);
        }
    }
    return 0;
}

/* colour_map: u8 into the buffer colour_map; u8 into the buffer colour_map; u8 into the
 * buffer colour_map. */
PX_ROW_FUNCTION colour_map2_row(uint8_t *restrict out0, uint8_t *restrict out1,
    uint8_t *restrict out2, const int32_t *restrict colour_map_in, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vu32 v1 = (vu32)v_load(vs32, &colour_map_in[x]);
                const vu32 v2 = (vu32)v_load(vs32, &colour_map_in[x + V32]);
                const vs16 v3 = v_pack_exact(s16, (vs32)(v1 >> 16), (vs32)(v2 >> 16));
                const vu32 v4 = (vu32)v_load(vs32, &colour_map_in[x + 2 * V32]);
                const vu32 v5 = (vu32)v_load(vs32, &colour_map_in[x + 3 * V32]);
                const vs16 v6 = v_pack_exact(s16, (vs32)(v4 >> 16), (vs32)(v5 >> 16));
                const vu8 v7 = v_pack_exact(u8, v3, v6);
                v_store(vu8, &out0[x], (vu8)v_in_order_twice(v7));
                const vu16 v8 = v_pack_exact(u16, (vs32)(v1 >> 8), (vs32)(v2 >> 8));
                const vu16 v9 = v_pack_exact(u16, (vs32)(v4 >> 8), (vs32)(v5 >> 8));
                const vu8 v10 = v_pack_exact(u8, (vs16)((vu16)v_in_order(v8) & 255), (vs16)((vu16)v_in_order(v9) & 255));
                v_store(vu8, &out1[x], (vu8)v_in_order(v10));
                const vs16 v11 = v_pack_exact(s16, (vs32)(v1 & 255), (vs32)(v2 & 255));
                const vs16 v12 = v_pack_exact(s16, (vs32)(v4 & 255), (vs32)(v5 & 255));
                const vu8 v13 = v_pack_exact(u8, v11, v12);
                v_store(vu8, &out2[x], (vu8)v_in_order_twice(v13));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const int32_t t1 = colour_map_in[x];
        out0[x] = (uint8_t)(t1 >> 16);
        out1[x] = (uint8_t)((t1 >> 8) & 255);
        out2[x] = (uint8_t)(t1 & 255);
    }
}

/* Serial phase: colour_map. */
static int colour_map2_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const colour_map2_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows colour_map_rows = args->colour_map_rows;
    const px_rows colour_map2_rows = args->colour_map2_rows;
    const px_rows colour_map3_rows = args->colour_map3_rows;
    const px_rows colour_map4_rows = args->colour_map4_rows;
    int32_t *const t1 = (int32_t *)px_row(colour_map4_rows, 0);
    const px_span steps = px_share(1, 1, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* colour_map: u8 into the buffer colour_map; u8 into the buffer colour_map; u8 into the
         * buffer colour_map. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            colour_map2_row((uint8_t *)px_row(colour_map_rows, y),
                (uint8_t *)px_row(colour_map2_rows, y), (uint8_t *)px_row(colour_map3_rows, y), t1,
                256);
        }
    }
    return 0;
}

/* colour_map: u8 x 3 into the buffer dst. */
PX_ROW_FUNCTION colour_map3_row(uint8_t *restrict out,
    const uint8_t *restrict colour_map_in, const uint8_t *restrict image_in,
    const uint8_t *restrict colour_map2_in, const uint8_t *restrict colour_map3_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vu8 v1 = v_load(vu8, &image_in[x]);
                const vu8 v2 = v_look_up_8((const uint8_t *)colour_map_in, 256, v1);
                const vu8 v3 = v_look_up_8((const uint8_t *)colour_map2_in, 256, v1);
                const vu8 v4 = v_look_up_8((const uint8_t *)colour_map3_in, 256, v1);
                v_store_channels(&out[3 * x], v2, v3, v4);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint8_t t1 = image_in[x];
        out[3 * x] = (uint8_t)(colour_map_in[t1]);
        out[3 * x + 1] = (uint8_t)(colour_map2_in[t1]);
        out[3 * x + 2] = (uint8_t)(colour_map3_in[t1]);
    }
}

/* Banded phase: colour_map. */
static int colour_map3_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const colour_map3_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows colour_map_rows = args->colour_map_rows;
    const px_rows image_rows = args->image_rows;
    const px_rows colour_map2_rows = args->colour_map2_rows;
    const px_rows colour_map3_rows = args->colour_map3_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    uint8_t *const t1 = (uint8_t *)px_row(colour_map_rows, 0);
    uint8_t *const t2 = (uint8_t *)px_row(colour_map2_rows, 0);
    uint8_t *const t3 = (uint8_t *)px_row(colour_map3_rows, 0);
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* colour_map: u8 x 3 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            colour_map3_row((uint8_t *)px_row(dst_rows, y), t1, (uint8_t *)px_row(image_rows, y), t2,
                t3, image_width_value);
        }
    }
    return 0;
}
