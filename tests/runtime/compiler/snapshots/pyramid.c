/* pyr_down: u8 into a ring of 5 rows; u8 into a ring of 5 rows; u8 into a ring of 5 rows. */
PX_ROW_FUNCTION pyr_down_row(uint8_t *restrict out0, uint8_t *restrict out1,
    uint8_t *restrict out2, const uint8_t *restrict image_in,
    px_ahead ahead1 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 3 * abreast * V8);
            V_ABREAST(x, V8) {
                v_store(vu8, &out0[x], v_load_channel(vu8, &image_in[3 * x], 3, 0));
                v_store(vu8, &out1[x], v_load_channel(vu8, &image_in[3 * x], 3, 1));
                v_store(vu8, &out2[x], v_load_channel(vu8, &image_in[3 * x], 3, 2));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out0[x] = (uint8_t)(image_in[3 * x]);
        out1[x] = (uint8_t)(image_in[3 * x + 1]);
        out2[x] = (uint8_t)(image_in[3 * x + 2]);
    }
}

/* pyr_down: u16 into a ring of 1 row. */
PX_ROW_FUNCTION pyr_down2_row(uint16_t *restrict out,
    const uint8_t *restrict pyr_down_in, const uint8_t *restrict pyr_down_up1,
    const uint8_t *restrict pyr_down_down1, const uint8_t *restrict pyr_down_up2,
    const uint8_t *restrict pyr_down_down2, px_ahead ahead1 PX_FOR_VECTORS,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 1 * abreast * V8);
            V_ABREAST(x, V8) {
                const vu8 v1 = v_load(vu8, &pyr_down_in[x]);
                const vu8 v2 = v_load(vu8, &pyr_down_up1[x]);
                const vu8 v3 = v_load(vu8, &pyr_down_down1[x]);
                const vu16 v4 = (v_unpack_low(u16, 8, v1) * 6) + (vu16)v_dot_bytes(0, v2, 4, v3, 4);
                const vu8 v5 = v_load(vu8, &pyr_down_up2[x]);
                const vu8 v6 = v_load(vu8, &pyr_down_down2[x]);
                const vu16 v7 = v4 + (vu16)v_dot_bytes(0, v5, 1, v6, 1);
                const vu16 v8 = (v_unpack_high(u16, 8, v1) * 6) + (vu16)v_dot_bytes(1, v2, 4, v3, 4);
                const vu16 v9 = v8 + (vu16)v_dot_bytes(1, v5, 1, v6, 1);
                v_store(vu16, &out[x], (vu16)v_zip_segments(0, v7, v9));
                v_store(vu16, &out[x + V16], (vu16)v_zip_segments(1, v7, v9));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(pyr_down_in[x] * 6 + (pyr_down_up1[x] + pyr_down_down1[x]) * 4 + (pyr_down_up2[x] + pyr_down_down2[x]));
        out[x] = t1;
    }
}

/* pyr_down: u16 into a ring of 1 row. */
PX_ROW_FUNCTION pyr_down3_row(uint16_t *restrict out,
    const uint8_t *restrict pyr_down_in, const uint8_t *restrict pyr_down_up1,
    const uint8_t *restrict pyr_down_down1, const uint8_t *restrict pyr_down_up2,
    const uint8_t *restrict pyr_down_down2, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vu8 v1 = v_load(vu8, &pyr_down_in[x]);
                const vu8 v2 = v_load(vu8, &pyr_down_up1[x]);
                const vu8 v3 = v_load(vu8, &pyr_down_down1[x]);
                const vu16 v4 = (v_unpack_low(u16, 8, v1) * 6) + (vu16)v_dot_bytes(0, v2, 4, v3, 4);
                const vu8 v5 = v_load(vu8, &pyr_down_up2[x]);
                const vu8 v6 = v_load(vu8, &pyr_down_down2[x]);
                const vu16 v7 = v4 + (vu16)v_dot_bytes(0, v5, 1, v6, 1);
                const vu16 v8 = (v_unpack_high(u16, 8, v1) * 6) + (vu16)v_dot_bytes(1, v2, 4, v3, 4);
                const vu16 v9 = v8 + (vu16)v_dot_bytes(1, v5, 1, v6, 1);
                v_store(vu16, &out[x], (vu16)v_zip_segments(0, v7, v9));
                v_store(vu16, &out[x + V16], (vu16)v_zip_segments(1, v7, v9));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(pyr_down_in[x] * 6 + (pyr_down_up1[x] + pyr_down_down1[x]) * 4 + (pyr_down_up2[x] + pyr_down_down2[x]));
        out[x] = t1;
    }
}

/* pyr_down: u8 x 3 into the buffer dst. */
PX_ROW_FUNCTION pyr_down5_row(uint8_t *restrict out,
    const uint16_t *restrict pyr_down_in, const uint16_t *restrict pyr_down2_in,
    const uint16_t *restrict pyr_down3_in, px_ahead ahead1 PX_FOR_VECTORS,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 2 * abreast * V8);
            V_ABREAST(x, V8) {
                const vu16 v1 = v_load_channel(vu16, &pyr_down_in[2 * x], 2, 0);
                const vu16 v2 = v_load_channel(vu16, &pyr_down_in[2 * x - 2], 2, 1);
                const vu16 v3 = v_load_channel(vu16, &pyr_down_in[2 * x], 2, 1);
                const vu16 v4 = v_load_channel(vu16, &pyr_down_in[2 * x - 2], 2, 0);
                const vu16 v5 = v_load_channel(vu16, &pyr_down_in[2 * x + 2], 2, 0);
                const vu16 v6 = (((v1 * 6) + ((v2 + v3) * 4)) + (v4 + v5)) + 128;
                const vu16 v7 = v_load_channel(vu16, &pyr_down_in[2 * x + 2 * V16], 2, 0);
                const vu16 v8 = v_load_channel(vu16, &pyr_down_in[2 * x + 2 * V16 - 2], 2, 1);
                const vu16 v9 = v_load_channel(vu16, &pyr_down_in[2 * x + 2 * V16], 2, 1);
                const vu16 v10 = v_load_channel(vu16, &pyr_down_in[2 * x + 2 * V16 - 2], 2, 0);
                const vu16 v11 = v_load_channel(vu16, &pyr_down_in[2 * x + 2 * V16 + 2], 2, 0);
                const vu16 v12 = (((v7 * 6) + ((v8 + v9) * 4)) + (v10 + v11)) + 128;
                const vu8 v13 = v_pack_exact(u8, (vs16)(v6 >> 8), (vs16)(v12 >> 8));
                const vu8 v14 = (vu8)v_in_order(v13);
                const vu16 v15 = v_load_channel(vu16, &pyr_down2_in[2 * x], 2, 0);
                const vu16 v16 = v_load_channel(vu16, &pyr_down2_in[2 * x - 2], 2, 1);
                const vu16 v17 = v_load_channel(vu16, &pyr_down2_in[2 * x], 2, 1);
                const vu16 v18 = v_load_channel(vu16, &pyr_down2_in[2 * x - 2], 2, 0);
                const vu16 v19 = v_load_channel(vu16, &pyr_down2_in[2 * x + 2], 2, 0);
                const vu16 v20 = ((v15 * 6) + ((v16 + v17) * 4)) + (v18 + v19);
                const vu16 v21 = v_load_channel(vu16, &pyr_down2_in[2 * x + 2 * V16], 2, 0);
                const vu16 v22 = v_load_channel(vu16, &pyr_down2_in[2 * x + 2 * V16 - 2], 2, 1);
                const vu16 v23 = v_load_channel(vu16, &pyr_down2_in[2 * x + 2 * V16], 2, 1);
                const vu16 v24 = v_load_channel(vu16, &pyr_down2_in[2 * x + 2 * V16 - 2], 2, 0);
                const vu16 v25 = v_load_channel(vu16, &pyr_down2_in[2 * x + 2 * V16 + 2], 2, 0);
                const vu16 v26 = ((v21 * 6) + ((v22 + v23) * 4)) + (v24 + v25);
                const vu8 v27 = v_pack_exact(u8, (vs16)((v20 + 128) >> 8), (vs16)((v26 + 128) >> 8));
                const vu8 v28 = (vu8)v_in_order(v27);
                const vu16 v29 = v_load_channel(vu16, &pyr_down3_in[2 * x], 2, 0);
                const vu16 v30 = v_load_channel(vu16, &pyr_down3_in[2 * x - 2], 2, 1);
                const vu16 v31 = v_load_channel(vu16, &pyr_down3_in[2 * x], 2, 1);
                const vu16 v32 = v_load_channel(vu16, &pyr_down3_in[2 * x - 2], 2, 0);
                const vu16 v33 = v_load_channel(vu16, &pyr_down3_in[2 * x + 2], 2, 0);
                const vu16 v34 = ((v29 * 6) + ((v30 + v31) * 4)) + (v32 + v33);
                const vu16 v35 = v_load_channel(vu16, &pyr_down3_in[2 * x + 2 * V16], 2, 0);
                const vu16 v36 = v_load_channel(vu16, &pyr_down3_in[2 * x + 2 * V16 - 2], 2, 1);
                const vu16 v37 = v_load_channel(vu16, &pyr_down3_in[2 * x + 2 * V16], 2, 1);
                const vu16 v38 = v_load_channel(vu16, &pyr_down3_in[2 * x + 2 * V16 - 2], 2, 0);
                const vu16 v39 = v_load_channel(vu16, &pyr_down3_in[2 * x + 2 * V16 + 2], 2, 0);
                const vu16 v40 = ((v35 * 6) + ((v36 + v37) * 4)) + (v38 + v39);
                const vu8 v41 = v_pack_exact(u8, (vs16)((v34 + 128) >> 8), (vs16)((v40 + 128) >> 8));
                const vu8 v42 = (vu8)v_in_order(v41);
                v_store_channels(&out[3 * x], v14, v28, v42);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(pyr_down_in[2 * x] * 6 + (pyr_down_in[2 * x - 1] + pyr_down_in[2 * x + 1]) * 4);
        const uint8_t t2 = (uint8_t)((t1 + (pyr_down_in[2 * x - 2] + pyr_down_in[2 * x + 2]) + 128) >> 8);
        const uint16_t t3 = (uint16_t)(pyr_down2_in[2 * x] * 6 + (pyr_down2_in[2 * x - 1] + pyr_down2_in[2 * x + 1]) * 4);
        const uint8_t t4 = (uint8_t)((t3 + (pyr_down2_in[2 * x - 2] + pyr_down2_in[2 * x + 2]) + 128) >> 8);
        const uint16_t t5 = (uint16_t)(pyr_down3_in[2 * x] * 6 + (pyr_down3_in[2 * x - 1] + pyr_down3_in[2 * x + 1]) * 4);
        const uint8_t t6 = (uint8_t)((t5 + (pyr_down3_in[2 * x - 2] + pyr_down3_in[2 * x + 2]) + 128) >> 8);
        out[3 * x] = t2;
        out[3 * x + 1] = t4;
        out[3 * x + 2] = t6;
    }
}

PX_HELPER void mirror_u16_sides(uint16_t *row, ptrdiff_t width)
{
    PX_MIRROR_SIDES(uint16_t, row, width, 1, 2, 2);
}

/* Banded phase: pyr_down. */
static int pyr_down_phase(const void *arguments, void *scratch, int band, int bands)
{
    const pyr_down_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t common_steps_value PX_MAY_BE_UNUSED = args->common_steps_value;
    const int32_t dst_height_value PX_MAY_BE_UNUSED = args->dst_height_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t prefetch_bytes_value PX_MAY_BE_UNUSED = args->prefetch_bytes_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t dst_last_row_value PX_MAY_BE_UNUSED = args->dst_last_row_value;
    const int32_t prefetch_start_value PX_MAY_BE_UNUSED = args->prefetch_start_value;
    const int32_t prefetch_bytes2_value PX_MAY_BE_UNUSED = args->prefetch_bytes2_value;
    const int32_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const int32_t prefetch_bytes3_value PX_MAY_BE_UNUSED = args->prefetch_bytes3_value;
    const int32_t dst_width_value PX_MAY_BE_UNUSED = args->dst_width_value;
    const int32_t pyr_down_stride_value PX_MAY_BE_UNUSED = args->pyr_down_stride_value;
    const int32_t pyr_down_stride2_value PX_MAY_BE_UNUSED = args->pyr_down_stride2_value;
    unsigned char *spare = scratch;
    const px_rows pyr_down_ring = px_ring(&spare, pyr_down_stride_value, 5, 0);
    const px_rows pyr_down2_ring = px_ring(&spare, pyr_down_stride_value, 5, 0);
    const px_rows pyr_down3_ring = px_ring(&spare, pyr_down_stride_value, 5, 0);
    const px_rows pyr_down4_ring = px_ring(&spare, pyr_down_stride2_value, 1, 64);
    const px_rows pyr_down5_ring = px_ring(&spare, pyr_down_stride2_value, 1, 64);
    const px_rows pyr_down6_ring = px_ring(&spare, pyr_down_stride2_value, 1, 64);
    const px_span steps = px_share(common_steps_value, dst_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start - 2; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* pyr_down: u8 into a ring of 5 rows; u8 into a ring of 5 rows; u8 into a ring of 5 rows. */
        PX_ROWS(y, step, steps, 2, 1, 2, image_height_value) {
            const uint8_t t1 = (uint8_t)(y % 5);
            const int32_t t2 = y + 2;
            pyr_down_row((uint8_t *)px_row(pyr_down_ring, t1), (uint8_t *)px_row(pyr_down2_ring, t1),
                (uint8_t *)px_row(pyr_down3_ring, t1), (uint8_t *)px_row(image_rows, y),
                PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t2, image_last_row_value)), 0, prefetch_bytes_value),
                image_width_value);
        }
        /* pyr_down: u16 into a ring of 1 row. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            const int32_t t3 = y * 2;
            const int32_t t4 = t3 - 1;
            const int32_t t5 = PX_MAX(t4, (int32_t)-t4);
            const int32_t t6 = t5 % fixed_value;
            const int32_t t7 = fixed2_value - t6;
            const int32_t t8 = PX_MIN(t6, t7);
            const int32_t t9 = PX_MAX(t8, 0);
            const int32_t t10 = t3 + 1;
            const int32_t t11 = t10 % fixed_value;
            const int32_t t12 = fixed2_value - t11;
            const int32_t t13 = PX_MIN(t11, t12);
            const int32_t t14 = PX_MAX(t13, 0);
            const int32_t t15 = t3 - 2;
            const int32_t t16 = PX_MAX(t15, (int32_t)-t15);
            const int32_t t17 = t16 % fixed_value;
            const int32_t t18 = fixed2_value - t17;
            const int32_t t19 = PX_MIN(t17, t18);
            const int32_t t20 = PX_MAX(t19, 0);
            const int32_t t21 = t3 + 2;
            const int32_t t22 = t21 % fixed_value;
            const int32_t t23 = fixed2_value - t22;
            const int32_t t24 = PX_MIN(t22, t23);
            const int32_t t25 = PX_MAX(t24, 0);
            const int32_t t26 = y + 1;
            pyr_down2_row((uint16_t *)px_row(pyr_down4_ring, 0),
                (uint8_t *)px_row(pyr_down_ring, t3 % 5), (uint8_t *)px_row(pyr_down_ring, t9 % 5),
                (uint8_t *)px_row(pyr_down_ring, t14 % 5), (uint8_t *)px_row(pyr_down_ring, t20 % 5),
                (uint8_t *)px_row(pyr_down_ring, t25 % 5),
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t26, dst_last_row_value)), prefetch_start_value, prefetch_bytes2_value),
                image_width_value);
            mirror_u16_sides((uint16_t *)px_row(pyr_down4_ring, 0), image_width_value);
        }
        /* pyr_down: u16 into a ring of 1 row. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            const int32_t t27 = y * 2;
            const int32_t t28 = t27 - 1;
            const int32_t t29 = PX_MAX(t28, (int32_t)-t28);
            const int32_t t30 = t29 % fixed_value;
            const int32_t t31 = fixed2_value - t30;
            const int32_t t32 = PX_MIN(t30, t31);
            const int32_t t33 = PX_MAX(t32, 0);
            const int32_t t34 = t27 + 1;
            const int32_t t35 = t34 % fixed_value;
            const int32_t t36 = fixed2_value - t35;
            const int32_t t37 = PX_MIN(t35, t36);
            const int32_t t38 = PX_MAX(t37, 0);
            const int32_t t39 = t27 - 2;
            const int32_t t40 = PX_MAX(t39, (int32_t)-t39);
            const int32_t t41 = t40 % fixed_value;
            const int32_t t42 = fixed2_value - t41;
            const int32_t t43 = PX_MIN(t41, t42);
            const int32_t t44 = PX_MAX(t43, 0);
            const int32_t t45 = t27 + 2;
            const int32_t t46 = t45 % fixed_value;
            const int32_t t47 = fixed2_value - t46;
            const int32_t t48 = PX_MIN(t46, t47);
            const int32_t t49 = PX_MAX(t48, 0);
            pyr_down3_row((uint16_t *)px_row(pyr_down5_ring, 0),
                (uint8_t *)px_row(pyr_down2_ring, t27 % 5),
                (uint8_t *)px_row(pyr_down2_ring, t33 % 5),
                (uint8_t *)px_row(pyr_down2_ring, t38 % 5),
                (uint8_t *)px_row(pyr_down2_ring, t44 % 5),
                (uint8_t *)px_row(pyr_down2_ring, t49 % 5), image_width_value);
            mirror_u16_sides((uint16_t *)px_row(pyr_down5_ring, 0), image_width_value);
        }
        /* pyr_down: u16 into a ring of 1 row. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            const int32_t t50 = y * 2;
            const int32_t t51 = t50 - 1;
            const int32_t t52 = PX_MAX(t51, (int32_t)-t51);
            const int32_t t53 = t52 % fixed_value;
            const int32_t t54 = fixed2_value - t53;
            const int32_t t55 = PX_MIN(t53, t54);
            const int32_t t56 = PX_MAX(t55, 0);
            const int32_t t57 = t50 + 1;
            const int32_t t58 = t57 % fixed_value;
            const int32_t t59 = fixed2_value - t58;
            const int32_t t60 = PX_MIN(t58, t59);
            const int32_t t61 = PX_MAX(t60, 0);
            const int32_t t62 = t50 - 2;
            const int32_t t63 = PX_MAX(t62, (int32_t)-t62);
            const int32_t t64 = t63 % fixed_value;
            const int32_t t65 = fixed2_value - t64;
            const int32_t t66 = PX_MIN(t64, t65);
            const int32_t t67 = PX_MAX(t66, 0);
            const int32_t t68 = t50 + 2;
            const int32_t t69 = t68 % fixed_value;
            const int32_t t70 = fixed2_value - t69;
            const int32_t t71 = PX_MIN(t69, t70);
            const int32_t t72 = PX_MAX(t71, 0);
            pyr_down3_row((uint16_t *)px_row(pyr_down6_ring, 0),
                (uint8_t *)px_row(pyr_down3_ring, t50 % 5),
                (uint8_t *)px_row(pyr_down3_ring, t56 % 5),
                (uint8_t *)px_row(pyr_down3_ring, t61 % 5),
                (uint8_t *)px_row(pyr_down3_ring, t67 % 5),
                (uint8_t *)px_row(pyr_down3_ring, t72 % 5), image_width_value);
            mirror_u16_sides((uint16_t *)px_row(pyr_down6_ring, 0), image_width_value);
        }
        /* pyr_down: u8 x 3 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            const int32_t t73 = y + 1;
            pyr_down5_row((uint8_t *)px_row(dst_rows, y), (uint16_t *)px_row(pyr_down4_ring, 0),
                (uint16_t *)px_row(pyr_down5_ring, 0), (uint16_t *)px_row(pyr_down6_ring, 0),
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t73, dst_last_row_value)), 0, prefetch_bytes3_value),
                dst_width_value);
        }
    }
    return 0;
}
