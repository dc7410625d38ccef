/* ---- Vectors from and to elements that don't lie side by side ----
 *
 * `size` is the bytes of an element, and `lane` those of the lane that it fills, from below. Both
 * are constants, so all that follows from them is worked out when compiling. */

#if PX_VECTOR == 16
PX_INLINE vu8 px_join(const px_segment *s) { return (vu8)s[0]; }
PX_INLINE vu8 px_load_segments(const uint8_t *first, const ptrdiff_t *at) { return v_load(vu8, first + at[0]); }
#endif
#if !defined(__x86_64__)
#define PX_THROUGH_MEMORY(address) (void)0
#define PX_LOAD_WIDENED(to, from)                                                                \
    PX_INLINE v##to v_load_widened_##to##_##from(const void *first)                              \
    {                                                                                            \
        return v_widen_low_##to((v##from)(vu64){PX_LOAD(uint64_t, *(const uint8_t *)first)});    \
    }
#define PX_LOAD_WIDENED_TWICE(to, half, from)                                                    \
    PX_INLINE v##to v_load_widened_##to##_##from(const void *first)                              \
    {                                                                                            \
        const vu32 four = {PX_LOAD(uint32_t, *(const uint8_t *)first)};                          \
        return v_widen_low_##to(v_widen_low_##half((v##from)four));                              \
    }
PX_LOAD_WIDENED(u16, u8)
PX_LOAD_WIDENED(s16, s8)
PX_LOAD_WIDENED(u32, u16)
PX_LOAD_WIDENED(s32, s16)
PX_LOAD_WIDENED_TWICE(u32, u16, u8)
PX_LOAD_WIDENED_TWICE(s32, s16, s8)
#endif

/* ---- Channels ----
 *
 * A shuffle reaches across PX_REACH bytes. The pixels of so many bytes of lanes span at most four
 * times as much memory, which is shuffled in pieces. The last piece ends where the span does. */
#if !defined(PX_REACH)
#define PX_REACH 16
#define px_shuffle px_shuffle_segments
#endif
#if PX_REACH == PX_VECTOR
#define px_load_pieces(first, span) v_load(vu8, first)
#define px_store_pieces(first, span, value) v_store(vu8, first, value)
#else
#define px_load_pieces(first, span) px_load_segments(first, (ptrdiff_t[]){0, span, 2 * span, 3 * span})
#define px_store_pieces px_store_segments
#endif
#define PX_PIECE(n, span) PX_MIN(n * PX_REACH, span - PX_REACH)

PX_INLINE vu8 px_from_piece(const uint8_t *first, int span, int n, vu8 from, vu8 blank)
{
    const vu8 places = from - (uint8_t)PX_PIECE(n, span);
    const vu8 elsewhere = (vu8)(from / PX_REACH != (uint8_t)n) | blank;
    return px_shuffle(px_load_pieces(first + PX_PIECE(n, span), span), places | elsewhere);
}

#if defined(__x86_64__) && PX_REACH == 16
/* Each piece is first sorted by channels, which the load of the other channel shares. */
PX_INLINE vu8 px_load_every_other(const uint8_t *first, int size, int channel)
{
    const vu8 byte = v_ramp(8) % 16, word = byte / 4, within = byte % 4;
    const vu8 element = within >> __builtin_ctz((unsigned)size);
    const vu8 from = word / 2 * 8 + (2 * element + word % 2) * (uint8_t)size + (within & (uint8_t)(size - 1));
    vu8 a = px_load_pieces(first, 32), b = px_load_pieces(first + 16, 32);
    if (size < 4) a = px_shuffle(a, from), b = px_shuffle(b, from);
    return (vu8)(channel ? px_of_pairs_1((vu32)a, (vu32)b) : px_of_pairs_0((vu32)a, (vu32)b));
}
#endif

/* One channel of pixels that have `step` elements. */
#define v_load_channel(type, first, step, channel)                                               \
    ((type)px_load_every(first, sizeof *(first), step, channel, sizeof(type##_lane)))
PX_INLINE vu8 px_load_every(const void *first, int size, int step, int channel, int lane)
{
#if defined(PX_CHANNELS)
    if (step <= 4 && lane <= 2 * size && lane <= 4) return px_load_channel(first, size, step, channel, lane);
#endif
#if defined(__x86_64__) && PX_REACH == 16
    if (step == 2 && lane == size && size <= 4) return px_load_every_other(first, size, channel);
#endif
    const int span = PX_REACH / lane * step * size;
    const vu8 byte = v_ramp(8) % PX_REACH, within = byte & (uint8_t)(lane - 1);
    const vu8 pixel = byte >> __builtin_ctz((unsigned)lane);
    const vu8 from = pixel * (uint8_t)(step * size) + (uint8_t)(channel * size) + within;
    const vu8 blank = (vu8)(within >= (uint8_t)size);
    vu8 found = px_from_piece(first, span, 0, from, blank);
    if (span > PX_REACH) found |= px_from_piece(first, span, 1, from, blank);
    if (span > 2 * PX_REACH) found |= px_from_piece(first, span, 2, from, blank);
    if (span > 3 * PX_REACH) found |= px_from_piece(first, span, 3, from, blank);
    return found;
}

/* As v_dot_low_s32 or v_dot_high_s32, of two channels of bytes with their weights. */
PX_INLINE vs32 v_dot_channels(int half, const uint8_t *first, int step, int a, vs16 b, int c, vs16 d)
{
#if defined(__x86_64__) && PX_REACH == 16
    const int span = 8 * step, start = half * (span - 16);
    const vu8 byte = v_ramp(8) % 16;
    const vu8 channel = byte % 4 / 2 * (uint8_t)(c - a) + (uint8_t)a;
    const vu8 from = byte / 4 * (uint8_t)step + channel + (uint8_t)(4 * half * step - start);
    const vu8 pairs = px_shuffle(px_load_pieces(first + start, span), from | (vu8)(byte % 2 != 0));
    return px_add_products((vs16)pairs, half ? px_pairs_high(b, d) : px_pairs_low(b, d));
#else
    const vs16 x = v_load_channel(vs16, first, step, a), y = v_load_channel(vs16, first, step, c);
    return half ? v_dot_high_s32(x, b, y, d) : v_dot_low_s32(x, b, y, d);
#endif
}

PX_INLINE void px_to_piece(uint8_t *first, int size, int lane, int n, vu8 a, vu8 b, vu8 c)
{
    const int span = PX_REACH / lane * 3 * size;
    const vu8 byte = v_ramp(8) % PX_REACH + (uint8_t)PX_PIECE(n, span);
    const vu8 element = byte >> __builtin_ctz((unsigned)size), channel = element % 3;
    const vu8 from = element / 3 * (uint8_t)lane + (byte & (uint8_t)(size - 1));
    const vu8 piece = px_shuffle(a, from | (vu8)(channel != 0)) | px_shuffle(b, from | (vu8)(channel != 1)) |
                      px_shuffle(c, from | (vu8)(channel != 2));
    px_store_pieces(first + PX_PIECE(n, span), span, piece);
}

/* Pixels of three channels. */
#define v_store_channels(first, a, b, c)                                                         \
    px_store_three(first, sizeof *(first), sizeof(a)[0], (vu8)(a), (vu8)(b), (vu8)(c))
PX_INLINE void px_store_three(void *first, int size, int lane, vu8 a, vu8 b, vu8 c)
{
#if defined(PX_CHANNELS)
    if (size <= 4) {
        px_store_channels(first, size, lane, a, b, c);
        return;
    }
#endif
    px_to_piece(first, size, lane, 0, a, b, c);
    px_to_piece(first, size, lane, 1, a, b, c);
    if (lane == size) px_to_piece(first, size, lane, 2, a, b, c);
}

/* One channel of pixels that have any number. */
#define v_store_channel(type, first, step, value)                                                \
    do {                                                                                         \
        const type px_lanes = (value);                                                           \
        PX_UNROLLED for (size_t px_i = 0; px_i < sizeof(type) / sizeof(type##_lane); px_i++)     \
            (first)[px_i * (step)] = (__typeof__(*(first)))px_lanes[px_i];                       \
    } while (0)

/* ---- Gathers: first[index * step] for each lane's index ----
 *
 * Each element is loaded straight into its lane. No gather instruction is faster on most CPUs. */
#define PX_GATHER(bits, element_bits, index_type)                                                \
    PX_INLINE vu##bits px_gather_##bits##_##element_bits(const void *first, ptrdiff_t step, const void *at) \
    {                                                                                            \
        typedef uint##element_bits##_t elements __attribute__((vector_size(16)));                \
        typedef index_type __attribute__((may_alias)) index;                                     \
        px_segment found[PX_SEGMENTS];                                                           \
        PX_THROUGH_MEMORY(at);                                                                   \
        PX_EVERY(s, PX_SEGMENTS) {                                                               \
            elements part = {0};                                                                 \
            PX_EVERY(i, 128 / bits)                                                              \
                part[i * (bits / element_bits)] = PX_LOAD(                                       \
                    uint##element_bits##_t, ((const uint8_t *)first)[((const index *)at)[s * (128 / bits) + i] * step]); \
            found[s] = (px_segment)part;                                                         \
        }                                                                                        \
        return (vu##bits)px_join(found);                                                         \
    }
PX_GATHER(16, 8, uint16_t)
PX_GATHER(16, 16, uint16_t)
PX_GATHER(32, 8, int32_t)
PX_GATHER(32, 16, int32_t)
PX_GATHER(32, 32, int32_t)
PX_GATHER(64, 64, int64_t)
#define v_gather(bits, element_bits, first, step, index)                                         \
    px_gather_##bits##_##element_bits(first, (step) * (ptrdiff_t)sizeof *(first), &index)

/* For one half of each segment's indices, the two 32-bit words from there on. v_of_pairs then gives
 * the first words of both halves, or the second. */
PX_INLINE vu32 px_gather_pairs(int half, const void *first, ptrdiff_t step, const void *at)
{
    typedef uint64_t pairs __attribute__((vector_size(16)));
    typedef int32_t __attribute__((may_alias)) index;
    px_segment found[PX_SEGMENTS];
    PX_THROUGH_MEMORY(at);
    PX_EVERY(s, PX_SEGMENTS) {
        const index *const two = (const index *)at + 4 * s + 2 * half;
        found[s] = (px_segment)(pairs){PX_LOAD(uint64_t, ((const uint8_t *)first)[two[0] * step]),
                                       PX_LOAD(uint64_t, ((const uint8_t *)first)[two[1] * step])};
    }
    return (vu32)px_join(found);
}
#define v_gather_pairs(half, first, step, index)                                                 \
    px_gather_pairs(half, first, (step) * (ptrdiff_t)sizeof *(first), &index)
#if defined(__x86_64__)
#define v_of_pairs(second, a, b) px_of_pairs_##second(a, b)
#else
#define PX_OF_PAIRS(i, second) (2 * i + second)
#define v_of_pairs(second, a, b) PX_REORDER(32, a, b, PX_OF_PAIRS, second)
#endif

/* Asks for first[index + further], for every fourth lane. That may lie outside the image. */
#define v_prefetch(first, further, index)                                                        \
    PX_EVERY(px_i, V32 / 4)                                                                      \
        __builtin_prefetch((const void *)((uintptr_t)(first) + sizeof *(first) *                 \
                                          (uintptr_t)((intptr_t)(further) + (int32_t)(index)[4 * px_i])))

/* As a gather, from a table of `size` bytes: a multiple of 64. */
#if defined(PX_PERMUTES)
#define PX_LOOK_UP(bits, element_bits)                                                           \
    PX_INLINE vu##bits px_look_up_##bits##_##element_bits(const void *table, int size, vu##bits index) \
    {                                                                                            \
        enum { each = bits / element_bits };                                                     \
        if (size > 64 * V##bits) return px_gather_##bits##_##element_bits(table, element_bits / 8, &index); \
        const vu##bits place = index / each, page = place / (2 * V##bits);                       \
        vu##bits found = px_permute_##bits(table, size > 64, place);                             \
        PX_EVERY(n, (size - 1) / 128) {                                                          \
            const uint8_t *const next = (const uint8_t *)table + 128 * n + 128;                  \
            const vu##bits there = px_permute_##bits(next, size > 128 * n + 192, place);         \
            found = v_select(vu##bits, page == (vu##bits##_lane)(n + 1), there, found);          \
        }                                                                                        \
        return found >> index % each * element_bits & UINT##element_bits##_MAX;                  \
    }
PX_LOOK_UP(16, 8)
PX_LOOK_UP(16, 16)
PX_LOOK_UP(32, 8)
PX_LOOK_UP(32, 16)
PX_LOOK_UP(32, 32)
#define v_look_up(bits, element_bits, table, size, index) px_look_up_##bits##_##element_bits(table, size, index)
#else
#define v_look_up(bits, element_bits, table, size, index) v_gather(bits, element_bits, table, 1, index)
#endif

/* ---- Windows: gathers whose columns are the same in every row, as in a resize ----
 *
 * The columns of a segment lie close together, so they are picked from a few pieces of the row.
 * A band plans that once, for each vector of the row.
 *
 * Where words of four bytes can be picked, a plan has one place for each, and so more often stays
 * in the first cache. With no `pieces`, the words all lie in one vector of the row. */
typedef struct {
    int32_t starts[PX_SEGMENTS], pieces;
    uint8_t places[];
} __attribute__((may_alias)) px_window;
typedef struct {
    int32_t usable;
    uint8_t windows[];
} __attribute__((may_alias)) px_windows;
#if defined(PX_PICKS_WORDS)
#define PX_IN_WORDS(size) ((size) == 4)
#else
#define PX_IN_WORDS(size) ((void)(size), false)
#endif
PX_INLINE px_window *px_window_at(const void *plan, size_t number, int size)
{
    const size_t bytes = sizeof(px_window) + (PX_IN_WORDS(size) ? V32 : V8);
    return (px_window *)((uintptr_t)((const px_windows *)plan)->windows + number * bytes);
}

/* False if the columns lie too far apart, or the row's `limit` bytes are too few. */
PX_INLINE bool px_plan_window(px_window *window, const int32_t *columns, int size, int lane, int64_t limit)
{
    const int each = 16 / lane;
    const uint32_t ones = 0x01010101u, bytes = 0x03020100u | (size < 4 ? ~0u << 8 * size : 0);
    int32_t low[PX_SEGMENTS], widest = 0, first = columns[0], last = first;
    PX_EVERY(s, PX_SEGMENTS) {
        int32_t least = columns[s * each], most = least;
        for (int i = s * each; i < s * each + each; i++)
            least = PX_MIN(least, columns[i]), most = PX_MAX(most, columns[i]);
        low[s] = least;
        widest = PX_MAX(widest, most - least);
        first = PX_MIN(first, least), last = PX_MAX(last, most);
    }
    const int64_t pieces = (((int64_t)widest + 1) * size + 15) / 16;
    if (pieces > 15 || 16 * pieces > limit || limit > INT32_MAX) return false;
    const bool in_one = PX_IN_WORDS(size) && last - first < V32 && limit >= V8;
    window->pieces = in_one ? 0 : (int32_t)pieces;
    PX_EVERY(s, PX_SEGMENTS) {
        const int32_t start = window->starts[s] = in_one ? PX_MIN(first * size, (int32_t)limit - V8)
                                                         : PX_MIN(low[s] * size, (int32_t)(limit - 16 * pieces));
        for (int i = s * each; i < s * each + each; i++) {
            const uint32_t places = ((uint32_t)(columns[i] * size - start) * ones >> 8 * (4 - size)) + bytes;
            if (PX_IN_WORDS(size)) window->places[i] = (uint8_t)(columns[i] - start / 4);
            else __builtin_memcpy(window->places + i * lane, &places, (size_t)lane);
        }
    }
    return true;
}
#define V_PLAN_WINDOWS(plan, columns, count, block, size, lane, limit)                           \
    do {                                                                                         \
        px_windows *const px_plan = (px_windows *)(void *)(plan);                                \
        size_t px_n = 0;                                                                         \
        ptrdiff_t px_x = 0;                                                                      \
        px_plan->usable = (count) >= (block);                                                    \
        if (px_plan->usable) V_BLOCKS(px_x, count, block)                                        \
            PX_SCALAR for (int px_part = 0; px_part < (block); px_part += V8 / (lane)) {         \
                int32_t px_at[V8 / (lane)];                                                      \
                for (int i = 0; i < V8 / (lane); i++) px_at[i] = (int32_t)(columns)[px_x + px_part + i]; \
                px_window *const px_next = px_window_at(px_plan, px_n++, size);                  \
                px_plan->usable &= px_plan_window(px_next, px_at, size, lane, (int64_t)(limit) * (size)); \
            }                                                                                    \
    } while (0)
#define v_windows_usable(plan) (((const px_windows *)(const void *)(plan))->usable)

/* The vector numbered `part` of the block at x, which has `parts`. */
#define v_window(type, row, plan, x, block, part, parts)                                         \
    ((type)px_window_of(row, sizeof *(row), plan, (size_t)(x + (block) - 1) / (block) * (parts) + (part)))
PX_INLINE vu8 px_window_of(const void *row, int size, const void *plan, size_t number)
{
    const px_window *const window = px_window_at(plan, number, size);
    const uint8_t *piece = row;
    ptrdiff_t at[PX_SEGMENTS];
    PX_EVERY(s, PX_SEGMENTS) at[s] = window->starts[s];
#if defined(PX_PICKS_WORDS)
    if (PX_IN_WORDS(size)) {
        vu32 words = v_load_widened_u32_u8(window->places);
        if (!window->pieces) return px_words_of((vu8)words, v_load(vu8, piece + at[0]));
        vu8 picked = px_pick_words(px_load_segments(piece, at), (vu8)words);
        PX_SCALAR for (int32_t left = window->pieces; --left;) {
            words -= 4; /* those of the pieces before are now negative */
            picked = px_by_sign((vu8)words, picked, px_pick_words(px_load_segments(piece += 16, at), (vu8)words));
        }
        return picked;
    }
#endif
    vu8 places = v_load(vu8, window->places), found = px_pick(px_load_segments(piece, at), places);
    PX_SCALAR for (int32_t left = window->pieces; --left;)
        found |= px_pick(px_load_segments(piece += 16, at), places -= 16);
    return found;
}
