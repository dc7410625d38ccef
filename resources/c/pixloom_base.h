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

/* A fused multiply-add rounds once where the reference rounds twice, and gcc ignores the standard
 * pragma. The loops that Pixloom has put in vectors itself are to be left as they are. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
/* A loop kernel's plain loop. Unrolled, a short one isn't vectorised, and a long one leaves up to
 * four vectors' elements to scalar code. */
#define PX_STRAIGHT _Pragma("clang loop interleave_count(1) unroll(disable)")
#define PX_SCALAR _Pragma("clang loop vectorize(disable) unroll(disable)")
#define PX_ONE_BY_ONE (void)0
#define PX_UNROLLED _Pragma("clang loop vectorize(disable) unroll_count(4)")
#else
#pragma GCC optimize("fp-contract=off", "no-trapping-math", "no-math-errno")
/* These two would undo the order of operations that spares registers. */
#pragma GCC optimize("no-tree-ter", "no-tree-reassoc")
#define PX_STRAIGHT
#define PX_SCALAR
#define PX_ONE_BY_ONE __extension__({ __asm__(""); })
#define PX_UNROLLED _Pragma("GCC unroll 4")
#endif
#ifdef __FAST_MATH__
#error "-ffast-math changes results; build Pixloom's sources without it"
#endif

#define PX_INLINE static inline __attribute__((always_inline, unused))
#define PX_HELPER static __attribute__((noinline, unused))
#if defined(__clang__) && defined(__AVX512F__) /* some CPUs' tuning would split whole vectors */
#define PX_WHOLE_VECTORS __attribute__((min_vector_width(512)))
#else
#define PX_WHOLE_VECTORS
#endif
#define PX_ROW_FUNCTION static PX_WHOLE_VECTORS __attribute__((noinline)) void
#define PX_LOOP_FUNCTION static PX_WHOLE_VECTORS __attribute__((noinline)) int
#define PX_MAY_BE_UNUSED __attribute__((unused))
#define PX_INFINITY __builtin_inff()
#define PX_NAN __builtin_nanf("")

#include "base/rows.h"

#include "base/loops.h"

#include "base/vectors.h"

#include "base/reductions.h"

#include "base/tiles.h"

#include "base/bits.h"

#include "base/transposition.h"

#include "base/moves.h"

#include "base/borders.h"

#include "base/integers.h"

#include "base/floats.h"

#include "base/fused.h"

#include "base/functions.h"

#endif
