/* Copy image: u8 into a ring of 1 row. */
PX_ROW_FUNCTION image_row(uint8_t *restrict out, const uint8_t *restrict image_in,
    px_ahead ahead1 PX_FOR_VECTORS, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        PX_PACE(ahead1, abreast * V8, count);
        V_BLOCKS(x, count, abreast * V8) {
            PX_FETCH(ahead1, 1 * abreast * V8);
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

/* choice: u8 into the buffer dst. */
PX_ROW_FUNCTION choice_row(uint8_t *restrict out, const uint8_t *restrict image_in,
    px_ahead ahead1 PX_FOR_VECTORS, px_ahead ahead2 PX_FOR_VECTORS, ptrdiff_t count)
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
                const vu8 v1 = v_max_u8(v_load(vu8, &image_in[x - 2]), v_load(vu8, &image_in[x - 1]));
                const vu8 v2 = v_max_u8(v_max_u8(v1, v_load(vu8, &image_in[x + 1])), v_load(vu8, &image_in[x + 2]));
                v_store(vu8, &out[x], v2);
            }
        }
    }
#endif
    PX_REST(x, count) {
        const uint8_t t1 = image_in[x - 2];
        const uint8_t t2 = image_in[x - 1];
        const uint8_t t3 = (uint8_t)PX_MAX(t1, t2);
        const uint8_t t4 = image_in[x + 1];
        const uint8_t t5 = (uint8_t)PX_MAX(t3, t4);
        const uint8_t t6 = image_in[x + 2];
        out[x] = (uint8_t)(PX_MAX(t5, t6));
    }
}

/* choice: u8 into the buffer dst. */
PX_ROW_FUNCTION choice2_row(uint8_t *restrict out, const uint8_t *restrict image_in,
    px_ahead ahead1 PX_FOR_VECTORS, px_ahead ahead2 PX_FOR_VECTORS, ptrdiff_t count)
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
                v_store(vu8, &out[x], v_load(vu8, &image_in[x]));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)(image_in[x]);
    }
}

PX_HELPER void replicate_u8_sides(uint8_t *row, ptrdiff_t width)
{
    PX_REPLICATE_SIDES(uint8_t, row, width, 1, 2, 2);
}

/* Banded phase: choice. */
static int choice_phase(const void *arguments, void *scratch, int band, int bands)
{
    const choice_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const bool choice_widen_value PX_MAY_BE_UNUSED = args->choice_widen_value;
    const int32_t image_last_row_value PX_MAY_BE_UNUSED = args->image_last_row_value;
    const int32_t prefetch_bytes_value PX_MAY_BE_UNUSED = args->prefetch_bytes_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t prefetch_bytes2_value PX_MAY_BE_UNUSED = args->prefetch_bytes2_value;
    const int32_t image_stride_value PX_MAY_BE_UNUSED = args->image_stride_value;
    unsigned char *spare = scratch;
    const px_rows image_ring = px_ring(&spare, image_stride_value, 1, 64);
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* Copy image: u8 into a ring of 1 row. */
        if (choice_widen_value) PX_ROW(y, step, steps, 0, 0, image_height_value) {
            const int32_t t1 = y + 1;
            image_row((uint8_t *)px_row(image_ring, 0), (uint8_t *)px_row(image_rows, y),
                PX_AHEAD((uint8_t *)px_row(dst_rows, PX_MIN(t1, image_last_row_value)), 0, prefetch_bytes_value),
                image_width_value);
            replicate_u8_sides((uint8_t *)px_row(image_ring, 0), image_width_value);
        }
        /* choice: u8 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            if (choice_widen_value) {
                const int32_t t2 = y + 1;
                choice_row((uint8_t *)px_row(dst_rows, y), (uint8_t *)px_row(image_ring, 0),
                    PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t2, image_last_row_value)), 0, prefetch_bytes2_value),
                    PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t2, image_last_row_value)), 0, prefetch_bytes2_value),
                    image_width_value);
            } else {
                const int32_t t3 = y + 1;
                choice2_row((uint8_t *)px_row(dst_rows, y), (uint8_t *)px_row(image_rows, y),
                    PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t3, image_last_row_value)), 0, prefetch_bytes2_value),
                    PX_AHEAD((uint8_t *)px_row(image_rows, PX_MIN(t3, image_last_row_value)), 0, prefetch_bytes2_value),
                    image_width_value);
            }
        }
    }
    return 0;
}
