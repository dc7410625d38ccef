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
                const ptrdiff_t roomy = (size) % 3 == 0 && x + 1 < (width) ? bottom - 1 : top;   \
                PX_UNROLLED for (; y < roomy; y++)                                               \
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
