/* ---- Vectors ----
 *
 * A vector has PX_VECTOR bytes, and C's operators work on each of its lanes. A comparison gives a
 * mask: lanes of all ones or all zeros. Everything else is a named operation, v_NAME_TYPE, whose
 * type is that of its result. Each instruction set has a table of them:
 *
 *   v_min, v_max, v_abs, v_sqrt, v_floor, v_rint    as for scalars
 *   v_add_saturating, v_sub_saturating              clamped to the type
 *   v_average                                       (a + b + 1) >> 1
 *   v_mul_high                                      a * b >> 16
 *   v_nearest_s32                                   half to even; at most 0 for NaN
 *   v_nearest_up_to_s32                             the same; at least b for an a above b
 *   v_widen_low, v_widen_high                       half of the lanes, at twice the size
 *   v_unpack_low, v_unpack_high                     the same for half of each segment
 *   v_load_widened_TO_FROM                          narrow elements in wide lanes
 *   v_pack                                          for each segment, a's and b's at half the size,
 *                                                   saturated; the operands are signed
 *   v_dot_low_s32, v_dot_high_s32                   a * b + c * d, for half of each segment
 *
 * A segment is 16 bytes of a vector. x86 moves lanes cheaply only within one.
 *
 * Where there is no table, or with -DPX_VECTOR=0, the plain loops run. ARMv7 has none, since its
 * vectors flush small floats to zero.
 */
#if defined(PX_VECTOR)
#elif defined(__AVX512BW__) && defined(__AVX512VL__) && defined(__AVX512DQ__)
#define PX_VECTOR 64
#elif defined(__AVX2__) && defined(__x86_64__)
#define PX_VECTOR 32
#elif (defined(__SSE4_1__) && defined(__x86_64__)) || defined(__wasm_simd128__) ||              \
    (defined(__AARCH64EL__) && defined(__ARM_NEON))
#define PX_VECTOR 16
#else
#define PX_VECTOR 0
#endif

/* Whether a look-up in 256 bytes is quicker than a product in floats. */
#if !PX_VECTOR || defined(__aarch64__) || (PX_VECTOR == 64 && defined(__AVX512VBMI__))
#define PX_FAST_TABLES true
#else
#define PX_FAST_TABLES false
#endif

#if PX_VECTOR
#define PX_VECTOR_TYPE(name, type)                                                               \
    typedef type name __attribute__((vector_size(PX_VECTOR)));                                   \
    typedef type name##_in_memory __attribute__((vector_size(PX_VECTOR), aligned(1), may_alias)); \
    typedef type name##_lane
PX_VECTOR_TYPE(vu8, uint8_t);
PX_VECTOR_TYPE(vs8, int8_t);
PX_VECTOR_TYPE(vu16, uint16_t);
PX_VECTOR_TYPE(vs16, int16_t);
PX_VECTOR_TYPE(vu32, uint32_t);
PX_VECTOR_TYPE(vs32, int32_t);
PX_VECTOR_TYPE(vu64, uint64_t);
PX_VECTOR_TYPE(vs64, int64_t);
PX_VECTOR_TYPE(vf32, float);
PX_VECTOR_TYPE(vf64, double);
typedef uint8_t px_segment __attribute__((vector_size(16)));
typedef uint8_t px_segment_in_memory __attribute__((vector_size(16), aligned(1), may_alias));

/* The lanes in a vector, by their bits. */
enum { V8 = PX_VECTOR, V16 = PX_VECTOR / 2, V32 = PX_VECTOR / 4, V64 = PX_VECTOR / 8 };
enum { PX_SEGMENTS = PX_VECTOR / 16 };

/* PX_LANES_16(f, ...) lists f(i, ...) for each 16-bit lane i. */
#define PX_LIST_2(f, ...) f(0, __VA_ARGS__), f(1, __VA_ARGS__)
#define PX_LIST_4(f, ...) PX_LIST_2(f, __VA_ARGS__), f(2, __VA_ARGS__), f(3, __VA_ARGS__)
#define PX_FOUR(f, a, b, c, d, ...)                                                              \
    f(a, __VA_ARGS__), f(b, __VA_ARGS__), f(c, __VA_ARGS__), f(d, __VA_ARGS__)
#define PX_OCTAL(f, n, ...)                                                                      \
    PX_FOUR(f, n##0, n##1, n##2, n##3, __VA_ARGS__), PX_FOUR(f, n##4, n##5, n##6, n##7, __VA_ARGS__)
#define PX_LIST_8(f, ...) PX_OCTAL(f, 00, __VA_ARGS__)
#define PX_LIST_16(f, ...) PX_LIST_8(f, __VA_ARGS__), PX_OCTAL(f, 01, __VA_ARGS__)
#define PX_LIST_32(f, ...)                                                                       \
    PX_LIST_16(f, __VA_ARGS__), PX_OCTAL(f, 02, __VA_ARGS__), PX_OCTAL(f, 03, __VA_ARGS__)
#define PX_LIST_64(f, ...)                                                                       \
    PX_LIST_32(f, __VA_ARGS__), PX_OCTAL(f, 04, __VA_ARGS__), PX_OCTAL(f, 05, __VA_ARGS__),      \
        PX_OCTAL(f, 06, __VA_ARGS__), PX_OCTAL(f, 07, __VA_ARGS__)
#if PX_VECTOR == 64
#define PX_LANES_8(f, ...) PX_LIST_64(f, __VA_ARGS__)
#define PX_LANES_16(f, ...) PX_LIST_32(f, __VA_ARGS__)
#define PX_LANES_32(f, ...) PX_LIST_16(f, __VA_ARGS__)
#define PX_LANES_64(f, ...) PX_LIST_8(f, __VA_ARGS__)
#elif PX_VECTOR == 32
#define PX_LANES_8(f, ...) PX_LIST_32(f, __VA_ARGS__)
#define PX_LANES_16(f, ...) PX_LIST_16(f, __VA_ARGS__)
#define PX_LANES_32(f, ...) PX_LIST_8(f, __VA_ARGS__)
#define PX_LANES_64(f, ...) PX_LIST_4(f, __VA_ARGS__)
#else
#define PX_LANES_8(f, ...) PX_LIST_16(f, __VA_ARGS__)
#define PX_LANES_16(f, ...) PX_LIST_8(f, __VA_ARGS__)
#define PX_LANES_32(f, ...) PX_LIST_4(f, __VA_ARGS__)
#define PX_LANES_64(f, ...) PX_LIST_2(f, __VA_ARGS__)
#endif

/* Lane i of the result is lane place(i, ...) of a and b together. */
#if defined(__clang__)
#define PX_REORDER(bits, a, b, place, ...)                                                       \
    __builtin_shufflevector((vu##bits)(a), (vu##bits)(b), PX_LANES_##bits(place, __VA_ARGS__))
#else
#define PX_REORDER(bits, a, b, place, ...)                                                       \
    __builtin_shuffle((vu##bits)(a), (vu##bits)(b), (vu##bits){PX_LANES_##bits(place, __VA_ARGS__)})
#endif

#if PX_VECTOR == 64 && !defined(__clang__) /* gcc would load it again for each use */
#define v_load(type, from)                                                                       \
    __extension__({                                                                              \
        type px_loaded;                                                                          \
        __asm__("" : "=v"(px_loaded) : "0"(*(const type##_in_memory *)(from)));                  \
        px_loaded;                                                                               \
    })
#else
#define v_load(type, from) (*(const type##_in_memory *)(from))
#endif
#define v_store(type, to, value) (*(type##_in_memory *)(to) = (value))
#define v_splat(type, value) ((type##_lane)(value) - (type){0})
#define PX_NUMBER(i, type) (type##_lane)(i)
#define v_ramp(bits) ((vu##bits){PX_LANES_##bits(PX_NUMBER, vu##bits)})
#define v_select(type, mask, a, b) ((type)px_select((vu8)(mask), (vu8)(a), (vu8)(b)))

/* A scalar function of each lane, for what no instruction set does faster. */
#define PX_OF_LANE(i, type, f, a) (type##_lane)f((a)[i])
#define PX_OF_LANES(i, type, f, a, b) (type##_lane)f((a)[i], (b)[i])
#define v_each(type, bits, f, a) ((type){PX_LANES_##bits(PX_OF_LANE, type, f, a)})
#define v_each_pair(type, bits, f, a, b) ((type){PX_LANES_##bits(PX_OF_LANES, type, f, a, b)})

/* The lanes of one half of a and of b, in turns. */
#define PX_IN_TURNS(i, lanes, half) (i / 2 + i % 2 * lanes + half * lanes / 2)
#define v_zip(bits, half, a, b) PX_REORDER(bits, a, b, PX_IN_TURNS, V##bits, half)
/* The segments of one half of a and of b, in turns. And back. */
#define PX_SEGMENT_TURNS(j) ((j) / 2 % 2 * V64 + (j) / 4 * 2 + (j) % 2)
#define PX_SEGMENTS_IN_TURNS(i, half) PX_SEGMENT_TURNS(i + half * V64)
#define v_zip_segments(half, a, b) PX_REORDER(64, a, b, PX_SEGMENTS_IN_TURNS, half)
#define PX_EVERY_OTHER_SEGMENT(i, odd) (i / 2 * 4 + i % 2 + 2 * odd)
#define v_unzip_segments(odd, a, b) PX_REORDER(64, a, b, PX_EVERY_OTHER_SEGMENT, odd)
#define PX_BACKWARDS(i, lanes) (lanes - 1 - i)
#define v_reverse(bits, a) PX_REORDER(bits, a, a, PX_BACKWARDS, V##bits)
/* The low halves of the 64-bit lanes of a and b. */
#define PX_EVEN(i, unused) (2 * i)
#define v_low_halves(a, b) PX_REORDER(32, a, b, PX_EVEN, 0)
/* The lanes in order, after one round of packing, or after two. */
#define PX_UNPACKED(i, lanes, parts) (i % (lanes / parts) * parts + i / (lanes / parts))
#define v_in_order(a) PX_REORDER(64, a, a, PX_UNPACKED, V64, 2)
#define v_in_order_twice(a) PX_REORDER(32, a, a, PX_UNPACKED, V32, 4)

/* Stores the first `1 / parts` of a vector. */
PX_INLINE void v_store_part(void *to, int parts, vu8 value)
{
    __builtin_memcpy(to, &value, (size_t)(V8 / parts));
}

#if defined(__x86_64__)
#include "base/vectors_x86.h"
#elif defined(__wasm_simd128__)
#include "base/vectors_wasm.h"
#else
#include "base/vectors_neon.h"
#endif

#if !defined(v_pack_exact)
#define v_pack_exact(to, a, b) v_pack_##to(a, b)
#endif
#if !defined(v_load_near)
#define v_load_near(type, first, offset) v_load(type, (first) + (offset))
#endif
#if !defined(v_nearest_up_to_s32)
#define v_nearest_up_to_s32(a, b) v_nearest_s32(v_min_f32(a, b))
#endif

#include "base/vectors_memory.h"

/* v_unpack is v_zip within each segment. Widening in that way puts zeros, or signs, above the lanes. */
#if PX_VECTOR == 16
#define v_unpack v_zip
#define v_unpack_low(to, bits, a) v_widen_low_##to(a)
#define v_unpack_high(to, bits, a) v_widen_high_##to(a)
#else
#define v_unpack(bits, half, a, b) px_unpack_##bits##_##half((vu##bits)(a), (vu##bits)(b))
#define PX_ABOVE(to, bits, a) ((v##to##_lane)-1 < 1 ? (vu##bits)((vs##bits)a < 0) : (vu##bits){0})
#define v_unpack_low(to, bits, a) ((v##to)v_unpack(bits, 0, a, PX_ABOVE(to, bits, a)))
#define v_unpack_high(to, bits, a) ((v##to)v_unpack(bits, 1, a, PX_ABOVE(to, bits, a)))
#endif

/* a * m + b * n, for half of each segment of bytes. m and n are at most 64 either way. */
#if defined(__x86_64__)
#define v_dot_bytes(half, a, m, b, n)                                                            \
    px_add_byte_products(px_unpack_8_##half(a, b), (vu8)v_splat(vu16, ((m) & 255) | ((n) & 255) << 8))
#else
#define PX_HALF_0 v_widen_low_u16
#define PX_HALF_1 v_widen_high_u16
#define v_dot_bytes(half, a, m, b, n) (PX_HALF_##half(a) * (uint16_t)(m) + PX_HALF_##half(b) * (uint16_t)(n))
#endif

#if !defined(v_all)
#define v_all(mask) (px_mask_bits((vu8)(mask)) == UINT64_MAX >> (64 - V8))
#endif

#include "base/vectors_loops.h"

/* Blocks of `lanes` pixels up to `count`, the last of which overlaps the one before. */
#define V_BLOCKS(x, count, lanes)                                                                \
    PX_SCALAR for (; __builtin_expect(x <= (count) - (lanes), 1) ||                              \
                     (x < (count) && (x = (count) - (lanes), true));                             \
                   x += (lanes))
/* A loop may take `abreast` blocks in each turn, as one long block. An ARM core that runs in order
 * then has other operations to start while a result is on its way. x86 cores gain nothing. */
#if defined(__aarch64__)
#define PX_ABREAST(blocks) (blocks)
#else
#define PX_ABREAST(blocks) 1
#endif
#define V_ABREAST(x, lanes)                                                                      \
    _Pragma("GCC unroll 4")                                                                      \
    for (ptrdiff_t px_start = x, px_n = 0, x = px_start; px_n < abreast; px_n++, x += (lanes))
/* As V_BLOCKS, in runs of up to PX_RUN blocks. Several loops may go over each run. */
enum { PX_RUN = 8 };
#define V_RUNS(x, count, lanes)                                                                  \
    PX_SCALAR for (ptrdiff_t px_first, px_turns, px_most, px_misses PX_MAY_BE_UNUSED = 0;        \
                   x < (count) && (px_first = PX_MIN(x, (count) - (lanes)),                      \
                                   px_most = PX_MIN(((count) - px_first) / (lanes), PX_RUN / abreast), \
                                   px_turns = px_most, true);                                    \
                   x = px_first + px_turns * (lanes))
/* A cheaper form takes the blocks of a run up to the first in which its mask has a clear lane. If
 * no form takes any, the full one takes a few: more, the longer that has gone on. */
#define V_END_RUN_UNLESS(mask) if (!v_all(mask)) px_turns = px_at / abreast
#define V_ANY_IN_RUN() (px_turns ? (px_misses = 0, true) : (px_turns = px_most, false))
#define V_SHORTEN_RUN() (px_misses++, px_turns = PX_MIN(px_turns, px_misses))
#define V_IN_RUN(i, x, lanes)                                                                    \
    PX_SCALAR for (ptrdiff_t px_at = 0; px_at < px_turns * abreast; px_at += abreast, PX_ONE_BY_ONE) \
        _Pragma("GCC unroll 4")                                                                  \
        for (ptrdiff_t px_n = 0, i = px_at, x = px_first + i * (lanes); px_n < abreast; px_n++, i++, x += (lanes))
#define V_KEPT(type, name) type name[PX_RUN]
/* Whole blocks from x, over at most `most` pixels. */
#define V_WHOLE_BLOCKS(x, count, lanes, most)                                                    \
    PX_SCALAR for (const ptrdiff_t px_last = PX_MIN(x + (most), count) - (lanes); x <= px_last;  \
                   x += (lanes))
/* The pixels that vectors left: those of a short row, or a last few. */
#define PX_FOR_VECTORS
#define PX_REST(x, count) PX_SCALAR for (; x < (count); x++, PX_ONE_BY_ONE)
#else
#define PX_FOR_VECTORS PX_MAY_BE_UNUSED
#define PX_REST(x, count) for (; x < (count); x++)
#define V_PLAN_WINDOWS(plan, columns, others, tables, count, block, size, lane, limit) (void)(limit)
#endif
