/* ---- Loops along a row ---- */

/* A row that a later step needs: `size` bytes of it, at `from`, are asked for as this loop goes. */
#define PX_AHEAD(name, row, from, size, block, count)                                            \
    uintptr_t name##_at = (uintptr_t)(row) + (uintptr_t)(from), name##_due = name##_at;          \
    const uintptr_t name##_pace = (size) ? (uintptr_t)((size) * (block) / (count)) : 0
#define PX_FETCH(name)                                                                           \
    name##_due += name##_pace;                                                                   \
    PX_SCALAR for (; name##_at < name##_due; name##_at += 64)                                    \
        __builtin_prefetch((const void *)name##_at);

/* An element and those after it as one integer, on a little-endian target. */
#define PX_LOAD(type, element)                                                                   \
    ((const struct __attribute__((packed, may_alias)) { type value; } *)&(element))->value

#define PX_EVERY(i, n) _Pragma("GCC unroll 16") for (int i = 0; i < (n); i++)
#define PX_CLEAR(row, count)                                                                     \
    for (ptrdiff_t px_i = 0; px_i < (ptrdiff_t)(count); px_i++) (row)[px_i] = 0
