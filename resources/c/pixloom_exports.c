/* The generic functions as symbols, for a Python package to call through ctypes. */
#include <stdlib.h>

#include "pixloom_graph.h"
#include "pixloom_threads.h"

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

#include "pixloom_models.h"

/* Which of the package's builds suits this CPU: 0 for any, 1 with AVX2, 2 with AVX-512. */
EXPORT int pxl_cpu_level(void)
{
#if defined(__x86_64__)
    uint32_t a, b, c, d, most, basic, saved;
    __asm__("cpuid" : "=a"(most), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(basic), "=d"(d) : "a"(1), "c"(0));
    const uint32_t fma_movbe_xsave_avx_f16c = 1u << 12 | 1u << 22 | 1u << 27 | 1u << 28 | 1u << 29;
    if (most < 7 || ~basic & fma_movbe_xsave_avx_f16c) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(7), "c"(0));
    const uint32_t avx2_bmi = 1u << 3 | 1u << 5 | 1u << 8, vbmi = 1u << 1;
    const uint32_t avx512 = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    if (~saved & 0x06 || ~b & avx2_bmi) return 0;
    return ~saved & 0xE0 || ~b & avx512 || ~c & vbmi ? 1 : 2;
#else
    return 0;
#endif
}

EXPORT int64_t pxl_context_bytes(int model)
{
    return (int64_t)models[model]->context_bytes;
}

EXPORT int pxl_create(px_graph *graph, int model)
{
    return px_graph_create(&graph, models[model], graph, models[model]->context_bytes);
}

EXPORT const px_fault *pxl_fault(const px_graph *graph)
{
    return &graph->fault;
}

/* With no shape, it binds an output. */
EXPORT int pxl_bind(px_graph *graph, int tensor, void *data, int64_t stride, const int32_t *shape, int rank)
{
    const int status = shape ? px_graph_set_shape(graph, tensor, shape, rank) : PX_OK;
    return status ? status : px_graph_set_buffer(graph, tensor, data, (ptrdiff_t)stride);
}

EXPORT int pxl_get_shape(px_graph *graph, int tensor, int32_t *shape)
{
    return px_graph_get_shape(graph, tensor, shape);
}

EXPORT int pxl_set_variable(px_graph *graph, const char *name, const double *values, int count)
{
    return px_graph_set_variable(graph, name, values, count);
}

EXPORT int pxl_set_text(px_graph *graph, const char *name, const char *text)
{
    return px_graph_set_text(graph, name, text);
}

EXPORT int pxl_set_callback(px_graph *graph, const char *name,
                            int (*run)(void *, const px_operand *, const px_operand *))
{
    const px_callback callback = {run, NULL};
    return px_graph_set_callback(graph, name, callback);
}

EXPORT int64_t pxl_scratch_bytes(px_graph *graph, int workers)
{
    const size_t bytes = px_graph_scratch_bytes(graph, workers);
    return bytes ? (int64_t)bytes : PX_ERROR_CHECK;
}

EXPORT void pxl_move_state(px_graph *graph, void *scratch)
{
    px_graph_move_state(graph, scratch);
}

/* The threads last as long as the process. Gives null if there is no memory for them. */
EXPORT const px_pool *pxl_start_pool(int workers)
{
    px_threads *const threads = malloc(sizeof *threads);
    if (!threads) return NULL;
    px_threads_start(threads, workers);
    return &threads->pool;
}

EXPORT int pxl_run(px_graph *graph, void *scratch, int64_t bytes, const px_pool *pool)
{
    return px_graph_run_frame(graph, scratch, (size_t)bytes, pool);
}
