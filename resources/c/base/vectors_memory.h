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
