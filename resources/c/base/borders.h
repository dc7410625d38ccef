/* ---- Borders ---- */

PX_INLINE ptrdiff_t px_reflect(ptrdiff_t x, ptrdiff_t width)
{
    while (width > 1 && (x < 0 || x >= width)) x = x < 0 ? -x : 2 * (width - 1) - x;
    return width > 1 ? x : 0;
}

#define PX_REPLICATE_SIDES(type, row, width, channels, left, right)                              \
    do {                                                                                         \
        type *const px_head = (row), *const px_tail = px_head + ((ptrdiff_t)(width) - 1) * (channels); \
        for (int c = 0; c < (channels); c++) {                                                   \
            const type px_first = px_head[c], px_last = px_tail[c];                              \
            for (int i = 1; i <= (left); i++) px_head[c - i * (channels)] = px_first;            \
            for (int i = 1; i <= (right); i++) px_tail[c + i * (channels)] = px_last;            \
        }                                                                                        \
    } while (0)

#define PX_MIRROR_SIDES(type, row, width, channels, left, right)                                 \
    do {                                                                                         \
        type *const px_head = (row);                                                             \
        PX_SCALAR for (ptrdiff_t i = -(left); i < (right); i++) {                                \
            const ptrdiff_t px_to = i < 0 ? i : (width) + i, px_from = px_reflect(px_to, (width)); \
            for (int c = 0; c < (channels); c++)                                                 \
                px_head[px_to * (channels) + c] = px_head[px_from * (channels) + c];             \
        }                                                                                        \
    } while (0)

/* A constant border is written once: the rows' own pixels then cover the rest. */
#define PX_FILL_RING(type, ring, count, margin, value)                                           \
    for (ptrdiff_t px_i = 0; px_i < (count) * (ring).stride / (ptrdiff_t)sizeof(type); px_i++)   \
        ((type *)(void *)((unsigned char *)(ring).data - (margin)))[px_i] = (value)
