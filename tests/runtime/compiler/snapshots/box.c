/* highlights: bool x 3 into a ring of 1 row. */
PX_ROW_FUNCTION highlights_row(uint8_t *restrict out, const uint8_t *restrict image_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vs8 v1 = (vs8)(v_splat(vu8, 99) < v_load_channel(vu8, &image_in[3 * x], 3, 1));
                const vu8 v2 = -(vu8)v1;
                v_store_thrice(&out[3 * x], v2);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const bool t1 = 99 < image_in[3 * x + 1];
        out[3 * x] = t1;
        out[3 * x + 1] = t1;
        out[3 * x + 2] = t1;
    }
}

/* highlights: u8 x 3 into a ring of 8 rows. */
PX_ROW_FUNCTION highlights2_row(uint8_t *restrict out,
    const uint8_t *restrict highlights_in, const uint8_t *restrict image_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vs8 v1 = (vs8)((vs8)v_load(vu8, &highlights_in[x]) != 0);
                v_store(vu8, &out[x], (vu8)v1 & v_load(vu8, &image_in[x]));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)(highlights_in[x] ? image_in[x] : 0);
    }
}

/* box_blur: u16 x 3 into a ring of 2 rows. */
PX_ROW_FUNCTION box_blur_row(uint16_t *restrict out,
    const uint16_t *restrict box_blur_up1, const uint8_t *restrict highlights_in,
    const uint8_t *restrict highlights2_in, px_ahead ahead1 PX_FOR_VECTORS,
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
                const vs16 v1 = (vs16)v_load_widened_u16_u8(&highlights_in[x]);
                const vs16 v2 = (vs16)v_load_widened_u16_u8(&highlights2_in[x]);
                const vs16 v3 = (vs16)v_load(vu16, &box_blur_up1[x]) + (v1 - v2);
                v_store(vu16, &out[x], (vu16)v3);
                const vu16 v4 = v_load_widened_u16_u8(&highlights_in[x + V16]);
                const vu16 v5 = v_load_widened_u16_u8(&highlights2_in[x + V16]);
                const vs16 v6 = (vs16)v_load(vu16, &box_blur_up1[x + V16]) + ((vs16)v4 - (vs16)v5);
                v_store(vu16, &out[x + V16], (vu16)v6);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(uint16_t)(box_blur_up1[x] + (highlights_in[x] - highlights2_in[x]));
        out[x] = t1;
    }
}

/* box_blur: u16 x 3 into a ring of 2 rows. */
PX_ROW_FUNCTION box_blur2_row(uint16_t *restrict out,
    const uint8_t *restrict highlights_in, px_ahead ahead1 PX_FOR_VECTORS,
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
                v_store(vu16, &out[x], v_load_widened_u16_u8(&highlights_in[x]) * 7);
                const vu16 v1 = v_load_widened_u16_u8(&highlights_in[x + V16]);
                v_store(vu16, &out[x + V16], v1 * 7);
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint16_t)(highlights_in[x] * 7);
    }
}

/* box_blur: u8 x 3 into the buffer dst. */
PX_ROW_FUNCTION box_blur3_row(uint8_t *restrict out,
    const uint16_t *restrict box_blur_down3, px_ahead ahead1 PX_FOR_VECTORS,
    px_ahead ahead2 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        PX_PACE(ahead2, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 1 * abreast * V8);
            PX_FETCH(ahead2, 1 * abreast * V8);
            V_ABREAST(x, V8) {
                const vu16 v1 = v_load(vu16, &box_blur_down3[x - 9]) + v_load_near(vu16, &box_blur_down3[x], -6);
                const vu16 v2 = (v1 + v_load(vu16, &box_blur_down3[x - 3])) + v_load(vu16, &box_blur_down3[x]);
                const vu16 v3 = (v2 + v_load(vu16, &box_blur_down3[x + 3])) + v_load_near(vu16, &box_blur_down3[x], 6);
                const vu16 v4 = (v3 + v_load(vu16, &box_blur_down3[x + 9])) + 24;
                const vu16 v5 = v_load_near(vu16, &box_blur_down3[x + V16], -6);
                const vu16 v6 = v_load(vu16, &box_blur_down3[x + V16 - 9]) + v5;
                const vu16 v7 = v6 + v_load(vu16, &box_blur_down3[x + V16 - 3]);
                const vu16 v8 = (v7 + v_load(vu16, &box_blur_down3[x + V16])) + v_load(vu16, &box_blur_down3[x + V16 + 3]);
                const vu16 v9 = v_load_near(vu16, &box_blur_down3[x + V16], 6);
                const vu16 v10 = (v8 + v9) + v_load(vu16, &box_blur_down3[x + V16 + 9]);
                const vu8 v11 = v_pack_exact(u8, (vs16)(v4 / 49), (vs16)((v10 + 24) / 49));
                v_store(vu8, &out[x], (vu8)v_in_order(v11));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(box_blur_down3[x - 9] + box_blur_down3[x - 6] + box_blur_down3[x - 3]);
        const uint16_t t2 = (uint16_t)(t1 + box_blur_down3[x] + box_blur_down3[x + 3] + box_blur_down3[x + 6]);
        out[x] = (uint8_t)((t2 + box_blur_down3[x + 9] + 24) / 49);
    }
}

PX_HELPER void replicate_u16_sides(uint16_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(uint16_t, row, width, 3, 3, 3);
}

/* Banded phase: highlights, box_blur. */
static int box_blur_phase(const void *arguments, void *scratch, int band, int bands)
{
    const box_blur_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t common_steps_value PX_MAY_BE_UNUSED = args->common_steps_value;
    const int32_t all_steps_value PX_MAY_BE_UNUSED = args->all_steps_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t box_blur_count_value PX_MAY_BE_UNUSED = args->box_blur_count_value;
    const int32_t box_blur_height_value PX_MAY_BE_UNUSED = args->box_blur_height_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t prefetch_bytes_value PX_MAY_BE_UNUSED = args->prefetch_bytes_value;
    const int32_t prefetch_bytes2_value PX_MAY_BE_UNUSED = args->prefetch_bytes2_value;
    const int32_t box_blur_last_row_value PX_MAY_BE_UNUSED = args->box_blur_last_row_value;
    const int32_t highlights_stride_value PX_MAY_BE_UNUSED = args->highlights_stride_value;
    const int32_t box_blur_stride_value PX_MAY_BE_UNUSED = args->box_blur_stride_value;
    unsigned char *spare = scratch;
    const px_rows highlights_ring = px_ring(&spare, highlights_stride_value, 1, 0);
    const px_rows highlights2_ring = px_ring(&spare, highlights_stride_value, 8, 0);
    const px_rows box_blur_ring = px_ring(&spare, box_blur_stride_value, 2, 64);
    const px_span steps = px_share(common_steps_value, all_steps_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start - 9; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* highlights: bool x 3 into a ring of 1 row. */
        PX_ROW(y, step, steps, 3, 6, image_height_value) {
            highlights_row((uint8_t *)px_row(highlights_ring, 0), (uint8_t *)px_row(image_rows, y),
                image_width_value);
        }
        /* highlights: u8 x 3 into a ring of 8 rows. */
        PX_ROW(y, step, steps, 3, 6, image_height_value) {
            highlights2_row((uint8_t *)px_row(highlights2_ring, y & 7),
                (uint8_t *)px_row(highlights_ring, 0), (uint8_t *)px_row(image_rows, y),
                box_blur_count_value);
        }
        /* box_blur: u16 x 3 into a ring of 2 rows. */
        PX_ROW(y, step, steps, 3, 6, box_blur_height_value) {
            const int32_t t1 = steps.start - 6;
            const int32_t t2 = PX_MAX(t1, 0);
            const int32_t t3 = PX_MIN(t2, y);
            if (t3 < y) {
                const int32_t t4 = y + 1;
                const int32_t t5 = PX_MIN(y, image_last_row_value);
                const int32_t t6 = y - 7;
                const int32_t t7 = PX_MAX(t6, t3);
                const int32_t t8 = PX_MIN(t7, image_last_row_value);
                const int32_t t9 = y - 2;
                const int32_t t10 = PX_MAX(t9, 0);
                box_blur_row((uint16_t *)px_row(box_blur_ring, y & 1),
                    (uint16_t *)px_row(box_blur_ring, t4 & 1),
                    (uint8_t *)px_row(highlights2_ring, t5 & 7),
                    (uint8_t *)px_row(highlights2_ring, t8 & 7),
                    PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t10, image_last_row_value)), 0, prefetch_bytes_value),
                    box_blur_count_value);
            } else {
                const int32_t t11 = PX_MIN(y, image_last_row_value);
                const int32_t t12 = y - 2;
                const int32_t t13 = PX_MAX(t12, 0);
                box_blur2_row((uint16_t *)px_row(box_blur_ring, y & 1),
                    (uint8_t *)px_row(highlights2_ring, t11 & 7),
                    PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t13, image_last_row_value)), 0, prefetch_bytes_value),
                    box_blur_count_value);
            }
            replicate_u16_sides((uint16_t *)px_row(box_blur_ring, y & 1), image_width_value);
        }
        /* box_blur: u8 x 3 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            const int32_t t14 = y + 3;
            const int32_t t15 = PX_MIN(t14, box_blur_last_row_value);
            const int32_t t16 = y + 4;
            box_blur3_row((uint8_t *)px_row(dst_rows, y), (uint16_t *)px_row(box_blur_ring, t15 & 1),
                PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t16, image_last_row_value)), 0, prefetch_bytes2_value),
                PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t16, image_last_row_value)), 0, prefetch_bytes2_value),
                box_blur_count_value);
        }
    }
    return 0;
}
