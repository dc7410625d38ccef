/* ---- Transposition ---- */

/* Interleaves the pixels of `size` bytes in one half of two vectors. */
typedef uint8_t px_line __attribute__((vector_size(16), aligned(1), may_alias));
#define PX_ZIP_AT(i, size, half) ((i) / size / 2 * size + (i) % size + (i) / size % 2 * 16 + half)
#define PX_ZIP_2(i, ...) PX_ZIP_AT(i, __VA_ARGS__), PX_ZIP_AT(i + 1, __VA_ARGS__)
#define PX_ZIP_4(i, ...) PX_ZIP_2(i, __VA_ARGS__), PX_ZIP_2(i + 2, __VA_ARGS__)
#define PX_ZIP_8(i, ...) PX_ZIP_4(i, __VA_ARGS__), PX_ZIP_4(i + 4, __VA_ARGS__)
#define PX_ZIP_16(...) PX_ZIP_8(0, __VA_ARGS__), PX_ZIP_8(8, __VA_ARGS__)
#if defined(__clang__)
#define PX_ZIP(a, b, ...) __builtin_shufflevector(a, b, PX_ZIP_16(__VA_ARGS__))
#else
#define PX_ZIP(a, b, ...) __builtin_shuffle(a, b, (px_line){PX_ZIP_16(__VA_ARGS__)})
#endif
#define PX_ZIP_ANY(a, b, size, half)                                                             \
    (size == 1   ? PX_ZIP(a, b, 1, half)                                                         \
     : size == 2 ? PX_ZIP(a, b, 2, half)                                                         \
     : size == 4 ? PX_ZIP(a, b, 4, half)                                                         \
                 : PX_ZIP(a, b, 8, half))

PX_INLINE unsigned char *px_pixel(px_rows rows, ptrdiff_t x, ptrdiff_t y, int size)
{
    return (unsigned char *)px_row(rows, y) + x * size;
}

/* A square of one vector a row. Interleaving its halves again and again transposes it. */
PX_INLINE void px_turn_tile(px_rows out, px_rows in, ptrdiff_t x, ptrdiff_t y, int size)
{
    const int n = 16 / size;
    px_line tile[16], zipped[16];
    PX_EVERY(i, n) tile[i] = *(const px_line *)px_pixel(in, x, y + i, size);
    PX_EVERY(round, (n > 1) + (n > 2) + (n > 4) + (n > 8)) {
        PX_EVERY(i, n / 2) {
            zipped[2 * i] = PX_ZIP_ANY(tile[i], tile[i + n / 2], size, 0);
            zipped[2 * i + 1] = PX_ZIP_ANY(tile[i], tile[i + n / 2], size, 8);
        }
        PX_EVERY(i, n) tile[i] = zipped[i];
    }
    PX_EVERY(i, n) *(px_line *)px_pixel(out, y, x + i, size) = tile[i];
}

PX_INLINE void px_prefetch_square(px_rows rows, ptrdiff_t x, ptrdiff_t y, int size)
{
    PX_SCALAR for (int i = 0; i < 64; i++)
        PX_SCALAR for (int at = 0; at < 64 * size; at += 64)
            __builtin_prefetch(px_pixel(rows, x, y + i, size) + at);
}

/* Three channels move as four, and the next pixel overwrites the extra one. */
#define PX_TURN_COLUMN(out, in, x, top, bottom, width, size)                                     \
    do {                                                                                         \
        typedef struct { unsigned char bytes[size]; } __attribute__((may_alias)) exact;          \
        typedef struct { unsigned char bytes[size * 4 / 3]; } __attribute__((may_alias)) more;   \
        const ptrdiff_t roomy = size % 3 == 0 && x + 1 < width ? bottom - 1 : top;               \
        PX_UNROLLED for (ptrdiff_t y = top; y < roomy; y++)                                      \
            *(more *)px_pixel(out, y, x, size) = *(const more *)px_pixel(in, x, y, size);        \
        PX_SCALAR for (ptrdiff_t y = roomy; y < bottom; y++)                                     \
            *(exact *)px_pixel(out, y, x, size) = *(const exact *)px_pixel(in, x, y, size);      \
    } while (0)

/* Turns `count` columns of `in`, from `first`, into rows of `out`. A pixel has `size` bytes. */
#define PX_TRANSPOSE(out, in, first, height, width, size, count, mirror_x, mirror_y)             \
    const ptrdiff_t n = 16 % size ? 1 : 16 / size, stop = PX_MIN(first + count, width);          \
    const bool tiled = n > 1 && stop - first >= n && height >= n;                                \
    if (mirror_x) out = (px_rows){px_row(out, width - 1), -out.stride};                          \
    if (mirror_y) in = (px_rows){px_row(in, height - 1), -in.stride};                            \
    PX_SCALAR for (ptrdiff_t top = 0; top < height; top += 64) {                                 \
        const ptrdiff_t bottom = PX_MIN(top + 64, height);                                       \
        if (bottom + 64 <= height && first + 64 <= width) {                                      \
            px_prefetch_square(in, first, bottom, size);                                         \
            px_prefetch_square(out, bottom, first, size);                                        \
        }                                                                                        \
        PX_SCALAR for (ptrdiff_t x = first; x < stop && !tiled; x++)                             \
            PX_TURN_COLUMN(out, in, x, top, bottom, width, size);                                \
        PX_SCALAR for (ptrdiff_t x = first; x < stop && tiled; x += n)                           \
            PX_SCALAR for (ptrdiff_t y = top; y < bottom; y += n)                                \
                px_turn_tile(out, in, PX_MIN(x, stop - n), PX_MIN(y, height - n), size);         \
    }                                                                                            \
    (void)0
