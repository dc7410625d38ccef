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

#include "base/vectors_channels.h"

#include "base/vectors_gathers.h"

/* ---- Windows: gathers whose columns are the same in every row, as in a resize ----
 *
 * The columns of a vector lie close together, so they are picked from a few pieces of the row. A band
 * plans that once, for each vector of the row.
 *
 * Where one instruction reaches all of a page of PX_PAGE bytes, the pieces are pages, and their count
 * is negative. Otherwise each segment has pieces of its own. A plan has one place for each element of
 * a page, and for each word that can be picked, and otherwise one for each byte. */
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
#if defined(PX_PERMUTES)
#define PX_PAGE 128
#define PX_IN_PAGES(size) true
#define PX_PART_OF_LANE(bits, size, page, places)                                                \
    (px_permute_##bits(page, true, (places) / (bits / 8 / size)) >> (places) % (bits / 8 / size) * (8 * size) & \
     ((1 << 8 * size) - 1))
PX_INLINE vu8 px_from_page(const uint8_t *page, int size, int lane, vu8 places)
{
    const vu16 shorts = (vu16)places;
    const vu32 words = (vu32)places;
    if (size == 4) return (vu8)px_permute_32(page, true, words);
    if (lane == 4) return (vu8)(size == 2 ? PX_PART_OF_LANE(32, 2, page, words) : PX_PART_OF_LANE(32, 1, page, words));
    if (lane == 2) return (vu8)(size == 2 ? px_permute_16(page, true, shorts) : PX_PART_OF_LANE(16, 1, page, shorts));
#if defined(PX_VBMI)
    return px_permute_8(page, true, places);
#else
    return (vu8)(PX_PART_OF_LANE(16, 1, page, shorts) | PX_PART_OF_LANE(16, 1, page, shorts >> 8) << 8);
#endif
}
#elif defined(PX_PICKS_WORDS)
#define PX_PAGE 32
#define PX_IN_PAGES(size) ((size) == 4)
#define px_from_page(page, size, lane, places) px_words_of(places, v_load(vu8, page))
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
    if (limit > INT32_MAX) return false;
#if defined(PX_PAGE)
    const int64_t reach = (((int64_t)last - first + 1) * size + PX_PAGE - 1) / PX_PAGE * PX_PAGE;
    if (PX_IN_PAGES(size) && reach <= 256 * size && reach <= limit) {
        /* A load from the start of a vector crosses no cache line. */
        const int32_t early = first * size & -V8, wanted = last * size < early + reach ? early : first * size;
        const int32_t start = window->starts[0] = PX_MIN(wanted, (int32_t)(limit - reach));
        window->pieces = (int32_t)(-reach / PX_PAGE);
        for (int i = 0; i < V8 / lane; i++) window->places[i] = (uint8_t)(columns[i] - start / size);
        return true;
    }
#endif
    const int64_t pieces = (((int64_t)widest + 1) * size + 15) / 16;
    if (pieces > 15 || 16 * pieces > limit) return false;
    window->pieces = (int32_t)pieces;
    PX_EVERY(s, PX_SEGMENTS) {
        const int32_t start = window->starts[s] = PX_MIN(low[s] * size, (int32_t)(limit - 16 * pieces));
        for (int i = s * each; i < s * each + each; i++) {
            const uint32_t places = ((uint32_t)(columns[i] * size - start) * ones >> 8 * (4 - size)) + bytes;
            if (PX_IN_WORDS(size)) window->places[i] = (uint8_t)(columns[i] - start / 4);
            else __builtin_memcpy(window->places + i * lane, &places, (size_t)lane);
        }
    }
    return true;
}
/* With two `tables`, the lanes take their `columns` and the `others` in turns. */
#define V_PLAN_WINDOWS(plan, columns, others, tables, count, block, size, lane, limit)           \
    do {                                                                                         \
        px_windows *const px_plan = (px_windows *)(void *)(plan);                                \
        size_t px_n = 0;                                                                         \
        ptrdiff_t px_x = 0;                                                                      \
        px_plan->usable = (count) >= (block);                                                    \
        if (px_plan->usable) V_BLOCKS(px_x, count, block)                                        \
            PX_SCALAR for (int px_part = 0; px_part < (block); px_part += V8 / (lane * tables)) { \
                int32_t px_at[V8 / (lane)];                                                      \
                for (int i = 0; i < V8 / (lane * tables); i++) {                                 \
                    px_at[tables * i] = (int32_t)(columns)[px_x + px_part + i];                  \
                    px_at[tables * i + tables - 1] = (int32_t)(others)[px_x + px_part + i];      \
                }                                                                                \
                px_window *const px_next = px_window_at(px_plan, px_n++, size);                  \
                px_plan->usable &= px_plan_window(px_next, px_at, size, lane, (int64_t)(limit) * (size)); \
            }                                                                                    \
    } while (0)
#define v_windows_usable(plan) (((const px_windows *)(const void *)(plan))->usable)

/* The vector numbered `part` of the block at x, which has `parts`. */
#define v_window(type, row, plan, x, block, part, parts)                                         \
    ((type)px_window_of(row, sizeof *(row), sizeof(type##_lane), plan,                            \
                        (size_t)(x + (block) - 1) / (block) * (parts) + (part)))
PX_INLINE vu8 px_window_of(const void *row, int size, int lane PX_MAY_BE_UNUSED, const void *plan, size_t number)
{
    const px_window *const window = px_window_at(plan, number, size);
    const uint8_t *piece = row;
#if defined(PX_PAGE)
    if (PX_IN_PAGES(size) && __builtin_expect(window->pieces < 0, 1)) {
        vu8 places;
        if (lane == 4) places = (vu8)v_load_widened_u32_u8(window->places);
        else if (lane == 2) places = (vu8)v_load_widened_u16_u8(window->places);
        else places = v_load(vu8, window->places);
        vu8 found = px_from_page(piece += window->starts[0], size, lane, places);
        PX_SCALAR for (int32_t left = window->pieces; __builtin_expect(++left, 0);) {
            /* Those of the pages before become negative. */
            vu8 before;
            if (lane == 4) before = (vu8)((vs32)(places = (vu8)((vu32)places - PX_PAGE / (unsigned)size)) < 0);
            else if (lane == 2) before = (vu8)((vs16)(places = (vu8)((vu16)places - (uint16_t)(PX_PAGE / size))) < 0);
            else before = (vu8)((vs8)(places -= PX_PAGE) < 0);
            found = px_select(before, found, px_from_page(piece += PX_PAGE, size, lane, places));
        }
        return found;
    }
#endif
    ptrdiff_t at[PX_SEGMENTS];
    PX_EVERY(s, PX_SEGMENTS) at[s] = window->starts[s];
#if defined(PX_PICKS_WORDS)
    if (PX_IN_WORDS(size)) {
        vu32 words = v_load_widened_u32_u8(window->places);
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
