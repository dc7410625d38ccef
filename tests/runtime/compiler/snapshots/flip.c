/* flip: u8 x 3 into the buffer dst. */
PX_ROW_FUNCTION flip_row(uint8_t *restrict out, const uint8_t *restrict in,
    ptrdiff_t width, ptrdiff_t first)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    PX_UNROLLED for (; x <= width - 6; x += 5) {
        PX_MOVE(&out[3 * x], &in[3 * (first - x) - 13], 13, 14, 15, 10, 11, 12, 7, 8, 9, 4, 5, 6,
            1, 2, 3, 0);
    }
#endif
    PX_SCALAR for (; x < width; x++) {
        out[3 * x + 0] = in[3 * (first - x) + 0];
        out[3 * x + 1] = in[3 * (first - x) + 1];
        out[3 * x + 2] = in[3 * (first - x) + 2];
    }
}

/* Banded phase: flip. */
static int flip_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const flip_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t image_last_column_value PX_MAY_BE_UNUSED = args->image_last_column_value;
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* flip: u8 x 3 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            flip_row((uint8_t *)px_row(dst_rows, y), (uint8_t *)px_row(image_rows, y),
                image_width_value, image_last_column_value);
        }
    }
    return 0;
}
