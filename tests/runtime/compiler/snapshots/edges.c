/* rgb_to_gray: u8 into a ring of 5 rows. */
PX_ROW_FUNCTION rgb_to_gray_row(uint8_t *restrict out, const uint8_t *restrict image_in,
    px_ahead ahead1 PX_FOR_VECTORS, px_ahead ahead2 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        PX_PACE(ahead2, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 3 * abreast * V8);
            PX_FETCH(ahead2, 1 * abreast * V8);
            V_ABREAST(x, V8) {
                const vs32 v1 = v_dot_channels(0, &image_in[3 * x], 3, 0, v_splat(vs16, 9798), 1, v_splat(vs16, 19235));
                const vs32 v2 = v_dot_channels(0, &image_in[3 * x], 3, 2, v_splat(vs16, 3735), 2, v_splat(vs16, 0));
                const vs32 v3 = (vs32)((((vu32)v1 + (vu32)v2) + 16384) >> 15);
                const vs32 v4 = v_dot_channels(1, &image_in[3 * x], 3, 0, v_splat(vs16, 9798), 1, v_splat(vs16, 19235));
                const vs32 v5 = v_dot_channels(1, &image_in[3 * x], 3, 2, v_splat(vs16, 3735), 2, v_splat(vs16, 0));
                const vs32 v6 = (vs32)((((vu32)v4 + (vu32)v5) + 16384) >> 15);
                const vs32 v7 = v_dot_channels(0, &image_in[3 * x + 3 * V16], 3, 0, v_splat(vs16, 9798), 1, v_splat(vs16, 19235));
                const vs32 v8 = v_dot_channels(0, &image_in[3 * x + 3 * V16], 3, 2, v_splat(vs16, 3735), 2, v_splat(vs16, 0));
                const vs32 v9 = (vs32)((((vu32)v7 + (vu32)v8) + 16384) >> 15);
                const vs32 v10 = v_dot_channels(1, &image_in[3 * x + 3 * V16], 3, 0, v_splat(vs16, 9798), 1, v_splat(vs16, 19235));
                const vs32 v11 = v_dot_channels(1, &image_in[3 * x + 3 * V16], 3, 2, v_splat(vs16, 3735), 2, v_splat(vs16, 0));
                const vs32 v12 = (vs32)((((vu32)v10 + (vu32)v11) + 16384) >> 15);
                const vu8 v13 = v_pack_exact(u8, v_pack_exact(s16, v3, v6), v_pack_exact(s16, v9, v12));
                v_store(vu8, &out[x], (vu8)v_in_order(v13));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const int32_t t1 = image_in[3 * x] * 9798 + image_in[3 * x + 1] * 19235 + image_in[3 * x + 2] * 3735;
        out[x] = (uint8_t)((t1 + 16384) >> 15);
    }
}

/* gaussian_blur: u16 into a ring of 1 row. */
PX_ROW_FUNCTION gaussian_blur_row(uint16_t *restrict out,
    const uint8_t *restrict rgb_to_gray_in, const uint8_t *restrict rgb_to_gray_up1,
    const uint8_t *restrict rgb_to_gray_down1, const uint8_t *restrict rgb_to_gray_up2,
    const uint8_t *restrict rgb_to_gray_down2, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vu8 v1 = v_load(vu8, &rgb_to_gray_in[x]);
                const vu8 v2 = v_load(vu8, &rgb_to_gray_up1[x]);
                const vu8 v3 = v_load(vu8, &rgb_to_gray_down1[x]);
                const vu16 v4 = (v_unpack_low(u16, 8, v1) * 6) + (vu16)v_dot_bytes(0, v2, 4, v3, 4);
                const vu8 v5 = v_load(vu8, &rgb_to_gray_up2[x]);
                const vu8 v6 = v_load(vu8, &rgb_to_gray_down2[x]);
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
        const uint16_t t1 = (uint16_t)(rgb_to_gray_in[x] * 6 + (rgb_to_gray_up1[x] + rgb_to_gray_down1[x]) * 4);
        out[x] = (uint16_t)(t1 + (rgb_to_gray_up2[x] + rgb_to_gray_down2[x]));
    }
}

/* gaussian_blur: u8 into a ring of 3 rows. */
PX_ROW_FUNCTION gaussian_blur2_row(uint8_t *restrict out,
    const uint16_t *restrict gaussian_blur_in, px_ahead ahead1 PX_FOR_VECTORS,
    px_ahead ahead2 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        PX_PACE(ahead2, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 2 * abreast * V8);
            PX_FETCH(ahead2, 2 * abreast * V8);
            V_ABREAST(x, V8) {
                const vu16 v1 = v_load(vu16, &gaussian_blur_in[x - 1]) + v_load(vu16, &gaussian_blur_in[x + 1]);
                const vu16 v2 = (v_load(vu16, &gaussian_blur_in[x]) * 6) + (v1 * 4);
                const vu16 v3 = v_load_near(vu16, &gaussian_blur_in[x], -2) + v_load_near(vu16, &gaussian_blur_in[x], 2);
                const vu16 v4 = v_load(vu16, &gaussian_blur_in[x + V16 - 1]) + v_load(vu16, &gaussian_blur_in[x + V16 + 1]);
                const vu16 v5 = (v_load(vu16, &gaussian_blur_in[x + V16]) * 6) + (v4 * 4);
                const vu16 v6 = v_load_near(vu16, &gaussian_blur_in[x + V16], -2);
                const vu16 v7 = v_load_near(vu16, &gaussian_blur_in[x + V16], 2);
                const vu8 v8 = v_pack_exact(u8, (vs16)(((v2 + v3) + 128) >> 8), (vs16)(((v5 + (v6 + v7)) + 128) >> 8));
                v_store(vu8, &out[x], (vu8)v_in_order(v8));
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint16_t t1 = (uint16_t)(gaussian_blur_in[x] * 6 + (gaussian_blur_in[x - 1] + gaussian_blur_in[x + 1]) * 4);
        const uint8_t t2 = (uint8_t)((t1 + (gaussian_blur_in[x - 2] + gaussian_blur_in[x + 2]) + 128) >> 8);
        out[x] = t2;
    }
}

/* sobel: u16 into a ring of 1 row; s16 into a ring of 1 row. */
PX_ROW_FUNCTION sobel_row(uint16_t *restrict out0, int16_t *restrict out1,
    const uint8_t *restrict gaussian_blur_in, const uint8_t *restrict gaussian_blur_up1,
    const uint8_t *restrict gaussian_blur_down1, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                const vu16 v1 = v_load_widened_u16_u8(&gaussian_blur_in[x]) * 2;
                const vu16 v2 = v_load_widened_u16_u8(&gaussian_blur_up1[x]);
                const vu16 v3 = v_load_widened_u16_u8(&gaussian_blur_down1[x]);
                v_store(vu16, &out0[x], v1 + (v2 + v3));
                v_store(vs16, &out1[x], (vs16)v3 - (vs16)v2);
                const vu16 v4 = v_load_widened_u16_u8(&gaussian_blur_in[x + V16]);
                const vu16 v5 = v_load_widened_u16_u8(&gaussian_blur_up1[x + V16]);
                const vu16 v6 = v_load_widened_u16_u8(&gaussian_blur_down1[x + V16]);
                v_store(vu16, &out0[x + V16], (v4 * 2) + (v5 + v6));
                v_store(vs16, &out1[x + V16], (vs16)v6 - (vs16)v5);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint8_t t1 = gaussian_blur_up1[x];
        const uint8_t t2 = gaussian_blur_down1[x];
        out0[x] = (uint16_t)(gaussian_blur_in[x] * 2 + (t1 + t2));
        out1[x] = (int16_t)(t2 - t1);
    }
}

/* sobel: s16 into the buffer dx. */
PX_ROW_FUNCTION sobel2_row(int16_t *restrict out, const uint16_t *restrict sobel_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V16) {
        V_BLOCKS(x, count, abreast * V16) {
            V_ABREAST(x, V16) {
                const vs16 v1 = (vs16)v_load(vu16, &sobel_in[x + 1]) - (vs16)v_load(vu16, &sobel_in[x - 1]);
                v_store(vs16, &out[x], v1);
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (int16_t)(sobel_in[x + 1] - sobel_in[x - 1]);
    }
}

/* sobel: s16 into the buffer dy. */
PX_ROW_FUNCTION sobel3_row(int16_t *restrict out, const int16_t *restrict sobel_in,
    ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(4) };
    if (count >= abreast * V16) {
        V_BLOCKS(x, count, abreast * V16) {
            V_ABREAST(x, V16) {
                const vs16 v1 = v_load(vs16, &sobel_in[x - 1]) + v_load(vs16, &sobel_in[x + 1]);
                v_store(vs16, &out[x], (v_load(vs16, &sobel_in[x]) * 2) + v1);
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (int16_t)(sobel_in[x] * 2 + (sobel_in[x - 1] + sobel_in[x + 1]));
    }
}

PX_HELPER void replicate_u16_sides(uint16_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(uint16_t, row, width, 1, 2, 2);
}

PX_HELPER void replicate_u162_sides(uint16_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(uint16_t, row, width, 1, 1, 1);
}

PX_HELPER void replicate_s16_sides(int16_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(int16_t, row, width, 1, 1, 1);
}

/* Banded phase: rgb_to_gray, gaussian_blur, sobel. */
static int sobel_phase(const void *arguments, void *scratch, int band, int bands)
{
    const sobel_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dx_rows = args->dx_rows;
    const px_rows dy_rows = args->dy_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t prefetch_bytes_value PX_MAY_BE_UNUSED = args->prefetch_bytes_value;
    const int32_t prefetch_bytes2_value PX_MAY_BE_UNUSED = args->prefetch_bytes2_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t prefetch_start_value PX_MAY_BE_UNUSED = args->prefetch_start_value;
    const int32_t prefetch_bytes3_value PX_MAY_BE_UNUSED = args->prefetch_bytes3_value;
    const int32_t prefetch_bytes4_value PX_MAY_BE_UNUSED = args->prefetch_bytes4_value;
    const int32_t gaussian_blur_stride_value PX_MAY_BE_UNUSED = args->gaussian_blur_stride_value;
    const int32_t gaussian_blur_stride2_value PX_MAY_BE_UNUSED = args->gaussian_blur_stride2_value;
    const int32_t sobel_stride_value PX_MAY_BE_UNUSED = args->sobel_stride_value;
    unsigned char *spare = scratch;
    const px_rows rgb_to_gray_ring = px_ring(&spare, gaussian_blur_stride_value, 5, 0);
    const px_rows gaussian_blur_ring = px_ring(&spare, gaussian_blur_stride2_value, 1, 64);
    const px_rows gaussian_blur2_ring = px_ring(&spare, gaussian_blur_stride_value, 3, 0);
    const px_rows sobel_ring = px_ring(&spare, sobel_stride_value, 1, 64);
    const px_rows sobel2_ring = px_ring(&spare, sobel_stride_value, 1, 64);
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start - 6; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* rgb_to_gray: u8 into a ring of 5 rows. */
        PX_ROW(y, step, steps, 3, 3, image_height_value) {
            const int32_t t1 = y + 1;
            const int32_t t2 = y - 2;
            const int32_t t3 = PX_MAX(t2, 0);
            rgb_to_gray_row((uint8_t *)px_row(rgb_to_gray_ring, y % 5),
                (uint8_t *)px_row(image_rows, y),
                PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t1, image_last_row_value)), 0, prefetch_bytes_value),
                PX_AHEAD((int16_t *)px_row(dx_rows, PX_MIN(t3, image_last_row_value)), 0, prefetch_bytes2_value),
                image_width_value);
        }
        /* gaussian_blur: u16 into a ring of 1 row. */
        PX_ROW(y, step, steps, 1, 1, image_height_value) {
            const int32_t t4 = y - 1;
            const int32_t t5 = PX_MAX(t4, 0);
            const int32_t t6 = y + 1;
            const int32_t t7 = PX_MIN(t6, image_last_row_value);
            const int32_t t8 = y - 2;
            const int32_t t9 = PX_MAX(t8, 0);
            const int32_t t10 = y + 2;
            const int32_t t11 = PX_MIN(t10, image_last_row_value);
            gaussian_blur_row((uint16_t *)px_row(gaussian_blur_ring, 0),
                (uint8_t *)px_row(rgb_to_gray_ring, y % 5),
                (uint8_t *)px_row(rgb_to_gray_ring, t5 % 5),
                (uint8_t *)px_row(rgb_to_gray_ring, t7 % 5),
                (uint8_t *)px_row(rgb_to_gray_ring, t9 % 5),
                (uint8_t *)px_row(rgb_to_gray_ring, t11 % 5), image_width_value);
            replicate_u16_sides((uint16_t *)px_row(gaussian_blur_ring, 0), image_width_value);
        }
        /* gaussian_blur: u8 into a ring of 3 rows. */
        PX_ROW(y, step, steps, 1, 1, image_height_value) {
            gaussian_blur2_row((uint8_t *)px_row(gaussian_blur2_ring, y % 3),
                (uint16_t *)px_row(gaussian_blur_ring, 0),
                PX_AHEAD((int16_t *)px_row(dx_rows, PX_MIN(y, image_last_row_value)), prefetch_start_value, prefetch_bytes3_value),
                PX_AHEAD((int16_t *)px_row(dy_rows, PX_MIN(y, image_last_row_value)), 0, prefetch_bytes4_value),
                image_width_value);
        }
        /* sobel: u16 into a ring of 1 row; s16 into a ring of 1 row. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            const int32_t t12 = y - 1;
            const int32_t t13 = PX_MAX(t12, 0);
            const int32_t t14 = y + 1;
            const int32_t t15 = PX_MIN(t14, image_last_row_value);
            sobel_row((uint16_t *)px_row(sobel_ring, 0), (int16_t *)px_row(sobel2_ring, 0),
                (uint8_t *)px_row(gaussian_blur2_ring, y % 3),
                (uint8_t *)px_row(gaussian_blur2_ring, t13 % 3),
                (uint8_t *)px_row(gaussian_blur2_ring, t15 % 3), image_width_value);
            replicate_u162_sides((uint16_t *)px_row(sobel_ring, 0), image_width_value);
            replicate_s16_sides((int16_t *)px_row(sobel2_ring, 0), image_width_value);
        }
        /* sobel: s16 into the buffer dx. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            sobel2_row((int16_t *)px_row(dx_rows, y), (uint16_t *)px_row(sobel_ring, 0),
                image_width_value);
        }
        /* sobel: s16 into the buffer dy. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            sobel3_row((int16_t *)px_row(dy_rows, y), (int16_t *)px_row(sobel2_ring, 0),
                image_width_value);
        }
    }
    return 0;
}
