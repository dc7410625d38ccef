/* ---- Gathers ---- */

/* As PX_BLOCKS, for a block that goes through several loops, with arrays between them. */
#define PX_PASSES(count, ...)                                                                    \
    if ((count) < 64) {                                                                          \
        enum { px_block = 1 };                                                                   \
        PX_SCALAR for (ptrdiff_t px_next = 0; px_next < (count); px_next++) {                    \
            const ptrdiff_t px_first = px_next;                                                  \
            __VA_ARGS__                                                                          \
        }                                                                                        \
    } else {                                                                                     \
        enum { px_block = 64 };                                                                  \
        PX_SCALAR for (ptrdiff_t px_next = 0; px_next < (count); px_next += 64) {                \
            const ptrdiff_t px_first = PX_MIN(px_next, (count) - 64);                            \
            __VA_ARGS__                                                                          \
        }                                                                                        \
    }
#define PX_BLOCK(type, name) _Alignas(64) type name[64]
#define PX_IN_BLOCK(how, i, x, ...)                                                              \
    how for (ptrdiff_t i = 0; i < px_block; i++) {                                               \
        const ptrdiff_t x PX_MAY_BE_UNUSED = px_first + i;                                       \
        __VA_ARGS__                                                                              \
    }
#define PX_LANES(...) PX_IN_BLOCK(PX_VECTORISE, __VA_ARGS__)
/* Places for a permute are stored as whole vectors, since a load that joins two stores stalls. */
#if defined(__clang__) && defined(__AVX512VBMI__)
#define PX_PLACES(...) PX_IN_BLOCK(_Pragma("clang loop vectorize_width(64)"), __VA_ARGS__)
#else
#define PX_PLACES PX_LANES
#endif
#define PX_GATHER(...) PX_IN_BLOCK(PX_UNROLLED, __VA_ARGS__)

/* An element and those after it as one integer, on a little-endian target. */
#define PX_LOAD(type, element)                                                                   \
    ((const struct __attribute__((packed, may_alias)) { type value; } *)&(element))->value

/* found[i] = table[at[i]], for a table of `vectors` times 64 bytes. `at` has the size of the
 * table's elements; where that is one byte, `page` holds the bits from the eighth up. */
#define PX_LOOK_UP_EACH(size, found, table, at, page)                                            \
    PX_GATHER(i, x, found[i] = (table)[(size) > 1 ? at[i] : page[i] << 7 | (at[i] & 127)];)
#if defined(__AVX512VBMI__)
/* One permute picks from a page of two vectors. It replaces the places in the lanes of that page,
 * and leaves the others for the later pages. */
#define PX_PERMUTE(size, lane_type, suffix)                                                      \
    PX_INLINE void px_permute_##size(void *found, const void *table, const void *at,             \
                                     const void *page, int vectors)                              \
    {                                                                                            \
        typedef lane_type vector __attribute__((vector_size(64), aligned(1), may_alias));        \
        const vector *const parts = table;                                                       \
        vector lanes = *(const vector *)at;                                                      \
        const vector pages = (size) > 1 ? lanes >> (7 - (size) / 2) : *(const vector *)page;     \
        if (vectors <= 2)                                                                        \
            __asm__("vpermi2" suffix " %2, %1, %0"                                               \
                    : "+v"(lanes) : "v"(parts[0]), "v"(parts[vectors - 1]));                     \
        else                                                                                     \
            for (int v = 0; v < vectors; v += 2)                                                 \
                __asm__("vpcmpeq" suffix " %1, %2, %%k1\n\tvpermi2" suffix " %4, %3, %0%{%%k1%}" \
                        : "+v"(lanes)                                                            \
                        : "v"(pages), "v"((vector){0} + (lane_type)(v / 2)), "v"(parts[v]),      \
                          "v"(parts[v + 1 < vectors ? v + 1 : v])                                \
                        : "k1");                                                                 \
        *(vector *)found = lanes;                                                                \
    }                                                                                            \
    PX_HELPER void px_plan_window_##size(unsigned char *notes, const int32_t *at, int32_t limit) \
    {                                                                                            \
        enum { each = 64 / (size) };                                                             \
        px_window *const window = (void *)notes;                                                 \
        lane_type *const within = (void *)(notes + 64);                                          \
        int32_t low[size], vectors = 1;                                                          \
        for (int v = 0; v < (size); v++) {                                                       \
            const int32_t *const own = at + v * each;                                            \
            int32_t least = own[0], most = own[0];                                               \
            for (int i = 0; i < each; i++)                                                       \
                least = PX_MIN(least, own[i]), most = PX_MAX(most, own[i]);                      \
            low[v] = least;                                                                      \
            vectors = PX_MAX(vectors, ((most - least) / each + 2) & ~1);                         \
        }                                                                                        \
        window->pages = vectors > each || vectors * each > limit ? 0 : vectors / 2;              \
        for (int v = 0; v < (size) && window->pages; v++) {                                      \
            const int32_t start = window->starts[v] = PX_MIN(low[v], limit - vectors * each);    \
            for (int i = v * each; i < (v + 1) * each; i++) {                                    \
                within[i] = (lane_type)(at[i] - start);                                          \
                if ((size) == 1) within[64 + i] = (lane_type)((at[i] - start) >> 7);             \
            }                                                                                    \
        }                                                                                        \
    }

/* For each vector of a block, where its span of the row starts, and how many pages it has: 0 if
 * too many. In a plan, the places within the spans follow, 64 bytes on. */
typedef struct {
    int32_t pages, starts[4];
} px_window;
#define PX_NOTES(size) ((size) > 1 ? 1 + (size) : 3)
PX_PERMUTE(1, uint8_t, "b")
PX_PERMUTE(2, uint16_t, "w")
PX_PERMUTE(4, uint32_t, "d")

#define PX_LOOK_UP(size, found, table, at, page, vectors)                                        \
    if (px_block == 64)                                                                          \
        PX_EVERY(v, size)                                                                        \
            px_permute_##size(found + v * 64 / (size), table, at + v * 64 / (size), page,        \
                              vectors);                                                          \
    else                                                                                         \
        PX_LOOK_UP_EACH(size, found, table, at, page)
#define PX_PLAN_WINDOWS(size, plan, columns, count, limit)                                       \
    PX_SCALAR for (ptrdiff_t px_next = 0; (count) >= 64 && px_next < (count); px_next += 64) {   \
        int32_t px_at[64];                                                                       \
        PX_VECTORISE for (int i = 0; i < 64; i++)                                                \
            px_at[i] = (int32_t)(columns)[PX_MIN(px_next, (count) - 64) + i];                    \
        px_plan_window_##size((plan) + px_next * PX_NOTES(size), px_at, (int32_t)(limit));       \
    }
#define PX_FROM_SPANS(size, found, row, pages)                                                   \
    PX_EVERY(v, size)                                                                            \
        px_permute_##size(found + v * 64 / (size), (row) + px_spans->starts[v],                  \
                          px_notes + 64 + 64 * v, px_notes + 128, 2 * (pages))
#define PX_WINDOW(size, found, row, columns, plan)                                               \
    if (px_block == 64) {                                                                        \
        const unsigned char *const px_notes = (plan) + px_next * PX_NOTES(size);                 \
        const px_window *const px_spans = (const void *)px_notes;                                \
        if (px_spans->pages == 1)                                                                \
            PX_FROM_SPANS(size, found, row, 1);                                                  \
        else if (px_spans->pages == 2)                                                           \
            PX_FROM_SPANS(size, found, row, 2);                                                  \
        else if (px_spans->pages)                                                                \
            PX_FROM_SPANS(size, found, row, px_spans->pages);                                    \
        else                                                                                     \
            PX_GATHER(i, x, found[i] = (row)[(columns)[x]];)                                     \
    } else                                                                                       \
        found[0] = (row)[(columns)[px_first]]
#else
#define PX_LOOK_UP(size, found, table, at, page, vectors)                                        \
    PX_LOOK_UP_EACH(size, found, table, at, page)
#define PX_PLAN_WINDOWS(size, plan, columns, count, limit) (void)(limit)
#define PX_WINDOW(size, found, row, columns, plan)                                               \
    (void)(plan);                                                                                \
    PX_GATHER(i, x, found[i] = (row)[(columns)[x]];)
#endif
