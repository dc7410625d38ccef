/* ---- Loops along a row ---- */

/* Part of a row that a later step needs. A loop asks for it as it goes. */
typedef struct {
    uintptr_t at, size;
} px_ahead;
#define PX_AHEAD(row, from, size) ((px_ahead){(uintptr_t)(row) + (uintptr_t)(from), (uintptr_t)(size)})
/* Before the loop: where it is, and its share for one block. A parameter might stay in memory. */
#define PX_PACE(ahead, block, count)                                                             \
    uintptr_t ahead##_at = ahead.at;                                                             \
    const uintptr_t ahead##_step = ahead.size * (block) / (uintptr_t)(count)
/* In each block, of which there are usually about `bytes`. */
#define PX_FETCH(ahead, bytes)                                                                   \
    do {                                                                                         \
        __builtin_prefetch((const void *)ahead##_at);                                            \
        if ((bytes) > 64) __builtin_prefetch((const void *)(ahead##_at + 64));                   \
        if ((bytes) > 128) __builtin_prefetch((const void *)(ahead##_at + 128));                 \
        if ((bytes) > 192) __builtin_prefetch((const void *)(ahead##_at + 192));                 \
        ahead##_at += ahead##_step;                                                              \
    } while (0)

/* An element and those after it as one integer, on a little-endian target. */
#define PX_LOAD(type, element)                                                                   \
    ((const struct __attribute__((packed, may_alias)) { type value; } *)&(element))->value

#define PX_EVERY(i, n) _Pragma("GCC unroll 16") for (int i = 0; i < (n); i++)
#define PX_CLEAR(row, count)                                                                     \
    for (ptrdiff_t px_i = 0; px_i < (ptrdiff_t)(count); px_i++) (row)[px_i] = 0
