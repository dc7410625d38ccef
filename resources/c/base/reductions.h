/* ---- Reductions ---- */

/* Lane `i` takes the pixels `i`, `i + lanes` and so on; then the lanes are folded in halves. */
#define PX_REDUCE(op, type, start, lanes, channels, out, in, width)                              \
    do {                                                                                         \
        enum { px_n = (lanes) * (channels) };                                                    \
        type px_lanes[px_n];                                                                     \
        ptrdiff_t px_at = 0;                                                                     \
        for (int i = 0; i < px_n; i++) px_lanes[i] = (start);                                    \
        PX_SCALAR for (; px_at + px_n <= (width) * (channels); px_at += px_n)                    \
            for (int i = 0; i < px_n; i++)                                                       \
                px_lanes[i] = op(px_lanes[i], (type)(in)[px_at + i]);                            \
        PX_SCALAR for (int i = 0; i < px_n && px_at + i < (width) * (channels); i++)             \
            px_lanes[i] = op(px_lanes[i], (type)(in)[px_at + i]);                                \
        for (int half = px_n / 2; half >= (channels); half /= 2)                                 \
            for (int i = 0; i < half; i++) px_lanes[i] = op(px_lanes[i], px_lanes[i + half]);    \
        for (int i = 0; i < (channels); i++) (out)[i] = px_lanes[i];                             \
    } while (0)

/* Adds a row to a histogram. Neighbours are often alike, and a counter can't be raised again until
 * it has been stored, so the pixels of a long row take turns among four sets of counters. */
#define PX_COUNT(out, in, width, channels, bins)                                                 \
    do {                                                                                         \
        enum { px_bins = (channels) == 1 && (bins) <= 257 ? (bins) : 1 };                        \
        ptrdiff_t x = 0;                                                                         \
        if (px_bins > 1 && (width) >= 2 * px_bins) {                                             \
            uint32_t px_more[3][px_bins];                                                        \
            for (int i = 0; i < px_bins; i++) px_more[0][i] = px_more[1][i] = px_more[2][i] = 0; \
            PX_SCALAR for (; x + 4 <= (width); x += 4) {                                         \
                const ptrdiff_t a = (in)[x], b = (in)[x + 1], c = (in)[x + 2], d = (in)[x + 3];  \
                (out)[a]++, px_more[0][b]++, px_more[1][c]++, px_more[2][d]++;                   \
            }                                                                                    \
            for (int i = 0; i < px_bins; i++) (out)[i] += px_more[0][i] + px_more[1][i] + px_more[2][i]; \
        }                                                                                        \
        for (; x < (width); x++)                                                                 \
            for (int c = 0; c < (channels); c++)                                                 \
                (out)[(ptrdiff_t)(in)[x * (channels) + c] * (channels) + c]++;                   \
    } while (0)
