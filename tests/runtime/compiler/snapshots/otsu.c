/* threshold_otsu: u32 into the buffer threshold_otsu. */
PX_ROW_FUNCTION threshold_otsu_row(uint32_t *restrict out, const uint8_t *restrict in,
    ptrdiff_t width)
{
    PX_COUNT(out, in, width, 1, 256);
}

/* Banded phase: threshold_otsu. */
static int threshold_otsu_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const threshold_otsu_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows threshold_otsu_rows = args->threshold_otsu_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    PX_CLEAR((uint32_t *)px_row(threshold_otsu_rows, band), 256);
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* threshold_otsu: u32 into the buffer threshold_otsu. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            threshold_otsu_row((uint32_t *)px_row(threshold_otsu_rows, band),
                (uint8_t *)px_row(image_rows, y), image_width_value);
        }
    }
    return 0;
}

PX_LOOP_FUNCTION fold_loop(const uint32_t *restrict src_, ptrdiff_t src_step,
    int64_t *restrict folded_, int32_t src_height_)
{
    PX_STRAIGHT for (int32_t x_ = 0; x_ < 256; x_++) {
        const uint32_t item_ = src_[x_];
        folded_[x_] = item_;
    }
    for (int32_t y_ = 1; y_ < src_height_; y_++) {
        PX_STRAIGHT for (int32_t x2_ = 0; x2_ < 256; x2_++) {
            const int64_t a_ = folded_[x2_];
            const uint32_t b_ = src_[y_ * src_step + x2_];
            const int64_t t1 = PX_MAX(a_, 0);
            folded_[x2_] = PX_MIN(t1, INT64_C(4398046510080)) + (int64_t)b_;
        }
    }
    return 0;
}

/* Serial phase: threshold_otsu. */
static int threshold_otsu2_phase(const void *arguments, void *scratch, int band,
    int bands)
{
    (void)scratch;
    const threshold_otsu2_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows threshold_otsu_rows = args->threshold_otsu_rows;
    const px_rows threshold_otsu_folded_rows = args->threshold_otsu_folded_rows;
    const uint16_t bands_value PX_MAY_BE_UNUSED = args->bands_value;
    (void)band, (void)bands;
    return fold_loop((uint32_t *)threshold_otsu_rows.data, threshold_otsu_rows.stride / 4,
        (int64_t *)threshold_otsu_folded_rows.data, bands_value);
}

PX_LOOP_FUNCTION otsu_classes_loop(const int64_t *restrict counts_, int32_t *restrict split_,
    uint8_t *restrict are_two2_)
{
    (void)are_two2_;
    int32_t splits_[1] PX_MAY_BE_UNUSED;
    PX_CLEAR(splits_, 1);
    uint8_t are_two_[1] PX_MAY_BE_UNUSED;
    PX_CLEAR(are_two_, 1);
    for (int32_t x_ = 0; x_ < 1; x_++) {
        splits_[x_] = 0;
    }
    for (int32_t x2_ = 0; x2_ < 1; x2_++) {
        are_two_[x2_] = 0;
    }
    double pixels_ = 0.0;
    double weight_ = 0.0;
    PX_STRAIGHT for (int32_t i_ = 0; i_ < 256; i_++) {
        const int64_t item_ = counts_[i_];
        pixels_ = pixels_ + (double)item_;
        const int64_t item2_ = counts_[i_];
        int64_t t1;
        if (px_mul_overflows((int64_t)i_, item2_, &t1)) return 1;
        weight_ = weight_ + (double)t1;
    }
    double lower_ = 0.0;
    double lower_weight_ = 0.0;
    double best_ = 0.0;
    for (int32_t i2_ = 0; i2_ < 256; i2_++) {
        const int64_t item3_ = counts_[i2_];
        if (item3_ != 0) {
            const int64_t item4_ = counts_[i2_];
            lower_ = lower_ + (double)item4_;
            const int64_t item5_ = counts_[i2_];
            int64_t t2;
            if (px_mul_overflows((int64_t)i2_, item5_, &t2)) return 1;
            lower_weight_ = lower_weight_ + (double)t2;
            const double gap_ = weight_ * lower_ - lower_weight_ * pixels_;
            const bool t3 = lower_ < pixels_ ? (best_ < (gap_ * gap_ / (lower_ * (pixels_ - lower_)))) : 0;
            if (t3) {
                best_ = gap_ * gap_ / (lower_ * (pixels_ - lower_));
                splits_[0] = i2_;
                are_two_[0] = 1;
            } else {
                const int64_t item6_ = counts_[i2_];
                if (lower_ == (double)item6_) {
                    splits_[0] = i2_;
                }
            }
        }
    }
    const int32_t item7_ = splits_[0];
    split_[0] = item7_;
    return 0;
}

/* Serial phase: threshold_otsu. */
static int threshold_otsu3_phase(const void *arguments, void *scratch, int band,
    int bands)
{
    (void)scratch;
    const threshold_otsu3_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows threshold_otsu_folded_rows = args->threshold_otsu_folded_rows;
    const px_rows threshold_otsu_split_rows = args->threshold_otsu_split_rows;
    const px_rows threshold_otsu_are_two_rows = args->threshold_otsu_are_two_rows;
    (void)band, (void)bands;
    return otsu_classes_loop((int64_t *)threshold_otsu_folded_rows.data,
        (int32_t *)threshold_otsu_split_rows.data,
        (uint8_t *)threshold_otsu_are_two_rows.data);
}

/* threshold_otsu: u8 into the buffer dst. */
PX_ROW_FUNCTION threshold_otsu2_row(uint8_t *restrict out, uint8_t fixed_value,
    const uint8_t *restrict image_in, ptrdiff_t count)
{
    ptrdiff_t x = 0;
#if PX_VECTOR
    enum { abreast = PX_ABREAST(2) };
    if (count >= abreast * V8) {
        const vu8 v1 = v_splat(vu8, fixed_value);
        V_BLOCKS(x, count, abreast * V8) {
            V_ABREAST(x, V8) {
                v_store(vu8, &out[x], (vu8)((vs8)(v1 < v_load(vu8, &image_in[x]))));
            }
        }
    }
#endif
    PX_REST(x, count) {
        out[x] = (uint8_t)(fixed_value < image_in[x] ? 255 : 0);
    }
}

/* Banded phase: threshold_otsu. */
static int threshold_otsu4_phase(const void *arguments, void *scratch, int band,
    int bands)
{
    (void)scratch;
    const threshold_otsu4_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows dst_rows = args->dst_rows;
    const px_rows threshold_otsu_split_rows = args->threshold_otsu_split_rows;
    const px_rows image_rows = args->image_rows;
    const int32_t image_height_value PX_MAY_BE_UNUSED = args->image_height_value;
    const int32_t image_width_value PX_MAY_BE_UNUSED = args->image_width_value;
    const int32_t t1 = ((int32_t *)px_row(threshold_otsu_split_rows, 0))[0];
    const int32_t t2 = PX_MAX(t1, 0);
    const uint8_t t3 = (uint8_t)PX_MIN(t2, 255);
    const px_span steps = px_share(image_height_value, image_height_value, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* threshold_otsu: u8 into the buffer dst. */
        PX_ROW(y, step, steps, 0, 0, image_height_value) {
            threshold_otsu2_row((uint8_t *)px_row(dst_rows, y), t3, (uint8_t *)px_row(image_rows, y),
                image_width_value);
        }
    }
    return 0;
}

/* Copy level: u8 into the buffer level. */
PX_ROW_FUNCTION level_row(uint8_t *restrict out, uint8_t fixed_value, ptrdiff_t count)
{
    ptrdiff_t x = 0;
    PX_SCALAR for (; x < count; x++) {
        out[x] = fixed_value;
    }
}

/* Serial phase: level. */
static int level_phase(const void *arguments, void *scratch, int band, int bands)
{
    (void)scratch;
    const level_phase_args *const args = arguments;
    const volatile int *const stop PX_MAY_BE_UNUSED = args->stop;
    const px_rows level_rows = args->level_rows;
    const px_rows threshold_otsu_split_rows = args->threshold_otsu_split_rows;
    const int32_t t1 = ((int32_t *)px_row(threshold_otsu_split_rows, 0))[0];
    const int32_t t2 = PX_MAX(t1, 0);
    const uint8_t t3 = (uint8_t)PX_MIN(t2, 255);
    const px_span steps = px_share(1, 1, band, bands);
    if (steps.start == steps.stop) return 0;
    for (int32_t step = steps.start; step < steps.stop; step++) {
        if (*stop) return 1;
        int32_t y;
        /* Copy level: u8 into the buffer level. */
        PX_ROW(y, step, steps, 0, 0, 1) {
            level_row((uint8_t *)px_row(level_rows, y), t3, 1);
        }
    }
    return 0;
}
