/* ---- Channels ----
 *
 * v_load_channel gives one channel of pixels that have `step` elements. v_dot_channels is as
 * v_dot_low_s32 or v_dot_high_s32, of two channels of bytes with their weights. */
#define v_load_channel(type, first, step, channel)                                               \
    ((type)px_load_every(first, sizeof *(first), step, channel, sizeof(type##_lane)))

#if defined(PX_VBMI)
#include "base/vectors_vbmi.h"
#else
/* A shuffle reaches across one segment. The pixels of a segment's lanes span at most four times as
 * much memory, which is shuffled in pieces. The last piece ends where the span does. */
#if PX_VECTOR == 16
#define px_load_pieces(first, span) v_load(vu8, first)
#define px_store_pieces(first, span, value) v_store(vu8, first, value)
#else
#define px_load_pieces(first, span) px_load_segments(first, (ptrdiff_t[]){0, span, 2 * span, 3 * span})
#define px_store_pieces px_store_segments
#endif
#define PX_PIECE(n, span) PX_MIN(n * 16, span - 16)

PX_INLINE vu8 px_from_piece(const uint8_t *first, int span, int n, vu8 from, vu8 blank)
{
    const vu8 places = from - (uint8_t)PX_PIECE(n, span);
    const vu8 elsewhere = (vu8)(from / 16 != (uint8_t)n) | blank;
    return px_shuffle_segments(px_load_pieces(first + PX_PIECE(n, span), span), places | elsewhere);
}

#if defined(__x86_64__)
/* Each piece is first sorted by channels, which the load of the other channel shares. */
PX_INLINE vu8 px_load_every_other(const uint8_t *first, int size, int channel)
{
    const vu8 byte = v_ramp(8) % 16, word = byte / 4, within = byte % 4;
    const vu8 element = within >> __builtin_ctz((unsigned)size);
    const vu8 from = word / 2 * 8 + (2 * element + word % 2) * (uint8_t)size + (within & (uint8_t)(size - 1));
    vu8 a = px_load_pieces(first, 32), b = px_load_pieces(first + 16, 32);
    if (size < 4) a = px_shuffle_segments(a, from), b = px_shuffle_segments(b, from);
    return (vu8)(channel ? px_of_pairs_1((vu32)a, (vu32)b) : px_of_pairs_0((vu32)a, (vu32)b));
}
#endif

PX_INLINE vu8 px_load_every(const void *first, int size, int step, int channel, int lane)
{
#if defined(PX_CHANNELS)
    if (step <= 4 && lane <= 2 * size && lane <= 4) return px_load_channel(first, size, step, channel, lane);
#endif
#if defined(__x86_64__)
    if (step == 2 && lane == size && size <= 4) return px_load_every_other(first, size, channel);
#endif
    const int span = 16 / lane * step * size;
    const vu8 byte = v_ramp(8) % 16, within = byte & (uint8_t)(lane - 1);
    const vu8 pixel = byte >> __builtin_ctz((unsigned)lane);
    const vu8 from = pixel * (uint8_t)(step * size) + (uint8_t)(channel * size) + within;
    const vu8 blank = (vu8)(within >= (uint8_t)size);
    vu8 found = px_from_piece(first, span, 0, from, blank);
    if (span > 16) found |= px_from_piece(first, span, 1, from, blank);
    if (span > 2 * 16) found |= px_from_piece(first, span, 2, from, blank);
    if (span > 3 * 16) found |= px_from_piece(first, span, 3, from, blank);
    return found;
}

PX_INLINE vs32 v_dot_channels(int half, const uint8_t *first, int step, int a, vs16 b, int c, vs16 d)
{
#if defined(__x86_64__)
    const int span = 8 * step, start = half * (span - 16);
    const vu8 byte = v_ramp(8) % 16;
    const vu8 channel = byte % 4 / 2 * (uint8_t)(c - a) + (uint8_t)a;
    const vu8 from = byte / 4 * (uint8_t)step + channel + (uint8_t)(4 * half * step - start);
    const vu8 pairs = px_shuffle_segments(px_load_pieces(first + start, span), from | (vu8)(byte % 2 != 0));
    return px_add_products((vs16)pairs, half ? px_pairs_high(b, d) : px_pairs_low(b, d));
#else
    const vs16 x = v_load_channel(vs16, first, step, a), y = v_load_channel(vs16, first, step, c);
    return half ? v_dot_high_s32(x, b, y, d) : v_dot_low_s32(x, b, y, d);
#endif
}

PX_INLINE void px_to_piece(uint8_t *first, int size, int lane, int n, bool alike, vu8 a, vu8 b, vu8 c)
{
    const int span = 16 / lane * 3 * size;
    const vu8 byte = v_ramp(8) % 16 + (uint8_t)PX_PIECE(n, span);
    const vu8 element = byte >> __builtin_ctz((unsigned)size), channel = element % 3;
    const vu8 from = element / 3 * (uint8_t)lane + (byte & (uint8_t)(size - 1));
    const vu8 piece = px_shuffle_segments(a, from | (vu8)(channel != 0)) |
                      px_shuffle_segments(b, from | (vu8)(channel != 1)) |
                      px_shuffle_segments(c, from | (vu8)(channel != 2));
    px_store_pieces(first + PX_PIECE(n, span), span, alike ? px_shuffle_segments(a, from) : piece);
}
#endif

/* Pixels of three channels. */
#define v_store_channels(first, a, b, c)                                                         \
    px_store_three(first, sizeof *(first), sizeof(a)[0], false, (vu8)(a), (vu8)(b), (vu8)(c))
#define v_store_thrice(first, a)                                                                 \
    px_store_three(first, sizeof *(first), sizeof(a)[0], true, (vu8)(a), (vu8)(a), (vu8)(a))
PX_INLINE void px_store_three(void *first, int size, int lane, bool alike, vu8 a, vu8 b, vu8 c)
{
#if defined(PX_CHANNELS)
    if (size <= 4) {
        px_store_channels(first, size, lane, a, b, c);
        return;
    }
#endif
    px_to_piece(first, size, lane, 0, alike, a, b, c);
    px_to_piece(first, size, lane, 1, alike, a, b, c);
    if (lane == size) px_to_piece(first, size, lane, 2, alike, a, b, c);
}

/* One channel of pixels that have any number. */
#define v_store_channel(type, first, step, value)                                                \
    do {                                                                                         \
        const type px_lanes = (value);                                                           \
        PX_UNROLLED for (size_t px_i = 0; px_i < sizeof(type) / sizeof(type##_lane); px_i++)     \
            (first)[px_i * (step)] = (__typeof__(*(first)))px_lanes[px_i];                       \
    } while (0)
