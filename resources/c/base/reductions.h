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
