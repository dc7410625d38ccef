/* Copy image: u8 into a ring of 7 rows. */
PX_ROW_FUNCTION image_row(uint8_t *restrict out, const uint8_t *restrict image_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                v_store(vu8, &out[x], v_load(vu8, &image_in[x]));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)(image_in[x]);
    }
}

/* gaussian_blur: u16 into a ring of 1 row. */
PX_ROW_FUNCTION gaussian_blur_row(uint16_t *restrict out,
    const uint8_t *restrict image_up1, const uint8_t *restrict image_up2,
    const uint8_t *restrict image_in, px_ahead ahead1 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 1 * abreast * V8);
            V_ABREAST(x, V8) {
                const vu8 v1 = v_load(vu8, &image_up1[x - 1]);
                const vu8 v2 = v_load(vu8, &image_up2[x - 1]);
                const vu8 v3 = v_load(vu8, &image_in[x - 1]);
                const vu16 v4 = (v_unpack_low(u16, 8, v1) * 2) + (vu16)v_dot_bytes(0, v2, 1, v3, 1);
                const vu16 v5 = (v_unpack_high(u16, 8, v1) * 2) + (vu16)v_dot_bytes(1, v2, 1, v3, 1);
                v_store(vu16, &out[x], (vu16)v_zip_segments(0, v4, v5));
                v_store(vu16, &out[x + V16], (vu16)v_zip_segments(1, v4, v5));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint16_t)(image_up1[x - 1] * 2 + (image_up2[x - 1] + image_in[x - 1]));
    }
}

/* gaussian_blur: u8 into the buffer dst. */
PX_ROW_FUNCTION gaussian_blur2_row(uint8_t *restrict out,
    const uint16_t *restrict gaussian_blur_down1, px_ahead ahead1 PX_FOR_VECTORS,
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
                const vu16 v1 = v_load(vu16, &gaussian_blur_down1[x + 1]) * 2;
                const vu16 v2 = v_load_near(vu16, &gaussian_blur_down1[x], 2);
                const vu16 v3 = v1 + (v_load(vu16, &gaussian_blur_down1[x]) + v2);
                const vu16 v4 = v_load(vu16, &gaussian_blur_down1[x + V16 + 1]);
                const vu16 v5 = v_load_near(vu16, &gaussian_blur_down1[x + V16], 2);
                const vu16 v6 = v_load(vu16, &gaussian_blur_down1[x + V16]) + v5;
                const vu8 v7 = v_pack_exact(u8, (vs16)((v3 + 8) >> 4), (vs16)((((v4 * 2) + v6) + 8) >> 4));
                v_store(vu8, &out[x], (vu8)v_in_order(v7));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(gaussian_blur_down1[x + 1] * 2 + (gaussian_blur_down1[x] + gaussian_blur_down1[x + 2]));
        out[x] = (uint8_t)((t1 + 8) >> 4);
    }
}

PX_HELPER void mirror_u8_sides(uint8_t *row, ptrdiff_t width)
{
    PX_MIRROR_SIDES(uint8_t, row, width, 1, 1, 1);
}

PX_HELPER void replicate_u16_sides(uint16_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(uint16_t, row, width, 1, 0, 2);
}

/* Banded phase: gaussian_blur. */
static int gaussian_blur_phase(const void *arguments, void *scratch, int band, int bands)
{
    const gaussian_blur_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t common_steps_value PX_MAY_BE_UNUSED = args->common_steps_value;
    const int32_t all_steps_value PX_MAY_BE_UNUSED = args->all_steps_value;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t gaussian_blur_height_value PX_MAY_BE_UNUSED = args->gaussian_blur_height_value;
    const int32_t dst_last_row_value PX_MAY_BE_UNUSED = args->dst_last_row_value;
    const int32_t prefetch_start_value PX_MAY_BE_UNUSED = args->prefetch_start_value;
    const int32_t prefetch_bytes_value PX_MAY_BE_UNUSED = args->prefetch_bytes_value;
    const int32_t gaussian_blur_width_value PX_MAY_BE_UNUSED = args->gaussian_blur_width_value;
    const int32_t fixed_value PX_MAY_BE_UNUSED = args->fixed_value;
    const int32_t fixed2_value PX_MAY_BE_UNUSED = args->fixed2_value;
    const int32_t dst_height_value PX_MAY_BE_UNUSED = args->dst_height_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t prefetch_bytes2_value PX_MAY_BE_UNUSED = args->prefetch_bytes2_value;
    const int32_t prefetch_bytes3_value PX_MAY_BE_UNUSED = args->prefetch_bytes3_value;
    const int32_t dst_width_value PX_MAY_BE_UNUSED = args->dst_width_value;
    const int32_t image_stride_value PX_MAY_BE_UNUSED = args->image_stride_value;
    const int32_t gaussian_blur_stride_value PX_MAY_BE_UNUSED = args->gaussian_blur_stride_value;
    unsigned char *spare = scratch;
    const px_rows image_ring = px_ring(&spare, image_stride_value, 7, 64);
    const px_rows gaussian_blur_ring = px_ring(&spare, gaussian_blur_stride_value, 1, 0);
    const px_span steps = px_share(common_steps_value, all_steps_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start - 7; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* Copy image: u8 into a ring of 7 rows. */
        PX_ROW(y, step, steps, 3, 4, image_height_value) {
            image_row((uint8_t *)px_row(image_ring, y % 7), (uint8_t *)px_row(image_rows, y),
                image_width_value);
            mirror_u8_sides((uint8_t *)px_row(image_ring, y % 7), image_width_value);
        }
        /* gaussian_blur: u16 into a ring of 1 row. */
        PX_ROW(y, step, steps, 1, 0, gaussian_blur_height_value) {
            const int32_t t1 = y - 1;
            const int32_t t2 = PX_MAX(t1, (int32_t)-t1);
            const int32_t t3 = t2 % fixed_value;
            const int32_t t4 = fixed2_value - t3;
            const int32_t t5 = PX_MIN(t3, t4);
            const int32_t t6 = PX_MAX(t5, 0);
            const int32_t t7 = y - 2;
            const int32_t t8 = PX_MAX(t7, (int32_t)-t7);
            const int32_t t9 = t8 % fixed_value;
            const int32_t t10 = fixed2_value - t9;
            const int32_t t11 = PX_MIN(t9, t10);
            const int32_t t12 = PX_MAX(t11, 0);
            const int32_t t13 = y % fixed_value;
            const int32_t t14 = fixed2_value - t13;
            const int32_t t15 = PX_MIN(t13, t14);
            const int32_t t16 = PX_MAX(t15, 0);
            gaussian_blur_row((uint16_t *)px_row(gaussian_blur_ring, 0),
                (uint8_t *)px_row(image_ring, t6 % 7), (uint8_t *)px_row(image_ring, t12 % 7),
                (uint8_t *)px_row(image_ring, t16 % 7),
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(y, dst_last_row_value)), prefetch_start_value, prefetch_bytes_value),
                gaussian_blur_width_value);
            replicate_u16_sides((uint16_t *)px_row(gaussian_blur_ring, 0), gaussian_blur_width_value);
        }
        /* gaussian_blur: u8 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, dst_height_value) {
            const int32_t t17 = y + 4;
            const int32_t t18 = y + 1;
            gaussian_blur2_row((uint8_t *)px_row(dst_rows, y),
                (uint16_t *)px_row(gaussian_blur_ring, 0),
                PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t17, image_last_row_value)), 0, prefetch_bytes2_value),
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t18, dst_last_row_value)), 0, prefetch_bytes3_value),
                dst_width_value);
        }
    }
    return 0;
}
