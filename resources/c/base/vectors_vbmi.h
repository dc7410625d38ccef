/* ---- AVX-512 with VBMI, which picks bytes from anywhere in one vector or in two ---- */

PX_BINARY(px_of_one, vu8, vu8, "permb")
/* Bytes whose bit in `kept` is clear become 0. */
PX_INLINE vu8 px_of_two(vu8 a, vu8 b, vu8 places, uint64_t kept)
{
    if (kept == UINT64_MAX) __asm__("vpermi2b %2, %1, %0" : "+v"(places) : "v"(a), "v"(b));
    else __asm__("vpermi2b %2, %1, %0%{%3%}%{z%}" : "+v"(places) : "v"(a), "v"(b), "Yk"(kept));
    return places;
}
/* Bytes of `into` whose bit in `where` is set come from the table. */
PX_INLINE vu8 px_merged(vu8 into, vu8 table, vu8 places, uint64_t where)
{
    __asm__("vpermb %2, %1, %0%{%3%}" : "+v"(into) : "v"(places), "v"(table), "Yk"(where));
    return into;
}
/* A bit for the first `size` of each `period` bytes. */
#define PX_EVERY_PERIOD(size, period) (((UINT64_C(1) << (size)) - 1) * px_periods(period))
PX_INLINE uint64_t px_periods(int period)
{
    uint64_t bits = 1;
    PX_EVERY(n, 6) bits |= period << n < 64 ? bits << (period << n & 63) : 0;
    return bits;
}

/* The bytes that lie `from` into a span of one to four vectors, the last of which ends with it. */
PX_INLINE vu8 px_of_span(const uint8_t *first, int span, vu8 from, uint64_t kept, uint64_t third, uint64_t fourth)
{
    const int last = (span - 1) / 64 * 64;
    const vu8 places = from + ((vu8)(from >= (uint8_t)last) & (uint8_t)(last + 64 - span));
    if (span == 64) return px_merged((vu8){0}, v_load(vu8, first), from, kept);
    vu8 found = px_of_two(v_load(vu8, first), v_load(vu8, first + PX_MIN(64, span - 64)), places, kept);
    if (span > 128) found = px_merged(found, v_load(vu8, first + PX_MIN(128, span - 64)), places, kept & third);
    if (span > 192) found = px_merged(found, v_load(vu8, first + span - 64), places, kept & fourth);
    return found;
}
/* The bytes of the lanes whose elements lie at least `distance` on, if they are `apart`. */
PX_INLINE uint64_t px_lanes_past(int distance, int apart, int lane)
{
    const int before = (distance + apart - 1) / apart * lane;
    return before < 64 ? UINT64_MAX << before : 0;
}

PX_INLINE vu8 px_load_every(const void *first, int size, int step, int channel, int lane)
{
    const int apart = step * size, start = channel * size;
    const vu8 pixel = v_ramp(8) >> __builtin_ctz((unsigned)lane), within = v_ramp(8) & (uint8_t)(size - 1);
    return px_of_span(first, V8 / lane * apart, pixel * (uint8_t)apart + (uint8_t)start + within,
                      PX_EVERY_PERIOD(size, lane), px_lanes_past(128 - start, apart, lane),
                      px_lanes_past(192 - start, apart, lane));
}

PX_INLINE vs32 v_dot_channels(int half, const uint8_t *first, int step, int a, vs16 b, int c, vs16 d)
{
    const vu8 byte = v_ramp(8), pixel = byte / 16 * 8 + byte % 16 / 4 + (uint8_t)(4 * half);
    const vu8 from = pixel * (uint8_t)step + byte % 4 / 2 * (uint8_t)(c - a) + (uint8_t)a;
    const vu8 pairs = px_of_span(first, V16 * step, from, PX_EVERY_PERIOD(1, 2), 0, 0);
    return px_add_products((vs16)pairs, half ? px_pairs_high(b, d) : px_pairs_low(b, d));
}

PX_INLINE void px_to_piece(uint8_t *first, int size, int lane, int n, bool alike, vu8 a, vu8 b, vu8 c)
{
    const int start = PX_MIN(64 * n, V8 / lane * 3 * size - 64);
    const vu8 byte = v_ramp(8) + (uint8_t)start, element = byte >> __builtin_ctz((unsigned)size);
    const vu8 from = element / 3 * (uint8_t)lane + (byte & (uint8_t)(size - 1)) + element % 3 * 64;
    const uint64_t last_channel = PX_EVERY_PERIOD(size, 3 * size) << (2 - start / size % 3) * size;
    const vu8 piece = px_merged(px_of_two(a, b, from, UINT64_MAX), c, from, last_channel);
    v_store(vu8, first + start, alike ? px_of_one(from, a) : piece);
}
