/* ---- Loops along a row ---- */

/* Whole blocks, and then a last one that overlaps them, so that there is no scalar tail. Each of
 * the two runs goes `more` pixels further. */
#define PX_BLOCKS(x, count, block, more, ...)                                                    \
    PX_SCALAR for (ptrdiff_t px_first = 0, px_stop = px_whole((count), PX_SPAN(block), (more));; \
                   px_first = (count) - PX_SPAN(block) - (more), px_stop = (count)) {            \
        PX_VECTORISE for (ptrdiff_t x = px_first; x < px_stop; x++) __VA_ARGS__                  \
        if (px_stop == (count)) break;                                                           \
    }

/* As PX_BLOCKS, asking for memory before each block. */
#define PX_BLOCKS_FETCHING(x, count, block, fetch, ...)                                          \
    if ((count) < PX_SPAN(block)) {                                                              \
        PX_SCALAR for (ptrdiff_t x = 0; x < (count); x++) { PX_NO_VECTORS __VA_ARGS__ }          \
    } else {                                                                                     \
        PX_SCALAR for (ptrdiff_t px_next = 0; px_next < (count); px_next += PX_SPAN(block)) {    \
            const ptrdiff_t px_first = PX_MIN(px_next, (count) - PX_SPAN(block));                \
            fetch                                                                                \
            PX_VECTORISE for (ptrdiff_t px_lane = 0; px_lane < PX_SPAN(block); px_lane++) {      \
                const ptrdiff_t x = px_first + px_lane;                                          \
                __VA_ARGS__                                                                      \
            }                                                                                    \
        }                                                                                        \
    }

/* A row that a later step needs: `size` bytes of it, at `from`, are asked for as this loop goes. */
#define PX_AHEAD(name, row, from, size, block, count)                                            \
    uintptr_t name##_at = (uintptr_t)(row) + (uintptr_t)(from), name##_due = name##_at;          \
    const uintptr_t name##_pace = (size) ? (uintptr_t)((size) * (block) / (count)) : 0
#define PX_FETCH(name)                                                                           \
    name##_due += name##_pace;                                                                   \
    PX_SCALAR for (; name##_at < name##_due; name##_at += 64)                                    \
        __builtin_prefetch((const void *)name##_at);

/* Loads an element that nothing needs, in a way that the optimiser can't drop. */
#define PX_TOUCH(element)                                                                        \
    px_touched |= _Generic((element), float: px_bitcast_s32_f32((float)(element)),               \
                           double: px_bitcast_s64_f64((double)(element)), default: (element))
#define PX_KEEP(value) __asm__ volatile("" : : "r"(value))

PX_INLINE ptrdiff_t px_whole(ptrdiff_t count, ptrdiff_t block, ptrdiff_t more)
{
    return count < block + more ? count : ((count - more) & -block) + more;
}

#define PX_EVERY(i, n) _Pragma("GCC unroll 16") for (int i = 0; i < (n); i++)
#define PX_CLEAR(row, count)                                                                     \
    for (ptrdiff_t px_i = 0; px_i < (ptrdiff_t)(count); px_i++) (row)[px_i] = 0
