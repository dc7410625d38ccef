/* Copy dst: u8 into the buffer dst. */
PX_ROW_FUNCTION dst_row(uint8_t *restrict out, const uint8_t *restrict image_in,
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

/* Banded phase: dst. */
static int dst_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const dst_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* Copy dst: u8 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            dst_row((uint8_t *)px_row(dst_rows, y), (uint8_t *)px_row(image_rows, y),
                image_width_value);
        }
    }
    return 0;
}
