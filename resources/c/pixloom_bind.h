/* What a library's own source uses to size a frame and to hand its buffers to the phases. */
#ifndef PIXLOOM_BIND_H
#define PIXLOOM_BIND_H

#include "pixloom_base.h"
#include "pixloom_model.h"

/* With -DPX_LEVEL=1 or 2, a source gives only its phases, for CPUs of that px_cpu_level. With
 * -DPX_LEVELS it expects both of those objects beside it, and a graph takes the best. */
#define PX_JOINED(a, b) a##b
#define PX_AT_LEVEL(name, level) PX_JOINED(name, level)
#ifdef PX_LEVELS
#define PX_LEVELS_OF(name) {name##1, name##2}
#else
#define PX_LEVELS_OF(name) {NULL, NULL}
#endif

/* A size that doesn't fit becomes 0, which the check of the shape refuses. */
PX_INLINE int32_t px_size(int64_t size)
{
    return size < 1 || size > INT32_MAX ? 0 : (int32_t)size;
}

/* A new size makes a first frame. */
PX_INLINE void px_size_state(px_graph *graph, px_state *state, int64_t height, int64_t width,
                             int64_t pixel_bytes)
{
    if (state->height != height || state->width != width) graph->fresh = true;
    state->height = height;
    state->width = width;
    state->stride = width * pixel_bytes;
}

PX_INLINE px_rows px_rows_at(const void *data, int64_t stride)
{
    const px_rows rows = {(void *)(uintptr_t)data, (ptrdiff_t)stride};
    return rows;
}

PX_INLINE px_rows px_buffer_rows(const px_buffer *buffer, int rank, int64_t pixel_bytes)
{
    const int64_t width = rank ? buffer->shape[rank - 1] : 1;
    return px_rows_at(buffer->data, buffer->stride ? buffer->stride : width * pixel_bytes);
}

/* ---- Parallel loops inside a serial phase ---- */

typedef struct {
    px_workers workers;
    const px_graph *graph;
} px_graph_workers;

typedef struct {
    const px_graph *graph;
    px_phase *body;
    const void *arguments;
    int bands;
} px_loop_call;

PX_HELPER int px_loop_task(const void *argument, int band, int worker)
{
    const px_loop_call *const call = argument;
    void *const scratch = call->graph->band_scratch + worker * call->graph->band_bytes;
    return call->body(call->arguments, scratch, band, call->bands);
}

/* The `run` of a px_graph_workers. */
PX_HELPER int px_run_loop(const px_workers *self, px_phase *body, const void *arguments, int bands)
{
    const px_graph *const graph = ((const px_graph_workers *)self)->graph;
    const px_loop_call call = {graph, body, arguments, bands};
    const px_pool *const pool = graph->phase_pool;
    if (!pool) return px_run_serially(px_loop_task, &call, bands);
    return pool->run(pool->self, px_loop_task, &call, bands);
}

/* ---- Host kernels ---- */

/* Field by field, as an initialiser could become a call of memset. */
PX_HELPER void px_set_operand(px_operand *operand, const char *name, px_dtype dtype, int rank,
                              int channels, px_rows rows, int64_t a, int64_t b, int64_t c, int64_t d)
{
    operand->name = name;
    operand->dtype = dtype;
    operand->rank = rank;
    operand->channels = channels;
    operand->buffer.data = rows.data;
    operand->buffer.stride = rows.stride;
    operand->buffer.shape[0] = (int32_t)a;
    operand->buffer.shape[1] = (int32_t)b;
    operand->buffer.shape[2] = (int32_t)c;
    operand->buffer.shape[3] = (int32_t)d;
    operand->buffer.lent = NULL;
}

/* Later phases trust a table's count, so one that a callback gives is checked. */
PX_INLINE bool px_table_fits(const px_operand *table, int64_t record_bytes)
{
    const int64_t count = px_table_count(&table->buffer);
    return count >= 0 && count <= ((int64_t)table->buffer.shape[0] - 1) * 8 / record_bytes;
}

#endif
