/* ---- a * b + c, rounded once ----
 *
 * Where the processor has no such instruction, it is worked out in doubles, which hold the product
 * exactly. That takes several times as long, and gives the same bits. */
#if defined(__x86_64__) && (defined(__FMA__) || defined(PX_LEVEL)) /* each level above the first has it */
#define PX_HAS_FMA 1
PX_INLINE float px_fma_f32(float a, float b, float c)
{
    __asm__("vfmadd231ss %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
    return c;
}
#elif (defined(__ARM_FEATURE_FMA) || defined(__riscv_flen)) && defined(__NO_MATH_ERRNO__) && defined(__OPTIMIZE__)
#define PX_HAS_FMA 1
#define px_fma_f32 __builtin_fmaf
#else
#define PX_HAS_FMA 0
/* The sum's last bit is set if anything was lost, so that the second rounding meets no false tie. */
PX_HELPER float px_fma_f32(float a, float b, float c)
{
    const double product = (double)a * (double)b, near = product + (double)c, part = near - product;
    const double lost = (product - (near - part)) + ((double)c - part);
    int64_t bits = px_bitcast_s64_f64(near);
    if (lost < 0 || lost > 0) bits = (bits - ((lost < 0) != (near < 0))) | 1;
    return (float)px_bitcast_f64_s64(bits);
}
#endif

#if PX_VECTOR && PX_HAS_FMA && defined(__x86_64__)
PX_INLINE vf32 v_fma_f32(vf32 a, vf32 b, vf32 c)
{
    __asm__("vfmadd231ps %2, %1, %0" : "+" PX_REGISTER(c) : PX_REGISTER(a), PX_OPERAND(b));
    return c;
}
#elif PX_VECTOR && defined(__aarch64__)
#define v_fma_f32(a, b, c) ((vf32)vfmaq_f32((float32x4_t)(c), (float32x4_t)(a), (float32x4_t)(b)))
#elif PX_VECTOR
PX_HELPER vf32 px_fma_each(vf32 a, vf32 b, vf32 c)
{
    PX_COUNT_TO(i, V32) c[i] = px_fma_f32(a[i], b[i], c[i]);
    return c;
}

/* A sum in doubles rounds to the right float, unless it lies halfway between two or is tiny. */
PX_INLINE vf32 v_fma_f32(vf32 a, vf32 b, vf32 c)
{
    const vf64 low = v_widen_low_f64(a) * v_widen_low_f64(b) + v_widen_low_f64(c);
    const vf64 high = v_widen_high_f64(a) * v_widen_high_f64(b) + v_widen_high_f64(c);
    const vf32 near = v_narrow_f32(low, high);
    const vs32 halfway = v_low_halves(low, high) << 3 == 0x80000000u;
    const vs32 tiny = (vs32)(((vu32)near << 1) + 0x7fffffffu) < INT32_MIN + (1 << 24);
    return __builtin_expect(px_mask_bits((vu8)(halfway | tiny)) != 0, 0) ? px_fma_each(a, b, c) : near;
}
#endif
