/* What Pixloom's generated C is written in: rows, loops, and arithmetic with one meaning on every
 * target. It needs only the freestanding headers. */
#ifndef PIXLOOM_BASE_H
#define PIXLOOM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Unless the build says that errno needn't be set, a square root would call libm. */
#if defined(__NO_MATH_ERRNO__) && defined(__OPTIMIZE__)
#define PX_SQRT(suffix, letter, x) x = __builtin_sqrt##suffix(x)
#elif defined(__AVX__)
#define PX_SQRT(suffix, letter, x) __asm__("vsqrts" #letter " %0, %0, %0" : "+x"(x))
#elif defined(__SSE2__)
#define PX_SQRT(suffix, letter, x) __asm__("sqrts" #letter " %0, %0" : "+x"(x))
#elif defined(__aarch64__)
#define PX_SQRT(suffix, letter, x) __asm__("fsqrt %" #letter "0, %" #letter "0" : "+w"(x))
#else
#define PX_SQRT(suffix, letter, x) x = __builtin_sqrt##suffix(x)
#endif

/* A fused multiply-add rounds once where the reference rounds twice. gcc ignores the standard
 * pragma, and vectorises a choice between floats only if they can't trap. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#define PX_VECTORISE _Pragma("clang loop interleave_count(1) unroll(disable)")
#define PX_SCALAR _Pragma("clang loop vectorize(disable) unroll(disable)")
#define PX_SPAN(block) (block)
#define PX_NO_VECTORS
#define PX_UNROLLED _Pragma("clang loop vectorize(disable) unroll_count(4)")
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "no-math-errno")
#define PX_VECTORISE _Pragma("GCC ivdep")
#define PX_SCALAR
#define PX_NO_VECTORS __asm__("");
#define PX_SPAN(block) 64 /* gcc sizes its vectors by the narrowest type, and not the widest */
#define PX_UNROLLED _Pragma("GCC unroll 4")
#endif
#ifdef __FAST_MATH__
#error "-ffast-math changes results; build Pixloom's sources without it"
#endif

#define PX_INLINE static inline __attribute__((always_inline, unused))
#define PX_HELPER static __attribute__((noinline, unused))
#define PX_ROW_FUNCTION static __attribute__((noinline)) void
#define PX_LOOP_FUNCTION static __attribute__((noinline)) int
#define PX_MAY_BE_UNUSED __attribute__((unused))
#define PX_INFINITY __builtin_inff()
#define PX_NAN __builtin_nanf("")

/* The narrow integers of a row's arithmetic. No step overflows them, so promotion to `int` changes
 * no value; without it, clang's vectors keep their narrow lanes. */
#if defined(__clang__) && defined(__BITINT_MAXWIDTH__)
__extension__ typedef unsigned _BitInt(8) u8;
__extension__ typedef signed _BitInt(8) s8;
__extension__ typedef unsigned _BitInt(16) u16;
__extension__ typedef signed _BitInt(16) s16;
#else
typedef uint8_t u8;
typedef int8_t s8;
typedef uint16_t u16;
typedef int16_t s16;
#endif

/* ---- Rows and bands ---- */

typedef struct {
    void *data;
    ptrdiff_t stride; /* bytes from one row to the next: a multiple of the element's size */
} px_rows;

/* Runs one of `bands` bands. `scratch` is the band's own, and is aligned to 64 bytes. */
typedef int px_phase(const void *arguments, void *scratch, int band, int bands);

typedef struct {
    int32_t start, stop;
} px_span;

PX_INLINE void *px_row(px_rows rows, ptrdiff_t y)
{
    return (unsigned char *)rows.data + y * rows.stride;
}

/* Takes `count` rows from `spare`. Each has `margin` bytes before its first pixel. */
PX_INLINE px_rows px_ring(unsigned char **spare, ptrdiff_t stride, ptrdiff_t count, ptrdiff_t margin)
{
    const px_rows ring = {*spare + margin, stride};
    *spare += stride * count;
    return ring;
}

/* A band's share of the `common` steps. The last band goes on to `all` of them. */
PX_INLINE px_span px_share(int64_t common, int64_t all, int band, int bands)
{
    const px_span steps = {(int32_t)(common * band / bands),
                           (int32_t)(band + 1 < bands ? common * (band + 1) / bands : all)};
    return steps;
}

#define PX_ADD(a, b) ((a) + (b))
#define PX_MIN(a, b) ((b) < (a) ? (b) : (a))
#define PX_MAX(a, b) ((b) > (a) ? (b) : (a))

/* The rows of a stage in one step: `rate` of them, `lead` ahead, from `behind` above the band. */
#define PX_ROWS(y, step, steps, rate, lead, behind, height)                                      \
    PX_SCALAR for (int32_t y = (step) * (rate) + (lead), px_left = (rate); px_left; y++, px_left--) \
        if (y >= 0 && y >= (steps).start * (rate) - (behind) && y < (int32_t)(height))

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
    PX_SCALAR for (; name##_at < name##_due; name##_at += 64) __builtin_prefetch((const void *)name##_at);

/* Loads an element that nothing needs, in a way that the optimiser can't drop. */
#define PX_TOUCH(element)                                                                        \
    px_touched |= _Generic((element), float: px_bitcast_s32_f32((float)(element)),               \
                           double: px_bitcast_s64_f64((double)(element)), default: (element))
#define PX_KEEP(value) __asm__ volatile("" : : "r"(value))

PX_INLINE ptrdiff_t px_whole(ptrdiff_t count, ptrdiff_t block, ptrdiff_t more)
{
    return count < block + more ? count : ((count - more) & -block) + more;
}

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
    ((const struct __attribute__((packed, may_alias)) { type value; } *)(const void *)&(element))->value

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
            for (int i = 0; i < each; i++) least = PX_MIN(least, own[i]), most = PX_MAX(most, own[i]); \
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
            px_permute_##size(found + v * 64 / (size), table, at + v * 64 / (size), page, vectors); \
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
#define PX_LOOK_UP(size, found, table, at, page, vectors) PX_LOOK_UP_EACH(size, found, table, at, page)
#define PX_PLAN_WINDOWS(size, plan, columns, count, limit) (void)(limit)
#define PX_WINDOW(size, found, row, columns, plan)                                               \
    (void)(plan);                                                                                \
    PX_GATHER(i, x, found[i] = (row)[(columns)[x]];)
#endif

#define PX_CLEAR(row, count)                                                                     \
    for (ptrdiff_t px_i = 0; px_i < (ptrdiff_t)(count); px_i++) (row)[px_i] = 0

/* Lane `i` takes the pixels `i`, `i + lanes` and so on; then the lanes are folded in halves. */
#define PX_REDUCE(op, type, start, lanes, channels, out, in, width)                              \
    do {                                                                                         \
        enum { px_n = (lanes) * (channels) };                                                    \
        type px_lanes[px_n];                                                                     \
        ptrdiff_t px_at = 0;                                                                     \
        for (int i = 0; i < px_n; i++) px_lanes[i] = (start);                                    \
        PX_SCALAR for (; px_at + px_n <= (width) * (channels); px_at += px_n)                    \
            for (int i = 0; i < px_n; i++)                                        \
                px_lanes[i] = op(px_lanes[i], (type)(in)[px_at + i]);                            \
        PX_SCALAR for (int i = 0; i < px_n && px_at + i < (width) * (channels); i++)             \
            px_lanes[i] = op(px_lanes[i], (type)(in)[px_at + i]);                                \
        for (int half = px_n / 2; half >= (channels); half /= 2)                                 \
            for (int i = 0; i < half; i++) px_lanes[i] = op(px_lanes[i], px_lanes[i + half]);    \
        for (int i = 0; i < (channels); i++) (out)[i] = px_lanes[i];                             \
    } while (0)

#define PX_CHUNK(x, first, count, chunk)                                                         \
    PX_VECTORISE for (ptrdiff_t x = (first), px_stop = PX_MIN(x + (chunk), count); x < px_stop; x++)

/* A bit for each of 32 bytes, the first one lowest, and back to 0 and 255. */
#if defined(__AVX512BW__) && defined(__AVX512VL__)
typedef char px_bytes __attribute__((vector_size(32), aligned(1), may_alias));
PX_INLINE uint32_t px_pack(const uint8_t *bytes)
{
    uint32_t word;
    __asm__("vptestmb %1, %1, %0" : "=k"(word) : "v"(*(const px_bytes *)bytes));
    return word;
}
PX_INLINE void px_unpack(uint8_t *bytes, uint32_t word)
{
    __asm__("vpmovm2b %1, %0" : "=v"(*(px_bytes *)bytes) : "k"(word));
}
#else
/* Eight at a time, on a little-endian target: a product moves each byte's bit to its place. */
typedef uint64_t px_bytes __attribute__((aligned(1), may_alias));
#define PX_EACH_BYTE UINT64_C(0x0101010101010101)
PX_INLINE uint64_t px_nonzero(uint64_t bytes)
{
    return (((bytes & 127 * PX_EACH_BYTE) + 127 * PX_EACH_BYTE) | bytes) >> 7 & PX_EACH_BYTE;
}
PX_INLINE uint32_t px_pack(const uint8_t *bytes)
{
    uint32_t word = 0;
    for (int i = 0; i < 32; i += 8)
        word |= (uint32_t)(px_nonzero(*(const px_bytes *)(bytes + i)) * 0x0102040810204080 >> 56) << i;
    return word;
}
PX_INLINE void px_unpack(uint8_t *bytes, uint32_t word)
{
    for (int i = 0; i < 32; i += 8)
        *(px_bytes *)(bytes + i) = px_nonzero((word >> i & 255) * PX_EACH_BYTE & 0x8040201008040201) * 255;
}
#endif
#define PX_PACK_BITS(out, in, width)                                                             \
    do {                                                                                         \
        const ptrdiff_t px_words = (width) / 32;                                                 \
        uint32_t px_rest = 0;                                                                    \
        PX_UNROLLED for (ptrdiff_t i = 0; i < px_words; i++) (out)[i] = px_pack((in) + 32 * i);  \
        PX_SCALAR for (int i = 0; i < (width) % 32; i++)                                         \
            px_rest |= (uint32_t)((in)[32 * px_words + i] != 0) << i;                            \
        if ((width) % 32) (out)[px_words] = px_rest;                                             \
    } while (0)
#define PX_UNPACK_BITS(out, in, width)                                                           \
    do {                                                                                         \
        const ptrdiff_t px_words = (width) / 32;                                                 \
        PX_UNROLLED for (ptrdiff_t i = 0; i < px_words; i++)                                     \
            px_unpack((uint8_t *)(out) + 32 * i, (uint32_t)(in)[i]);                             \
        PX_SCALAR for (int i = 0; i < (width) % 32; i++)                                         \
            (out)[32 * px_words + i] = (in)[px_words] >> i & 1 ? 255 : 0;                        \
    } while (0)

#define PX_COUNT(out, in, width, channels)                                                       \
    for (ptrdiff_t x = 0; x < (width); x++)                                                      \
        for (int c = 0; c < (channels); c++)                                                     \
            (out)[(ptrdiff_t)(in)[x * (channels) + c] * (channels) + c]++

/* ---- Transposition ---- */

typedef uint8_t px_tile_row __attribute__((vector_size(16), aligned(1), may_alias));
#define PX_ZIP_AT(i, size, half) ((i) / (size) / 2 * (size) + (i) % (size) + (i) / (size) % 2 * 16 + (half)) % 32
#define PX_ZIP_4(i, ...)                                                                         \
    PX_ZIP_AT(i, __VA_ARGS__), PX_ZIP_AT(i + 1, __VA_ARGS__), PX_ZIP_AT(i + 2, __VA_ARGS__),     \
        PX_ZIP_AT(i + 3, __VA_ARGS__)
#define PX_ZIP_16(...)                                                                           \
    PX_ZIP_4(0, __VA_ARGS__), PX_ZIP_4(4, __VA_ARGS__), PX_ZIP_4(8, __VA_ARGS__), PX_ZIP_4(12, __VA_ARGS__)
#if defined(__clang__)
#define PX_ZIP(a, b, size, half) __builtin_shufflevector(a, b, PX_ZIP_16(size, half))
#else
#define PX_ZIP(a, b, size, half) __builtin_shuffle(a, b, (px_tile_row){PX_ZIP_16(size, half)})
#endif
#define PX_EVERY(i, n) _Pragma("GCC unroll 16") for (int i = 0; i < (n); i++)

/* Turns `count` columns of `in` from `first` into rows of `out`. Pixels of `size` bytes go in
 * square tiles of one vector a row, which interleaving the halves again and again transposes. */
#define PX_TRANSPOSE(out, in, first, height, width, size, count, mirror_x, mirror_y)             \
    do {                                                                                         \
        enum { px_n = (size) < 16 && 16 % (size) == 0 ? 16 / (size) : 1 };                       \
        typedef struct { unsigned char bytes[size]; } __attribute__((may_alias)) px_pixel;       \
        typedef struct { unsigned char bytes[(size) * 4 / 3]; } __attribute__((may_alias)) px_more; \
        const ptrdiff_t px_stop = PX_MIN((first) + (count), (width));                            \
        const bool px_tiled = px_n > 1 && px_stop - (first) >= px_n && (height) >= px_n;         \
        if (mirror_x) (out) = (px_rows){px_row(out, (width) - 1), -(out).stride};                \
        if (mirror_y) (in) = (px_rows){px_row(in, (height) - 1), -(in).stride};                  \
        PX_SCALAR for (ptrdiff_t top = 0; top < (height); top += 64) {                           \
            const ptrdiff_t bottom = PX_MIN(top + 64, (height));                                 \
            PX_SCALAR for (ptrdiff_t i = 0; bottom + 64 <= (height) && (first) + i < px_stop; i++) \
                PX_SCALAR for (ptrdiff_t at = 0; at < 64 * (size); at += 64) {                   \
                    __builtin_prefetch((char *)px_row(out, (first) + i) + bottom * (size) + at); \
                    if (px_stop - (first) == 64)                                                 \
                        __builtin_prefetch((char *)px_row(in, bottom + i) + (first) * (size) + at); \
                }                                                                                \
            PX_SCALAR for (ptrdiff_t x = (first); !px_tiled && x < px_stop; x++) {               \
                px_pixel *const to = px_row(out, x);                                             \
                ptrdiff_t y = top;                                                               \
                /* Three channels move as four, and the next pixel overwrites the extra one. */  \
                PX_UNROLLED for (; (size) % 3 == 0 && x + 1 < (width) && y + 1 < bottom; y++)    \
                    *(px_more *)(to + y) = *(const px_more *)((const px_pixel *)px_row(in, y) + x); \
                PX_SCALAR for (; y < bottom; y++) to[y] = ((const px_pixel *)px_row(in, y))[x];  \
            }                                                                                    \
            PX_SCALAR for (ptrdiff_t across = (first); px_tiled && across < px_stop; across += px_n) \
                PX_SCALAR for (ptrdiff_t down = top; down < bottom; down += px_n) {              \
                    const ptrdiff_t x = PX_MIN(across, px_stop - px_n), y = PX_MIN(down, (height) - px_n); \
                    px_tile_row tile[16], zipped[16];                                            \
                    PX_EVERY(i, px_n) tile[i] = *(const px_tile_row *)((const px_pixel *)px_row(in, y + i) + x); \
                    PX_EVERY(round, (px_n > 1) + (px_n > 2) + (px_n > 4) + (px_n > 8)) {         \
                        PX_EVERY(i, px_n / 2) {                                                  \
                            zipped[2 * i] = PX_ZIP(tile[i], tile[i + px_n / 2], size, 0);        \
                            zipped[2 * i + 1] = PX_ZIP(tile[i], tile[i + px_n / 2], size, 8);    \
                        }                                                                        \
                        PX_EVERY(i, px_n) tile[i] = zipped[i];                                   \
                    }                                                                            \
                    PX_EVERY(i, px_n) *(px_tile_row *)((px_pixel *)px_row(out, x + i) + y) = tile[i]; \
                }                                                                                \
        }                                                                                        \
    } while (0)

/* ---- Borders ---- */

PX_INLINE ptrdiff_t px_reflect(ptrdiff_t x, ptrdiff_t width)
{
    while (width > 1 && (x < 0 || x >= width)) x = x < 0 ? -x : 2 * (width - 1) - x;
    return width > 1 ? x : 0;
}

#define PX_REPLICATE_SIDES(type, row, width, channels, left, right)                              \
    do {                                                                                         \
        type *const px_head = (row), *const px_tail = px_head + ((ptrdiff_t)(width) - 1) * (channels); \
        for (int c = 0; c < (channels); c++) {                                                   \
            const type px_first = px_head[c], px_last = px_tail[c];                              \
            for (int i = 1; i <= (left); i++) px_head[c - i * (channels)] = px_first;            \
            for (int i = 1; i <= (right); i++) px_tail[c + i * (channels)] = px_last;            \
        }                                                                                        \
    } while (0)

#define PX_MIRROR_SIDES(type, row, width, channels, left, right)                                 \
    do {                                                                                         \
        type *const px_head = (row);                                                             \
        PX_SCALAR for (ptrdiff_t i = -(left); i < (right); i++) {                                \
            const ptrdiff_t px_to = i < 0 ? i : (width) + i, px_from = px_reflect(px_to, (width)); \
            for (int c = 0; c < (channels); c++)                                                 \
                px_head[px_to * (channels) + c] = px_head[px_from * (channels) + c];             \
        }                                                                                        \
    } while (0)

/* A constant border is written once: the rows' own pixels then cover the rest. */
#define PX_FILL_RING(type, ring, count, margin, value)                                           \
    for (ptrdiff_t px_i = 0; px_i < (count) * (ring).stride / (ptrdiff_t)sizeof(type); px_i++)   \
        ((type *)(void *)((unsigned char *)(ring).data - (margin)))[px_i] = (value)

/* ---- Integers: division rounds down, and by zero it gives 0 ---- */

#define PX_DIVISION(name, type)                                                                  \
    PX_INLINE type px_floordiv_##name(type a, type b)                                            \
    {                                                                                            \
        const type d = b ? b : 1, q = a / d - (a % d != 0 && (a < 0) != (d < 0));                \
        return b ? q : 0;                                                                        \
    }                                                                                            \
    PX_INLINE type px_mod_##name(type a, type b)                                                 \
    {                                                                                            \
        const type d = b && b != -1 ? b : 1, r = a % d;                                          \
        return r != 0 && (r < 0) != (d < 0) ? r + d : r;                                         \
    }
PX_DIVISION(s32, int32_t)
PX_DIVISION(s64, int64_t)

/* The high half of a product is one vector instruction, unless the optimiser looks into a factor
 * and finds it simpler in 32 bits, or widens it once before the loop. A zero that it can't see
 * stops both. */
#define PX_UNKNOWN_ZERO                                                                          \
    uint16_t px_zero = 0;                                                                        \
    __asm__("" : "+r"(px_zero))
#define PX_HIDDEN(type, value) (type)((type)(value) ^ (type)px_zero)
#define PX_HIDDEN_BESIDE(type, value, other) (type)((type)(value) ^ ((type)(other) & (type)px_zero))
#define px_high_u16(a, b) (u16)((uint32_t)(u16)(a) * (u16)(b) >> 16)
#define px_high_s16(a, b) (s16)((int32_t)(s16)(a) * (s16)(b) >> 16)

#define px_add_overflows(a, b, result) __builtin_add_overflow(a, b, result)
#define px_sub_overflows(a, b, result) __builtin_sub_overflow(a, b, result)
#define px_mul_overflows(a, b, result) __builtin_mul_overflow(a, b, result)
#define px_neg_overflows(a, result) __builtin_sub_overflow((int64_t)0, a, result)
#define px_abs_overflows(a, result) __builtin_mul_overflow(a, (a) < 0 ? -1 : 1, result)
#define px_pow2_overflows(n, result) ((n) > 62 || (*(result) = (int64_t)1 << (n), false))
#define px_floordiv_overflows(a, b, result)                                                      \
    (((a) == INT64_MIN && (b) == -1) || (*(result) = px_floordiv_s64(a, b), false))

/* ---- Floats ---- */

/* Without a rounding instruction, adding and taking away `whole` rounds, and needs no libm. */
#if defined(__SSE4_1__) || defined(__aarch64__)
#define PX_RINT(name, suffix, x, whole) __builtin_rint##suffix(x)
#define PX_FLOOR(name, suffix, x) __builtin_floor##suffix(x)
#else
#define PX_RINT(name, suffix, x, whole)                                                          \
    (px_abs_##name(x) < (whole) ? __builtin_copysign##suffix(px_abs_##name(x) + (whole) - (whole), x) : (x))
#define PX_FLOOR(name, suffix, x) (px_rint_##name(x) > (x) ? px_rint_##name(x) - 1 : px_rint_##name(x))
#endif

/* To an integer: half to even, saturated, and 0 for NaN. */
#define PX_ROUND_SHORT(to, to_type, name, type, low, high)                                       \
    PX_INLINE to_type px_round_##to##_##name(type x)                                             \
    {                                                                                            \
        const type number = (low) < 0 && x != x ? 0 : x;                                         \
        const type above = number > (low) ? number : (low);                                      \
        return (to_type)(int32_t)px_rint_##name(above < (high) ? above : (high));                \
    }
#define PX_ROUND_LONG(to, to_type, name, type, low, high, past)                                  \
    PX_INLINE to_type px_round_##to##_##name(type x)                                             \
    {                                                                                            \
        const type whole = px_rint_##name(x);                                                    \
        const type number = whole < (type)(past) ? whole : 0;                                    \
        const to_type inside = (to_type)(number > (type)(low) ? number : (type)(low));           \
        return whole >= (type)(past) ? (high) : inside;                                          \
    }

#define PX_FLOAT(name, type, suffix, letter, whole, twin, twin_type)                             \
    PX_INLINE type px_abs_##name(type x) { return __builtin_fabs##suffix(x); }                   \
    PX_INLINE type px_sqrt_##name(type x)                                                        \
    {                                                                                            \
        PX_SQRT(suffix, letter, x);                                                              \
        return x;                                                                                \
    }                                                                                            \
    PX_INLINE type px_rint_##name(type x) { return PX_RINT(name, suffix, x, whole); }            \
    PX_INLINE type px_floor_##name(type x) { return PX_FLOOR(name, suffix, x); }                 \
    PX_INLINE twin_type px_bitcast_##twin##_##name(type x)                                       \
    {                                                                                            \
        return (union { type from; twin_type to; }){x}.to;                                       \
    }                                                                                            \
    PX_INLINE type px_bitcast_##name##_##twin(twin_type x)                                       \
    {                                                                                            \
        return (union { twin_type from; type to; }){x}.to;                                       \
    }                                                                                            \
    PX_ROUND_SHORT(u8, uint8_t, name, type, 0, UINT8_MAX)                                        \
    PX_ROUND_SHORT(s8, int8_t, name, type, INT8_MIN, INT8_MAX)                                   \
    PX_ROUND_SHORT(u16, uint16_t, name, type, 0, UINT16_MAX)                                     \
    PX_ROUND_SHORT(s16, int16_t, name, type, INT16_MIN, INT16_MAX)                               \
    PX_ROUND_LONG(u32, uint32_t, name, type, 0, UINT32_MAX, 0x1p32)                              \
    PX_ROUND_LONG(s32, int32_t, name, type, INT32_MIN, INT32_MAX, 0x1p31)                        \
    PX_ROUND_LONG(s64, int64_t, name, type, INT64_MIN, INT64_MAX, 0x1p63)
PX_FLOAT(f32, float, f, s, 0x1p23f, s32, int32_t)
PX_FLOAT(f64, double, , d, 0x1p52, s64, int64_t)

#endif
