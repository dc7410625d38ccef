/* ---- Rows and bands ---- */

typedef struct {
    void *data;
    ptrdiff_t stride; /* bytes from one row to the next: a multiple of the element's size */
} px_rows;

/* Runs one of `bands` bands. `scratch` is the band's own, and is aligned to 64 bytes. */
typedef int px_phase(const void *arguments, void *scratch, int band, int bands);

typedef struct {
    int32_t start, stop;
} px_span;

/* Sizes come in any of the integer types, all of which an int64_t takes without a warning. */
PX_INLINE void *px_row(px_rows rows, int64_t y)
{
    return (unsigned char *)rows.data + (ptrdiff_t)y * rows.stride;
}

/* Takes `count` rows from `spare`. Each has `margin` bytes before its first pixel. */
PX_INLINE px_rows px_ring(unsigned char **spare, int64_t stride, int64_t count, ptrdiff_t margin)
{
    const px_rows ring = {*spare + margin, (ptrdiff_t)stride};
    *spare += ring.stride * (ptrdiff_t)count;
    return ring;
}

/* A band's share of the `common` steps. The last band goes on to `all` of them. */
PX_INLINE px_span px_share(int64_t common, int64_t all, int band, int bands)
{
    const px_span steps = {(int32_t)(common * band / bands),
                           (int32_t)(band + 1 < bands ? common * (band + 1) / bands : all)};
    return steps;
}

#define PX_ADD(a, b) ((a) + (b))
#define PX_MIN(a, b) ((b) < (a) ? (b) : (a))
#define PX_MAX(a, b) ((b) > (a) ? (b) : (a))

/* The rows of a stage in one step: `rate` of them, `lead` ahead, from `behind` above the band. */
#define PX_ROWS(y, step, steps, rate, lead, behind, height)                                      \
    PX_SCALAR for (y = (step) * (rate) + (lead); y < (step) * (rate) + (lead) + (rate); y++)     \
        if (y >= 0 && y >= (steps).start * (rate) - (behind) && y < (int32_t)(height))
/* The same for one row. A loop that runs once would only cost the C compiler time. */
#define PX_ROW(y, step, steps, lead, behind, height)                                             \
    if ((y = (step) + (lead)) >= 0 && y >= (steps).start - (behind) && y < (int32_t)(height))
