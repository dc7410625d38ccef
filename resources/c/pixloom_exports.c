/* The generic functions as symbols, for a Python package to call through ctypes. */
#include "pixloom_graph.h"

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
    const int status = px_measure_for(graph, workers);
    return status ? status : (int64_t)px_graph_scratch_bytes(graph, workers);
}

EXPORT void pxl_move_state(px_graph *graph, void *scratch)
{
    px_graph_move_state(graph, scratch);
}

/* Gives the number of phases. */
EXPORT int pxl_begin(px_graph *graph, void *scratch, int64_t bytes, int workers)
{
    const int status = px_graph_begin(graph, scratch, (size_t)bytes, workers);
    return status ? status : graph->model->phase_count;
}

EXPORT int pxl_bands(const px_graph *graph, int phase)
{
    return px_graph_bands(graph, phase);
}

/* One worker's even share of a phase's bands. */
EXPORT int pxl_run_share(const px_graph *graph, int phase, int worker, int workers)
{
    const int bands = px_graph_bands(graph, phase);
    int status = 0;
    for (int band = worker * bands / workers; band < (worker + 1) * bands / workers && !status; band++)
        status = px_graph_run_band(graph, phase, band, worker);
    return status;
}

EXPORT int pxl_end(px_graph *graph, int status)
{
    return px_graph_end(graph, status);
}
