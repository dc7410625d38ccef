/* ---- The table for SSE4, AVX2 and AVX-512 ----
 *
 * It names instructions, and not intrinsics, whose header takes longer to read than a graph does
 * to compile. */
#if PX_VECTOR == 64
#define PX_REGISTER "v"
#define PX_HALF "t"
#define PX_INSERT "vinserti32x4"
#define PX_EXTRACT "vextracti32x4"
#define PX_TAKE_HIGH "vextracti64x4 $1, %1, %t0"
#define PX_JOIN_HALVES "vinserti64x4 $1, %t2, %1, %0"
#define PX_BROADCAST "vbroadcasti32x4"
#define PX_ROUND "rndscale"
#else
#define PX_REGISTER "x"
#define PX_HALF "x"
#define PX_INSERT "vinserti128"
#define PX_EXTRACT "vextracti128"
#define PX_TAKE_HIGH "vextracti128 $1, %1, %x0"
#define PX_JOIN_HALVES "vinserti128 $1, %x2, %1, %0"
#define PX_BROADCAST "vbroadcasti128"
#define PX_ROUND "round"
#endif
#if defined(__AVX__) && !defined(__clang__)
#define PX_OPERAND PX_REGISTER "m" /* given the choice, clang would always go through memory */
#else
#define PX_OPERAND PX_REGISTER
#endif
#if defined(__AVX__)
#define PX_V "v"
#define PX_OF_TWO(op, r, a, b)                                                                   \
    __asm__("v" op " %2, %1, %0" : "=" PX_REGISTER(r) : PX_REGISTER(a), PX_OPERAND(b))
#else
#define PX_V ""
#define PX_OF_TWO(op, r, a, b) __asm__(op " %2, %0" : "=x"(r) : "0"((__typeof__(r))a), "x"(b))
#endif
#define PX_UNARY(name, to, from, op)                                                             \
    PX_INLINE to name(from a)                                                                    \
    {                                                                                            \
        to r;                                                                                    \
        __asm__(op : "=" PX_REGISTER(r) : PX_REGISTER(a));                                       \
        return r;                                                                                \
    }
#define PX_BINARY(name, to, from, op)                                                            \
    PX_INLINE to name(from a, from b)                                                            \
    {                                                                                            \
        to r;                                                                                    \
        PX_OF_TWO(op, r, a, b);                                                                  \
        return r;                                                                                \
    }
/* Floats are compared the other way round, so that the first operand's NaN survives. */
#define PX_SWAPPED(name, type, op)                                                               \
    PX_INLINE type name(type a, type b)                                                          \
    {                                                                                            \
        type r;                                                                                  \
        PX_OF_TWO(op, r, b, a);                                                                  \
        return r;                                                                                \
    }

PX_BINARY(v_min_u8, vu8, vu8, "pminub")
PX_BINARY(v_min_s8, vs8, vs8, "pminsb")
PX_BINARY(v_min_u16, vu16, vu16, "pminuw")
PX_BINARY(v_min_s16, vs16, vs16, "pminsw")
PX_BINARY(v_min_u32, vu32, vu32, "pminud")
PX_BINARY(v_min_s32, vs32, vs32, "pminsd")
PX_SWAPPED(v_min_f32, vf32, "minps")
PX_SWAPPED(v_min_f64, vf64, "minpd")
PX_BINARY(v_max_u8, vu8, vu8, "pmaxub")
PX_BINARY(v_max_s8, vs8, vs8, "pmaxsb")
PX_BINARY(v_max_u16, vu16, vu16, "pmaxuw")
PX_BINARY(v_max_s16, vs16, vs16, "pmaxsw")
PX_BINARY(v_max_u32, vu32, vu32, "pmaxud")
PX_BINARY(v_max_s32, vs32, vs32, "pmaxsd")
PX_SWAPPED(v_max_f32, vf32, "maxps")
PX_SWAPPED(v_max_f64, vf64, "maxpd")
PX_UNARY(v_abs_s8, vs8, vs8, PX_V "pabsb %1, %0")
PX_UNARY(v_abs_s16, vs16, vs16, PX_V "pabsw %1, %0")
PX_UNARY(v_abs_s32, vs32, vs32, PX_V "pabsd %1, %0")
PX_BINARY(v_add_saturating_u8, vu8, vu8, "paddusb")
PX_BINARY(v_add_saturating_s8, vs8, vs8, "paddsb")
PX_BINARY(v_add_saturating_u16, vu16, vu16, "paddusw")
PX_BINARY(v_add_saturating_s16, vs16, vs16, "paddsw")
PX_BINARY(v_sub_saturating_u8, vu8, vu8, "psubusb")
PX_BINARY(v_sub_saturating_s8, vs8, vs8, "psubsb")
PX_BINARY(v_sub_saturating_u16, vu16, vu16, "psubusw")
PX_BINARY(v_sub_saturating_s16, vs16, vs16, "psubsw")
PX_BINARY(v_average_u8, vu8, vu8, "pavgb")
PX_BINARY(v_average_u16, vu16, vu16, "pavgw")
PX_BINARY(v_mul_high_u16, vu16, vu16, "pmulhuw")
PX_BINARY(v_mul_high_s16, vs16, vs16, "pmulhw")
PX_BINARY(v_pack_u8, vu8, vs16, "packuswb")
PX_BINARY(v_pack_s8, vs8, vs16, "packsswb")
PX_BINARY(v_pack_u16, vu16, vs32, "packusdw")
PX_BINARY(v_pack_s16, vs16, vs32, "packssdw")
PX_UNARY(v_sqrt_f32, vf32, vf32, PX_V "sqrtps %1, %0")
PX_UNARY(v_sqrt_f64, vf64, vf64, PX_V "sqrtpd %1, %0")
PX_UNARY(v_rint_f32, vf32, vf32, PX_V PX_ROUND "ps $8, %1, %0")
PX_UNARY(v_rint_f64, vf64, vf64, PX_V PX_ROUND "pd $8, %1, %0")
PX_UNARY(v_floor_f32, vf32, vf32, PX_V PX_ROUND "ps $9, %1, %0")
PX_UNARY(v_floor_f64, vf64, vf64, PX_V PX_ROUND "pd $9, %1, %0")
PX_UNARY(v_nearest_s32, vs32, vf32, PX_V "cvtps2dq %1, %0")

PX_BINARY(px_add_products, vs32, vs16, "pmaddwd")
PX_BINARY(px_add_byte_products, vu16, vu8, "pmaddubsw")
PX_BINARY(px_unpack_8_0, vu8, vu8, "punpcklbw")
PX_BINARY(px_unpack_8_1, vu8, vu8, "punpckhbw")
PX_BINARY(px_unpack_16_0, vu16, vu16, "punpcklwd")
PX_BINARY(px_unpack_16_1, vu16, vu16, "punpckhwd")
PX_BINARY(px_unpack_32_0, vu32, vu32, "punpckldq")
PX_BINARY(px_unpack_32_1, vu32, vu32, "punpckhdq")
PX_BINARY(px_of_pairs_0, vu32, vu32, "shufps $0x88,")
PX_BINARY(px_of_pairs_1, vu32, vu32, "shufps $0xdd,")
/* As shuffles, the pairs of two constants are a constant. */
#define PX_SEGMENT_PAIRS(i, half) (i / 8 * 8 + i % 8 / 2 + i % 2 * V16 + 4 * half)
PX_INLINE vs16 px_pairs_low(vs16 a, vs16 b) { return (vs16)PX_REORDER(16, a, b, PX_SEGMENT_PAIRS, 0); }
PX_INLINE vs16 px_pairs_high(vs16 a, vs16 b) { return (vs16)PX_REORDER(16, a, b, PX_SEGMENT_PAIRS, 1); }
#define v_dot_low_s32(a, b, c, d) px_add_products(px_pairs_low(a, c), px_pairs_low(b, d))
#define v_dot_high_s32(a, b, c, d) px_add_products(px_pairs_high(a, c), px_pairs_high(b, d))

/* clang moves parts of vectors well by itself, and gcc through memory unless it is told how. Only
 * gcc can be trusted to name a part of a register. */
#if defined(__clang__)
#define PX_HALVES(type)                                                                          \
    union { type whole; type##_lane __attribute__((vector_size(PX_VECTOR / 2))) half[2]; }
#define PX_WIDEN(to, from, op)                                                                   \
    PX_INLINE v##to v_widen_low_##to(v##from a)                                                  \
    {                                                                                            \
        return __builtin_convertvector((PX_HALVES(v##from)){a}.half[0], v##to);                  \
    }                                                                                            \
    PX_INLINE v##to v_widen_high_##to(v##from a)                                                 \
    {                                                                                            \
        return __builtin_convertvector((PX_HALVES(v##from)){a}.half[1], v##to);                  \
    }
PX_INLINE vf32 v_narrow_f32(vf64 a, vf64 b)
{
    PX_HALVES(vf32) r;
    r.half[0] = __builtin_convertvector(a, __typeof__(r.half[0]));
    r.half[1] = __builtin_convertvector(b, __typeof__(r.half[0]));
    return r.whole;
}
#else
#if PX_VECTOR == 16
PX_UNARY(px_high_half, vu8, vu8, PX_V "pshufd $0xee, %1, %0")
PX_BINARY(px_join_halves, vf32, vf32, "movlhps")
#else
PX_UNARY(px_high_half, vu8, vu8, PX_TAKE_HIGH)
PX_INLINE vf32 px_join_halves(vf32 a, vf32 b)
{
    vf32 r;
    __asm__(PX_JOIN_HALVES : "=" PX_REGISTER(r) : PX_REGISTER(a), PX_REGISTER(b));
    return r;
}
#endif
#define PX_WIDEN(to, from, op)                                                                   \
    PX_UNARY(v_widen_low_##to, v##to, v##from, PX_V op " %" PX_HALF "1, %0")                     \
    PX_INLINE v##to v_widen_high_##to(v##from a)                                                 \
    {                                                                                            \
        return v_widen_low_##to((v##from)px_high_half((vu8)a));                                  \
    }
PX_UNARY(px_half_of_floats, vf32, vf64, PX_V "cvtpd2ps %1, %" PX_HALF "0")
#define v_narrow_f32(a, b) px_join_halves(px_half_of_floats(a), px_half_of_floats(b))
#endif
PX_WIDEN(u16, u8, "pmovzxbw")
PX_WIDEN(s16, s8, "pmovsxbw")
PX_WIDEN(u32, u16, "pmovzxwd")
PX_WIDEN(s32, s16, "pmovsxwd")
PX_WIDEN(u64, u32, "pmovzxdq")
PX_WIDEN(s64, s32, "pmovsxdq")
PX_WIDEN(f64, f32, "cvtps2pd")

#define PX_LOAD_WIDENED(to, from, parts, op)                                                     \
    PX_INLINE v##to v_load_widened_##to##_##from(const void *first)                              \
    {                                                                                            \
        typedef struct { char bytes[V8 / parts]; } __attribute__((may_alias)) part;              \
        v##to r;                                                                                 \
        __asm__(PX_V op " %1, %0" : "=" PX_REGISTER(r) : "m"(*(const part *)first));             \
        return r;                                                                                \
    }
PX_LOAD_WIDENED(u16, u8, 2, "pmovzxbw")
PX_LOAD_WIDENED(s16, s8, 2, "pmovsxbw")
PX_LOAD_WIDENED(u32, u16, 2, "pmovzxwd")
PX_LOAD_WIDENED(s32, s16, 2, "pmovsxwd")
PX_LOAD_WIDENED(u32, u8, 4, "pmovzxbd")
PX_LOAD_WIDENED(s32, s8, 4, "pmovsxbd")

#if PX_VECTOR == 32
PX_INLINE vu8 px_by_sign(vu8 signs, vu8 a, vu8 b)
{
    vu8 r;
    __asm__("vpblendvb %3, %2, %1, %0" : "=x"(r) : "x"(b), PX_OPERAND(a), "x"(signs));
    return r;
}
#define px_select px_by_sign
#else
PX_INLINE vu8 px_select(vu8 mask, vu8 a, vu8 b) { return (mask & a) | (~mask & b); }
PX_INLINE vu8 px_by_sign(vu8 signs, vu8 a, vu8 b) { return px_select((vu8)((vs8)signs < 0), a, b); }
#endif

/* A bit for each byte of a mask. */
PX_INLINE uint64_t px_mask_bits(vu8 mask)
{
    uint64_t bits;
#if PX_VECTOR == 64
    __asm__("vpmovb2m %1, %0" : "=k"(bits) : "v"(mask));
#else
    __asm__(PX_V "pmovmskb %1, %k0" : "=r"(bits) : "x"(mask));
#endif
    return bits;
}

/* Bytes from anywhere in each segment of a table. A shuffle gives 0 for the place 255, and a pick
 * for any place past the segment. */
PX_BINARY(px_shuffle_segments, vu8, vu8, "pshufb")
PX_INLINE vu8 px_pick(vu8 table, vu8 places)
{
    return px_shuffle_segments(table, v_add_saturating_u8(places, v_splat(vu8, 0x70)));
}

#if PX_VECTOR > 16
/* Words of four bytes, from anywhere in each segment of a table, or in all of it. */
#define PX_PICKS_WORDS
PX_BINARY(px_pick_words, vu8, vu8, "permilps")
PX_BINARY(px_words_of, vu8, vu8, "permps")
#endif

/* Vectors from their segments, and back. Those that a vector lacks are ignored. */
#define PX_SEGMENT_AT(address) (*(const px_segment_in_memory *)(address))
#if PX_VECTOR > 16
#if defined(__clang__)
#define PX_FIRST_SEGMENTS(r, where, s0, s1)                                                      \
    const vu8 px_low = __builtin_shufflevector(s0, s0, PX_LANES_8(PX_FIRST_SEGMENT, 0));         \
    __asm__(PX_INSERT " $1, %2, %1, %0" : "=" PX_REGISTER(r) : PX_REGISTER(px_low), where(s1))
#define PX_FIRST_SEGMENT(i, unused) (i < 16 ? i : -1)
#else
#define PX_FIRST_SEGMENTS(r, where, s0, s1)                                                      \
    __asm__(PX_INSERT " $1, %2, %" PX_WHOLE "1, %0" : "=" PX_REGISTER(r) : PX_REGISTER(s0), where(s1))
#endif
#define PX_JOIN(r, where, s0, s1, s2, s3)                                                        \
    PX_FIRST_SEGMENTS(r, where, s0, s1);                                                         \
    PX_JOIN_HIGH(r, where, s2, s3)
#define PX_STORE_SEGMENT(n, to, value)                                                           \
    __asm__(PX_EXTRACT " $" #n ", %1, %0" : "=m"(*(px_segment_in_memory *)(to)) : PX_REGISTER(value))
#if PX_VECTOR == 64
#define PX_WHOLE "g"
#define PX_JOIN_HIGH(r, where, s2, s3)                                                           \
    __asm__(PX_INSERT " $2, %1, %0, %0" : "+v"(r) : where(s2));                                  \
    __asm__(PX_INSERT " $3, %1, %0, %0" : "+v"(r) : where(s3))
#else
#define PX_WHOLE "t"
#define PX_JOIN_HIGH(r, where, s2, s3) (void)0
#endif
PX_INLINE vu8 px_join(const px_segment *s)
{
    vu8 r;
    PX_JOIN(r, PX_REGISTER, s[0], s[1], s[2], s[3]);
    return r;
}
PX_INLINE vu8 px_load_segments(const uint8_t *first, const ptrdiff_t *at)
{
    const px_segment lowest = PX_SEGMENT_AT(first + at[0]);
    vu8 r;
    PX_JOIN(r, "m", lowest, PX_SEGMENT_AT(first + at[1]), PX_SEGMENT_AT(first + at[2]),
            PX_SEGMENT_AT(first + at[3]));
    return r;
}
PX_INLINE void px_store_segments(uint8_t *first, ptrdiff_t stride, vu8 value)
{
    __builtin_memcpy(first, &value, 16);
    PX_STORE_SEGMENT(1, first + stride, value);
#if PX_VECTOR == 64
    PX_STORE_SEGMENT(2, first + 2 * stride, value);
    PX_STORE_SEGMENT(3, first + 3 * stride, value);
#endif
}
/* It is loaded for each use, or a compiler would keep a table's copy on the stack. */
PX_INLINE vu8 px_repeat_segment(const uint8_t *first)
{
    vu8 r;
    __asm__ volatile(PX_BROADCAST " %1, %0" : "=" PX_REGISTER(r) : "m"(PX_SEGMENT_AT(first)));
    return r;
}
#else
#define px_repeat_segment(first) v_load(vu8, first)
#endif

/* Lanes are quicker to read from memory than from a register. */
#if PX_VECTOR == 64 /* and to read again, when they are more than the registers can keep */
#define PX_THROUGH_MEMORY(address) __asm__ volatile("" : "+r"(address))
#else
#define PX_THROUGH_MEMORY(address) __asm__("" : "+r"(address))
#endif

#if PX_VECTOR == 64
/* The elements from first[offset] on, a whole number of words away, out of two aligned vectors. */
#define v_load_near(type, first, offset)                                                         \
    __extension__({                                                                              \
        enum { px_away = (offset) * (int)sizeof *(first), px_past = px_away & 63 };            \
        const uint8_t *const px_low = (const uint8_t *)(first) + px_away - px_past;             \
        type px_near = v_load(type, px_low);                                                     \
        if (px_past != 0)                                                                        \
            __asm__("valignd %3, %1, %2, %0" : "=v"(px_near)                                     \
                    : "v"(px_near), "v"(v_load(type, px_low + 64)), "n"(px_past / 4));           \
        px_near;                                                                                 \
    })

/* Lanes from a page of two vectors. */
#define PX_PERMUTE(name, type, op)                                                               \
    PX_INLINE type name(const uint8_t *page, bool whole, type places)                            \
    {                                                                                            \
        __asm__(op " %2, %1, %0"                                                                 \
                : "+v"(places) : "v"(v_load(vu8, page)), "v"(v_load(vu8, page + 64 * whole)));   \
        return places;                                                                           \
    }
#define PX_PERMUTES
PX_PERMUTE(px_permute_16, vu16, "vpermi2w")
PX_PERMUTE(px_permute_32, vu32, "vpermi2d")
#endif

#if PX_VECTOR == 64 && defined(__AVX512VBMI__)
#define PX_VBMI
PX_PERMUTE(px_permute_8, vu8, "vpermi2b")
PX_INLINE vu8 v_look_up_8(const uint8_t *table, int size, vu8 places)
{
    const vu8 low = px_permute_8(table, size > 64, places);
    return size > 128 ? px_by_sign(places, px_permute_8(table + 128, size > 192, places), low) : low;
}
#else
/* A shuffle takes the low four bits of a place, and its sign chooses a half of the table. The three
 * bits between them then choose among the shuffles. */
PX_INLINE vu8 px_look_up_16_bytes(const uint8_t *table, int size, vu8 places)
{
    const vu8 low = px_shuffle_segments(px_repeat_segment(table), places);
    return size > 128 ? low | px_shuffle_segments(px_repeat_segment(table + 128), places ^ 128) : low;
}
#define PX_LOOK_UP_BY_BIT(name, half, bytes, shift)                                              \
    PX_INLINE vu8 name(const uint8_t *table, int size, vu8 places)                               \
    {                                                                                            \
        const vu8 low = half(table, size, places);                                               \
        if (size <= bytes) return low;                                                           \
        return px_by_sign((vu8)((vu16)places << shift), half(table + bytes, size - bytes, places), low); \
    }
PX_LOOK_UP_BY_BIT(px_look_up_32_bytes, px_look_up_16_bytes, 16, 3)
PX_LOOK_UP_BY_BIT(px_look_up_64_bytes, px_look_up_32_bytes, 32, 2)
PX_LOOK_UP_BY_BIT(v_look_up_8, px_look_up_64_bytes, 64, 1)
#endif
