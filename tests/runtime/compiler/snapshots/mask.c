/* dilate: bool into the buffer dilate. */
PX_ROW_FUNCTION dilate_row(uint8_t *restrict out, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V8) {
        V_BLOCKS(x, count, V8) {
            const vs16 v1 = (vs16)((vs16)(v_ramp(16) + v_splat(vu16, x)) == 0);
            const vs16 v2 = (vs16)(v_ramp(16) + v_splat(vu16, x + 1 * V16));
            const vs8 v3 = v_pack_exact(s8, v1, (vs16)(v2 == 0));
            v_store(vu8, &out[x], -(vu8)v_in_order(v3));
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)((int32_t)x == 0);
    }
}

/* dilate: u32 into the buffer dilate. */
PX_ROW_FUNCTION dilate2_row(uint32_t *restrict out, uint16_t fixed_value,
    uint32_t fixed2_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V32) {
        const vs32 v1 = v_splat(vs32, fixed_value);
        const vu32 v3 = v_splat(vu32, fixed2_value);
        V_BLOCKS(x, count, V32) {
            const vs32 v2 = (vs32)((vs32)(v_ramp(32) + v_splat(vu32, x)) == v1);
            v_store(vu32, &out[x], (vu32)v2 & v3);
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint32_t)((int32_t)x == fixed_value ? fixed2_value : (uint32_t)0);
    }
}

/* dilate: bool into the buffer dilate. */
PX_ROW_FUNCTION dilate3_row(uint8_t *restrict out, uint16_t fixed_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V8) {
        const vs16 v1 = v_splat(vs16, fixed_value);
        V_BLOCKS(x, count, V8) {
            const vs16 v2 = (vs16)((vs16)(v_ramp(16) + v_splat(vu16, x)) == v1);
            const vs16 v3 = (vs16)(v_ramp(16) + v_splat(vu16, x + 1 * V16));
            const vs8 v4 = v_pack_exact(s8, v2, (vs16)(v3 == v1));
            v_store(vu8, &out[x], -(vu8)v_in_order(v4));
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)((int32_t)x == fixed_value);
    }
}

/* Serial phase: dilate. */
static int dilate_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const dilate_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dilate_rows = args->dilate_rows;
    const px_rows dilate2_rows = args->dilate2_rows;
    const px_rows dilate3_rows = args->dilate3_rows;
    const uint16_t dilate_width_value PX_MAY_BE_UNUSED = args->dilate_width_value;
    const uint16_t dilate_last_column_value PX_MAY_BE_UNUSED = args->dilate_last_column_value;
    const uint32_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const px_span steps = px_share(1, 1, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* dilate: bool into the buffer dilate. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            dilate_row((uint8_t *)px_row(dilate_rows, y), dilate_width_value);
        }
        /* dilate: u32 into the buffer dilate. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            dilate2_row((uint32_t *)px_row(dilate2_rows, y), dilate_last_column_value, fixed_value,
                dilate_width_value);
        }
        /* dilate: bool into the buffer dilate. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            dilate3_row((uint8_t *)px_row(dilate3_rows, y), dilate_last_column_value,
                dilate_width_value);
        }
    }
    return 0;
}

/* threshold: u8 into a ring of 1 row. */
PX_ROW_FUNCTION threshold_row(uint8_t *restrict out, uint8_t threshold_level_value,
    const uint8_t *restrict image_in, px_ahead ahead1 PX_FOR_VECTORS,
    px_ahead ahead2 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        const vu8 v1 = v_splat(vu8, threshold_level_value);
        PX_PACE(ahead1, abreast * V8, count);
        PX_PACE(ahead2, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 1 * abreast * V8);
            PX_FETCH(ahead2, 1 * abreast * V8);
            V_ABREAST(x, V8) {
                v_store(vu8, &out[x], (vu8)((vs8)(v1 < v_load(vu8, &image_in[x]))));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)(threshold_level_value < image_in[x] ? 255 : 0);
    }
}

/* dilate: u32 into a ring of 6 rows. */
PX_ROW_FUNCTION dilate4_row(uint32_t *restrict out, const uint8_t *restrict in,
    ptrdiff_t width)
{
    px_pack_row(out, in, width);
}

/* dilate: u32 into a ring of 2 rows; u32 into a ring of 2 rows. */
PX_ROW_FUNCTION dilate5_row(uint32_t *restrict out0, uint32_t *restrict out1,
    const uint32_t *restrict dilate_up2, const uint32_t *restrict dilate_up1,
    const uint32_t *restrict dilate_in, const uint32_t *restrict dilate_down1,
    const uint32_t *restrict dilate_down2, uint8_t fixed_value,
    const uint32_t *restrict dilate2_in, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V32) {
        V_BLOCKS(x, count, V32) {
            const vu32 v1 = v_load(vu32, &dilate_up2[x]) & v_load(vu32, &dilate_up1[x]);
            const vu32 v2 = (v1 & v_load(vu32, &dilate_in[x])) & v_load(vu32, &dilate_down1[x]);
            const vu32 v3 = v2 & v_load(vu32, &dilate_down2[x]);
            v_store(vu32, &out0[x], v3);
            const vu32 v4 = ((v3 >> (vu32_lane)fixed_value) & 1) * INT64_C(4294967295);
            const vu32 v5 = v3 ^ ((v3 ^ v4) & v_load(vu32, &dilate2_in[x]));
            v_store(vu32, &out1[x], v5);
        }
    }
#endif
    PX_REST(x, count) {
        const uint32_t t1 = ((dilate_up2[x] & dilate_up1[x]) & dilate_in[x]) & dilate_down1[x];
        const uint32_t t2 = t1 & dilate_down2[x];
        const uint32_t t3 = (t2 ^ (((t2 >> fixed_value) & 1) * (uint32_t)INT64_C(4294967295))) & dilate2_in[x];
        out0[x] = t2;
        out1[x] = (uint32_t)(t2 ^ t3);
    }
}

/* dilate: u32 into a ring of 6 rows. */
PX_ROW_FUNCTION dilate6_row(uint32_t *restrict out, const uint8_t *restrict dilate_in,
    const uint32_t *restrict dilate2_in, const uint32_t *restrict dilate3_in,
    const uint8_t *restrict dilate4_in, px_ahead ahead1 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V32) {
        PX_PACE(ahead1, V32, count);
        V_BLOCKS(x, count, V32) {
            PX_FETCH(ahead1, 20 * V32);
            const vs32 v1 = (vs32)((vs32)v_load_widened_u32_u8(&dilate_in[x]) != 0);
            const vu32 v2 = v_load(vu32, &dilate2_in[x]);
            const vu32 v3 = v_select(vu32, (vu32)v1, (v2 & 1) * INT64_C(4294967295), v_load(vu32, &dilate2_in[x - 1]));
            const vu32 v4 = ((v3 >> 30) | ((v2 & 1073741823) * 4)) & ((v3 >> 31) | ((v2 & 2147483647) * 2));
            const vs32 v5 = (vs32)((vs32)v_load_widened_u32_u8(&dilate4_in[x]) != 0);
            const vu32 v6 = v_select(vu32, (vu32)v5, (v2 >> 31) * INT64_C(4294967295), v_load(vu32, &dilate2_in[x + 1]));
            const vu32 v7 = (v4 & v_load(vu32, &dilate3_in[x])) & ((v2 >> 1) | ((v6 & 1) * INT64_C(2147483648)));
            v_store(vu32, &out[x], v7 & ((v2 >> 2) | ((v6 & 3) * 1073741824)));
        }
    }
#endif
    PX_REST(x, count) {
        const uint32_t t1 = dilate2_in[x];
        const uint32_t t2 = dilate_in[x] ? ((t1 & 1) * (uint32_t)INT64_C(4294967295)) : dilate2_in[x - 1];
        const uint32_t t3 = ((t2 >> 30) | ((t1 & 1073741823) * 4)) & ((t2 >> 31) | ((t1 & 2147483647) * 2));
        const uint32_t t4 = dilate4_in[x] ? ((t1 >> 31) * (uint32_t)INT64_C(4294967295)) : dilate2_in[x + 1];
        const uint32_t t5 = (t3 & dilate3_in[x]) & ((t1 >> 1) | ((t4 & 1) * (uint32_t)INT64_C(2147483648)));
        out[x] = (uint32_t)(t5 & ((t1 >> 2) | ((t4 & 3) * 1073741824)));
    }
}

/* dilate: u32 into a ring of 2 rows; u32 into a ring of 2 rows. */
PX_ROW_FUNCTION dilate7_row(uint32_t *restrict out0, uint32_t *restrict out1,
    const uint32_t *restrict dilate_up2, const uint32_t *restrict dilate_up1,
    const uint32_t *restrict dilate_in, const uint32_t *restrict dilate_down1,
    const uint32_t *restrict dilate_down2, uint8_t fixed_value,
    const uint32_t *restrict dilate2_in, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V32) {
        V_BLOCKS(x, count, V32) {
            const vu32 v1 = v_load(vu32, &dilate_up2[x]) | v_load(vu32, &dilate_up1[x]);
            const vu32 v2 = (v1 | v_load(vu32, &dilate_in[x])) | v_load(vu32, &dilate_down1[x]);
            const vu32 v3 = v2 | v_load(vu32, &dilate_down2[x]);
            v_store(vu32, &out0[x], v3);
            const vu32 v4 = ((v3 >> (vu32_lane)fixed_value) & 1) * INT64_C(4294967295);
            const vu32 v5 = v3 ^ ((v3 ^ v4) & v_load(vu32, &dilate2_in[x]));
            v_store(vu32, &out1[x], v5);
        }
    }
#endif
    PX_REST(x, count) {
        const uint32_t t1 = ((dilate_up2[x] | dilate_up1[x]) | dilate_in[x]) | dilate_down1[x];
        const uint32_t t2 = t1 | dilate_down2[x];
        const uint32_t t3 = (t2 ^ (((t2 >> fixed_value) & 1) * (uint32_t)INT64_C(4294967295))) & dilate2_in[x];
        out0[x] = t2;
        out1[x] = (uint32_t)(t2 ^ t3);
    }
}

/* dilate: u32 into a ring of 1 row. */
PX_ROW_FUNCTION dilate8_row(uint32_t *restrict out, const uint8_t *restrict dilate_in,
    const uint32_t *restrict dilate2_in, const uint32_t *restrict dilate3_in,
    const uint8_t *restrict dilate4_in, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    if (count >= V32) {
        V_BLOCKS(x, count, V32) {
            const vs32 v1 = (vs32)((vs32)v_load_widened_u32_u8(&dilate_in[x]) != 0);
            const vu32 v2 = v_load(vu32, &dilate2_in[x]);
            const vu32 v3 = v_select(vu32, (vu32)v1, (v2 & 1) * INT64_C(4294967295), v_load(vu32, &dilate2_in[x - 1]));
            const vu32 v4 = ((v3 >> 30) | ((v2 & 1073741823) * 4)) | ((v3 >> 31) | ((v2 & 2147483647) * 2));
            const vs32 v5 = (vs32)((vs32)v_load_widened_u32_u8(&dilate4_in[x]) != 0);
            const vu32 v6 = v_select(vu32, (vu32)v5, (v2 >> 31) * INT64_C(4294967295), v_load(vu32, &dilate2_in[x + 1]));
            const vu32 v7 = (v4 | v_load(vu32, &dilate3_in[x])) | ((v2 >> 1) | ((v6 & 1) * INT64_C(2147483648)));
            v_store(vu32, &out[x], v7 | ((v2 >> 2) | ((v6 & 3) * 1073741824)));
        }
    }
#endif
    PX_REST(x, count) {
        const uint32_t t1 = dilate2_in[x];
        const uint32_t t2 = dilate_in[x] ? ((t1 & 1) * (uint32_t)INT64_C(4294967295)) : dilate2_in[x - 1];
        const uint32_t t3 = ((t2 >> 30) | ((t1 & 1073741823) * 4)) | ((t2 >> 31) | ((t1 & 2147483647) * 2));
        const uint32_t t4 = dilate4_in[x] ? ((t1 >> 31) * (uint32_t)INT64_C(4294967295)) : dilate2_in[x + 1];
        const uint32_t t5 = (t3 | dilate3_in[x]) | ((t1 >> 1) | ((t4 & 1) * (uint32_t)INT64_C(2147483648)));
        out[x] = (uint32_t)(t5 | ((t1 >> 2) | ((t4 & 3) * 1073741824)));
    }
}

/* dilate: u8 into the buffer dst. */
PX_ROW_FUNCTION dilate9_row(uint8_t *restrict out, const uint32_t *restrict in,
    ptrdiff_t width)
{
    px_unpack_row(out, in, width);
}

PX_HELPER void replicate_u32_sides(uint32_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(uint32_t, row, width, 1, 1, 1);
}

/* Banded phase: threshold, dilate. */
static int dilate2_phase(const void *arguments, void *scratch, int band, int bands)
{
    const dilate2_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const px_rows dilate_rows = args->dilate_rows;
    const px_rows dilate2_rows = args->dilate2_rows;
    const px_rows dilate3_rows = args->dilate3_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t prefetch_bytes_value PX_MAY_BE_UNUSED = args->prefetch_bytes_value;
    const int32_t prefetch_bytes2_value PX_MAY_BE_UNUSED = args->prefetch_bytes2_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const uint8_t threshold_level_value PX_MAY_BE_UNUSED = args->threshold_level_value;
    const uint16_t dilate_width_value PX_MAY_BE_UNUSED = args->dilate_width_value;
    const uint8_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t prefetch_start_value PX_MAY_BE_UNUSED = args->prefetch_start_value;
    const int32_t prefetch_bytes3_value PX_MAY_BE_UNUSED = args->prefetch_bytes3_value;
    const int32_t threshold_stride_value PX_MAY_BE_UNUSED = args->threshold_stride_value;
    const int32_t dilate_stride_value PX_MAY_BE_UNUSED = args->dilate_stride_value;
    const int32_t dilate_stride2_value PX_MAY_BE_UNUSED = args->dilate_stride2_value;
    unsigned char *spare = scratch;
    const px_rows threshold_ring = px_ring(&spare, threshold_stride_value, 1, 0);
    const px_rows dilate_ring = px_ring(&spare, dilate_stride_value, 6, 0);
    const px_rows dilate2_ring = px_ring(&spare, dilate_stride_value, 2, 0);
    const px_rows dilate3_ring = px_ring(&spare, dilate_stride2_value, 2, 64);
    const px_rows dilate4_ring = px_ring(&spare, dilate_stride_value, 6, 0);
    const px_rows dilate5_ring = px_ring(&spare, dilate_stride_value, 2, 0);
    const px_rows dilate6_ring = px_ring(&spare, dilate_stride2_value, 2, 64);
    const px_rows dilate7_ring = px_ring(&spare, dilate_stride_value, 1, 0);
    uint32_t *const t1 = (uint32_t *)px_row(dilate_rows, 0);
    uint8_t *const t2 = (uint8_t *)px_row(dilate2_rows, 0);
    uint8_t *const t3 = (uint8_t *)px_row(dilate3_rows, 0);
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start - 12; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* threshold: u8 into a ring of 1 row. */
        PX_ROW(y, step, steps, 8, 4, image_height_value) {
            const int32_t t4 = y + 1;
            const int32_t t5 = y - 7;
            const int32_t t6 = PX_MAX(t5, 0);
            threshold_row((uint8_t *)px_row(threshold_ring, 0), threshold_level_value,
                (uint8_t *)px_row(image_rows, y),
                PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t4, image_last_row_value)), 0, prefetch_bytes_value),
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t6, image_last_row_value)), 0, prefetch_bytes2_value),
                image_width_value);
        }
        /* dilate: u32 into a ring of 6 rows. */
        PX_ROW(y, step, steps, 8, 4, image_height_value) {
            dilate4_row((uint32_t *)px_row(dilate_ring, y % 6), (uint8_t *)px_row(threshold_ring, 0),
                image_width_value);
        }
        /* dilate: u32 into a ring of 2 rows; u32 into a ring of 2 rows. */
        PX_ROW(y, step, steps, 5, 2, image_height_value) {
            const uint8_t t7 = (uint8_t)(y & 1);
            const int32_t t8 = y - 2;
            const int32_t t9 = PX_MAX(t8, 0);
            const int32_t t10 = y - 1;
            const int32_t t11 = PX_MAX(t10, 0);
            const int32_t t12 = y + 1;
            const int32_t t13 = PX_MIN(t12, image_last_row_value);
            const int32_t t14 = y + 2;
            const int32_t t15 = PX_MIN(t14, image_last_row_value);
            dilate5_row((uint32_t *)px_row(dilate2_ring, t7), (uint32_t *)px_row(dilate3_ring, t7),
                (uint32_t *)px_row(dilate_ring, t9 % 6), (uint32_t *)px_row(dilate_ring, t11 % 6),
                (uint32_t *)px_row(dilate_ring, y % 6), (uint32_t *)px_row(dilate_ring, t13 % 6),
                (uint32_t *)px_row(dilate_ring, t15 % 6), fixed_value, t1, dilate_width_value);
            replicate_u32_sides((uint32_t *)px_row(dilate3_ring, y & 1), dilate_width_value);
        }
        /* dilate: u32 into a ring of 6 rows. */
        PX_ROW(y, step, steps, 4, 2, image_height_value) {
            const uint8_t t16 = (uint8_t)(y & 1);
            const int32_t t17 = y - 3;
            const int32_t t18 = PX_MAX(t17, 0);
            dilate6_row((uint32_t *)px_row(dilate4_ring, y % 6), t2,
                (uint32_t *)px_row(dilate3_ring, t16), (uint32_t *)px_row(dilate2_ring, t16), t3,
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t18, image_last_row_value)), prefetch_start_value, prefetch_bytes3_value),
                dilate_width_value);
        }
        /* dilate: u32 into a ring of 2 rows; u32 into a ring of 2 rows. */
        PX_ROW(y, step, steps, 1, 0, image_height_value) {
            const uint8_t t19 = (uint8_t)(y & 1);
            const int32_t t20 = y - 2;
            const int32_t t21 = PX_MAX(t20, 0);
            const int32_t t22 = y - 1;
            const int32_t t23 = PX_MAX(t22, 0);
            const int32_t t24 = y + 1;
            const int32_t t25 = PX_MIN(t24, image_last_row_value);
            const int32_t t26 = y + 2;
            const int32_t t27 = PX_MIN(t26, image_last_row_value);
            dilate7_row((uint32_t *)px_row(dilate5_ring, t19), (uint32_t *)px_row(dilate6_ring, t19),
                (uint32_t *)px_row(dilate4_ring, t21 % 6), (uint32_t *)px_row(dilate4_ring, t23 % 6),
                (uint32_t *)px_row(dilate4_ring, y % 6), (uint32_t *)px_row(dilate4_ring, t25 % 6),
                (uint32_t *)px_row(dilate4_ring, t27 % 6), fixed_value, t1, dilate_width_value);
            replicate_u32_sides((uint32_t *)px_row(dilate6_ring, y & 1), dilate_width_value);
        }
        /* dilate: u32 into a ring of 1 row. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            const uint8_t t28 = (uint8_t)(y & 1);
            dilate8_row((uint32_t *)px_row(dilate7_ring, 0), t2,
                (uint32_t *)px_row(dilate6_ring, t28), (uint32_t *)px_row(dilate5_ring, t28), t3,
                dilate_width_value);
        }
        /* dilate: u8 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            dilate9_row((uint8_t *)px_row(dst_rows, y), (uint32_t *)px_row(dilate7_ring, 0),
                image_width_value);
        }
    }
    return 0;
}
