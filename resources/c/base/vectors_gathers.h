/* ---- Gathers: first[index * step] for each lane's index ----
 *
 * Each element is loaded straight into its lane. No gather instruction is faster on most CPUs. */
#define PX_GATHER(bits, element_bits, index_type)                                                \
    PX_INLINE vu##bits px_gather_##bits##_##element_bits(const void *first, ptrdiff_t step, const void *at) \
    {                                                                                            \
        typedef uint##element_bits##_t elements __attribute__((vector_size(16)));                \
        typedef index_type __attribute__((may_alias)) index;                                     \
        px_segment found[PX_SEGMENTS];                                                           \
        PX_THROUGH_MEMORY(at);                                                                   \
        PX_EVERY(s, PX_SEGMENTS) {                                                               \
            elements part = {0};                                                                 \
            PX_EVERY(i, 128 / bits)                                                              \
                part[i * (bits / element_bits)] = PX_LOAD(                                       \
                    uint##element_bits##_t, ((const uint8_t *)first)[((const index *)at)[s * (128 / bits) + i] * step]); \
            found[s] = (px_segment)part;                                                         \
        }                                                                                        \
        return (vu##bits)px_join(found);                                                         \
    }
PX_GATHER(16, 8, uint16_t)
PX_GATHER(16, 16, uint16_t)
PX_GATHER(32, 8, int32_t)
PX_GATHER(32, 16, int32_t)
PX_GATHER(32, 32, int32_t)
PX_GATHER(64, 64, int64_t)
#define v_gather(bits, element_bits, first, step, index)                                         \
    px_gather_##bits##_##element_bits(first, (step) * (ptrdiff_t)sizeof *(first), &index)

/* For one half of each segment's indices, the two 32-bit words from there on. v_of_pairs then gives
 * the first words of both halves, or the second. */
PX_INLINE vu32 px_gather_pairs(int half, const void *first, ptrdiff_t step, const void *at)
{
    typedef uint64_t pairs __attribute__((vector_size(16)));
    typedef int32_t __attribute__((may_alias)) index;
    px_segment found[PX_SEGMENTS];
    PX_THROUGH_MEMORY(at);
    PX_EVERY(s, PX_SEGMENTS) {
        const index *const two = (const index *)at + 4 * s + 2 * half;
        found[s] = (px_segment)(pairs){PX_LOAD(uint64_t, ((const uint8_t *)first)[two[0] * step]),
                                       PX_LOAD(uint64_t, ((const uint8_t *)first)[two[1] * step])};
    }
    return (vu32)px_join(found);
}
#define v_gather_pairs(half, first, step, index)                                                 \
    px_gather_pairs(half, first, (step) * (ptrdiff_t)sizeof *(first), &index)
#if defined(__x86_64__)
#define v_of_pairs(second, a, b) px_of_pairs_##second(a, b)
#else
#define PX_OF_PAIRS(i, second) (2 * i + second)
#define v_of_pairs(second, a, b) PX_REORDER(32, a, b, PX_OF_PAIRS, second)
#endif

/* Asks for first[index + further], for every fourth lane. That may lie outside the image. */
#define v_prefetch(first, further, index)                                                        \
    PX_EVERY(px_i, V32 / 4)                                                                      \
        __builtin_prefetch((const void *)((uintptr_t)(first) + sizeof *(first) *                 \
                                          (uintptr_t)((intptr_t)(further) + (int32_t)(index)[4 * px_i])))

/* As a gather, from a table of `size` bytes: a multiple of 64. */
#if defined(PX_PERMUTES)
#define PX_LOOK_UP(bits, element_bits)                                                           \
    PX_INLINE vu##bits px_look_up_##bits##_##element_bits(const void *table, int size, vu##bits index) \
    {                                                                                            \
        enum { each = bits / element_bits };                                                     \
        if (size > 64 * V##bits) return px_gather_##bits##_##element_bits(table, element_bits / 8, &index); \
        const vu##bits place = index / each;                                                     \
        vu##bits pages[16];                                                                      \
        const int count = (size + 127) / 128;                                                    \
        PX_EVERY(n, count)                                                                       \
            pages[n] = px_permute_##bits((const uint8_t *)table + 128 * n, size > 128 * n + 64, place); \
        PX_EVERY(bit, 4) {                                                                       \
            const vu##bits is_clear = (vu##bits)((place & (vu##bits##_lane)(2 * V##bits << bit)) == 0); \
            PX_EVERY(pair, (count - 1 + (1 << bit)) >> (bit + 1)) {                              \
                const int n = pair << (bit + 1);                                                 \
                pages[n] = v_select(vu##bits, is_clear, pages[n], pages[n + (1 << bit)]);        \
            }                                                                                    \
        }                                                                                        \
        return pages[0] >> index % each * element_bits & UINT##element_bits##_MAX;               \
    }
PX_LOOK_UP(16, 8)
PX_LOOK_UP(16, 16)
PX_LOOK_UP(32, 8)
PX_LOOK_UP(32, 16)
PX_LOOK_UP(32, 32)
#define v_look_up(bits, element_bits, table, size, index) px_look_up_##bits##_##element_bits(table, size, index)
#else
#define v_look_up(bits, element_bits, table, size, index) v_gather(bits, element_bits, table, 1, index)
#endif
