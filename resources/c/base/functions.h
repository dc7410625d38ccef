/* ---- The functions of loop kernels: each returns 0, or the number of a fault ---- */

#define PX_FUNCTION static PX_WHOLE_VECTORS int

/* A callee counts its faults from 1, and its caller's list has them after `offset` others. */
#define PX_TRY(offset, call)                                                                     \
    do {                                                                                         \
        const int px_failure = (call);                                                           \
        if (px_failure) return px_failure + (offset);                                            \
    } while (0)

/* The turns that a loop's vector form has left, which are usually none or few. Where a block has
 * only a few, shorter vectors for them would cost much time to compile, and save little. */
#if PX_VECTOR
#define PX_LEFT_OVER(i, stop) if (__builtin_expect(i < stop, 0)) PX_STRAIGHT for (; i < stop; i++)
#define PX_LAST_FEW(i, stop) PX_SCALAR for (; __builtin_expect(i < stop, 0); i++)
#else
#define PX_LEFT_OVER(i, stop) for (; i < stop; i++)
#define PX_LAST_FEW PX_LEFT_OVER
#endif

/* One comparison for both ends, since a negative index becomes a vast one. */
PX_INLINE bool px_outside(int64_t index, int64_t size) { return (uint64_t)index >= (uint64_t)size; }

/* A table's rows follow its count. */
#define PX_RECORDS(type, rows) ((type *)(void *)((int64_t *)(rows).data + 1))

/* The array at the same place in this thread's scratch as `array` has in the scratch `home`. */
#define PX_OWN(scratch, home, array)                                                             \
    ((void *)((char *)(scratch) + ((const char *)(array) - (const char *)(home))))

/* The threads that a serial phase can hand bands to. `run` gives each band its thread's scratch. */
typedef struct px_workers px_workers;
struct px_workers {
    int (*run)(const px_workers *self, px_phase *body, const void *arguments, int bands);
};

/* Runs the bands of a parallel loop, and gives the fault of the first one that fails. */
PX_INLINE int px_fork(const px_workers *workers, void *scratch, px_phase *body,
                      const void *arguments, int bands)
{
    if (workers && bands > 1) return workers->run(workers, body, arguments, bands);
    int fault = 0;
    for (int band = 0; band < bands && !fault; band++) fault = body(arguments, scratch, band, bands);
    return fault;
}
