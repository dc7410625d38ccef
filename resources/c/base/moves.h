/* ---- Moving pixels ---- */

/* Copies 16 bytes, in the order that is listed. */
#if defined(__clang__)
#define PX_MOVE(to, from, ...)                                                                   \
    (*(px_line *)(to) = __builtin_shufflevector(*(const px_line *)(from), (px_line){0}, __VA_ARGS__))
#else
#define PX_MOVE(to, from, ...)                                                                   \
    (*(px_line *)(to) = __builtin_shuffle(*(const px_line *)(from), (px_line){__VA_ARGS__}))
#endif
