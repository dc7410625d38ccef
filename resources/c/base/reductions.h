/* ---- Reductions ---- */

/* Floats are folded in one order on every target. Of `count` totals, number `i` takes the pixels
 * `i`, `i + count` and so on; then the totals are joined by halves. */
#define PX_START_TOTALS(type, totals, count, start)                                              \
    type totals[count];                                                                          \
    for (int px_i = 0; px_i < (count); px_i++) totals[px_i] = (start)
#define PX_TOTAL(totals, x) totals[(size_t)(x) % (sizeof totals / sizeof *totals)]
#define PX_JOIN_TOTALS(op, result, totals)                                                       \
    PX_EVERY(px_round, __builtin_ctz(sizeof totals / sizeof *totals)) {                          \
        const int px_half = (int)(sizeof totals / sizeof *totals) >> (px_round + 1);             \
        for (int i = 0; i < px_half; i++) totals[i] = op(totals[i], totals[i + px_half]);        \
    }                                                                                            \
    result = totals[0]

/* As V_WHOLE_BLOCKS, in rounds of `span` pixels that go once through the totals. A round is
 * unrolled, so that the totals can stay in registers. */
#define V_WHOLE_ROUNDS(x, count, span, lanes, most)                                              \
    PX_SCALAR for (const ptrdiff_t px_last = PX_MIN(x + (most), count) - (span); x <= px_last;)  \
        _Pragma("GCC unroll 8") for (int px_turn = 0; px_turn < (span); px_turn += (lanes), x += (lanes))
#define v_store_folded(type, join, totals, at, value)                                            \
    do {                                                                                         \
        const type px_before = v_load(type, &PX_TOTAL(totals, at)), px_term = (value);           \
        v_store(type, &PX_TOTAL(totals, at), join(px_before, px_term));                          \
    } while (0)

/* For lanes that no instruction compares. */
#define V_EACH_INTO_FIRST(op, part)                                                              \
    for (size_t px_i = 1; px_i < sizeof(part) / sizeof((part)[0]); px_i++) part[0] = op(part[0], part[px_i])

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
