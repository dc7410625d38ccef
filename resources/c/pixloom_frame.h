/* Runs one frame of any emitted graph, phase by phase:
 *
 *     status = px_graph_begin(graph, scratch, bytes, workers);
 *     for each phase, in order, while status is 0:
 *         for each of px_graph_bands(graph, phase), in any order and on any thread:
 *             px_graph_run_band(graph, phase, band, worker), keeping the first failure in status
 *     status = px_graph_end(graph, status);
 *
 * All is inline, so that any number of libraries link together. */
#ifndef PIXLOOM_FRAME_H
#define PIXLOOM_FRAME_H

#include "pixloom_model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PX_ALIGNED(bytes) (((bytes) + 63) / 64 * 64)
#define PX_FIELD(type, graph, offset) ((type *)(void *)((char *)(uintptr_t)(graph) + (offset)))

static inline int px_fail(px_graph *graph, int status, const char *where, const char *message)
{
    graph->fault.where = where;
    graph->fault.message = message;
    return status;
}

static inline px_buffer *px_buffer_of(const px_graph *graph, int tensor)
{
    return PX_FIELD(px_buffer, graph, graph->model->tensors[tensor].offset);
}

static inline int px_stored_count(const px_model *model)
{
    int count = 0;
    while (count < model->tensor_count && model->tensors[count].role != PX_FUSED) count++;
    return count;
}

static inline bool px_is_lent(const px_tensor_info *tensor, const px_buffer *buffer)
{
    return tensor->role >= PX_OUTPUT && (!buffer->data || buffer->data == buffer->lent);
}

/* ---- Checks ---- */

static inline int px_check_shape(px_graph *graph, const px_tensor_info *tensor, const int32_t *shape)
{
    const int64_t most = tensor->rank == 1 || tensor->role >= PX_OUTPUT ? INT32_MAX : PX_MAX_SIDE;
    int64_t pixels = 1;
    for (int i = 0; i < tensor->rank; i++) {
        graph->fault.values[0] = shape[i];
        graph->fault.values[1] = tensor->fixed[i];
        if (tensor->fixed[i] && shape[i] != tensor->fixed[i])
            return px_fail(graph, PX_ERROR_SHAPE, tensor->name, "a size is {}, and must be {}");
        if (shape[i] < 1 || shape[i] > most || (pixels *= shape[i]) > INT32_MAX)
            return px_fail(graph, PX_ERROR_SHAPE, tensor->name,
                           "with a size of {} it is empty or past the size limits");
    }
    return PX_OK;
}

static inline int px_check_value(px_graph *graph, const px_variable_info *variable, double value)
{
    const bool is_float = variable->dtype == PX_F32 || variable->dtype == PX_F64;
    const char *message = NULL;
    if (!(value >= variable->low && value <= variable->high))
        message = "is {}, and must be from {} to {}";
    else if (!is_float && value < 9e18 && (double)(int64_t)value != value)
        message = "is {}, and must be a whole number";
    else if (variable->odd && (int64_t)value % 2 == 0)
        message = "is {}, and must be odd";
    if (!message) return PX_OK;
    graph->fault.values[0] = value;
    graph->fault.values[1] = variable->low;
    graph->fault.values[2] = variable->high;
    return px_fail(graph, PX_ERROR_VARIABLE, variable->name, message);
}

/* Whether a row of `a` shares a byte with a row of `b`. Two crops of one canvas may lie side by
 * side, so their spans alone don't tell. */
static inline bool px_overlap(const px_tensor_info *a, const px_buffer *at_a,
                              const px_tensor_info *b, const px_buffer *at_b)
{
    const int64_t rows_a = px_row_count(a, at_a), rows_b = px_row_count(b, at_b);
    const int64_t bytes_a = px_row_bytes(a, at_a), bytes_b = px_row_bytes(b, at_b);
    const int64_t down_a = px_stride(a, at_a), down_b = px_stride(b, at_b);
    const int64_t step_a = down_a < 0 ? -down_a : down_a, step_b = down_b < 0 ? -down_b : down_b;
    int64_t from_a = (int64_t)(uintptr_t)px_row_at(a, at_a, down_a < 0 ? rows_a - 1 : 0);
    int64_t from_b = (int64_t)(uintptr_t)px_row_at(b, at_b, down_b < 0 ? rows_b - 1 : 0);
    const int64_t end_a = from_a + (rows_a - 1) * step_a + bytes_a;
    const int64_t end_b = from_b + (rows_b - 1) * step_b + bytes_b;
    while (from_a < end_a && from_a < end_b && from_b < end_a && from_b < end_b) {
        if (from_a + bytes_a <= from_b) from_a += step_a;
        else if (from_b + bytes_b <= from_a) from_b += step_b;
        else return true;
    }
    return false;
}

static inline int px_check_buffers(px_graph *graph)
{
    const px_tensor_info *const tensors = graph->model->tensors;
    for (int i = 0, stored = px_stored_count(graph->model); i < stored; i++) {
        const px_tensor_info *const tensor = &tensors[i];
        const px_buffer *const buffer = px_buffer_of(graph, i);
        const ptrdiff_t element = px_dtype_bytes(tensor->dtype), stride = px_stride(tensor, buffer);
        const char *message = NULL;
        if (!buffer->data)
            message = "it has no buffer";
        else if ((uintptr_t)buffer->data % (uintptr_t)element || stride % element)
            message = "its address and its stride must be multiples of its element's size";
        else if ((stride < 0 ? -stride : stride) < px_row_bytes(tensor, buffer))
            message = "its stride is shorter than a row";
        for (int j = 0; j < i && tensor->role >= PX_OUTPUT && !message; j++)
            if (px_overlap(tensor, buffer, &tensors[j], px_buffer_of(graph, j)))
                message = "it overlaps another tensor; give it memory of its own";
        if (message) return px_fail(graph, PX_ERROR_BUFFER, tensor->name, message);
    }
    for (int i = 0; i < graph->model->callback_count; i++) {
        const px_callback_info *const host = &graph->model->callbacks[i];
        if (!PX_FIELD(px_callback, graph, host->offset)->run)
            return px_fail(graph, PX_ERROR_CALLBACK, host->name, "this host kernel has no callback");
    }
    return PX_OK;
}

/* ---- Sizes ---- */

/* Checks the inputs' shapes and the variables, and sets the shape of each output and tap. */
static inline int px_graph_measure(px_graph *graph)
{
    const px_model *const model = graph->model;
    if (!model) return px_fail(graph, PX_ERROR_CALL, "", "the graph is not created");
    const int stored = px_stored_count(model);
    int status = PX_OK, i = 0;
    for (int v = 0; v < model->variable_count; v++) {
        const px_variable_info *const variable = &model->variables[v];
        if (variable->dtype == PX_STRING || variable->is_array) continue;
        const void *const values = PX_FIELD(void, graph, variable->offset);
        for (int n = 0; n < variable->count && !status; n++)
            status = px_check_value(graph, variable, px_get_number(variable->dtype, values, n));
    }
    for (; i < stored && model->tensors[i].role < PX_OUTPUT && !status; i++)
        status = px_check_shape(graph, &model->tensors[i], px_buffer_of(graph, i)->shape);
    if (!status) status = model->measure(graph);
    for (; i < stored && !status; i++)
        status = px_check_shape(graph, &model->tensors[i], px_buffer_of(graph, i)->shape);
    return status;
}

/* Gives every piece its place from `start` on, or with null only counts their bytes. */
static inline int64_t px_lay_out(px_graph *graph, unsigned char *start)
{
    const px_model *const model = graph->model;
    px_store *const stores = PX_FIELD(px_store, graph, model->stores);
    int64_t used = 0;
    for (int i = 0; i < model->store_count; i++) {
        if (start && i < 2 * model->state_count && stores[i].data != start + used) graph->fresh = true;
        if (start) stores[i].data = start + used;
        used += PX_ALIGNED(stores[i].bytes);
    }
    for (int i = 0, stored = px_stored_count(model); i < stored; i++) {
        const px_tensor_info *const tensor = &model->tensors[i];
        px_buffer *const buffer = px_buffer_of(graph, i);
        if (!px_is_lent(tensor, buffer)) continue;
        if (start) {
            buffer->data = buffer->lent = start + used;
            buffer->stride = 0;
        }
        used += PX_ALIGNED(px_row_count(tensor, buffer) * px_row_bytes(tensor, buffer));
    }
    if (start) graph->band_scratch = start + used;
    return used + graph->band_bytes * graph->workers;
}

static inline int px_measure_for(px_graph *graph, int workers)
{
    if (workers < 1 || workers > PX_MAX_WORKERS)
        return px_fail(graph, PX_ERROR_CALL, "workers", "must be from 1 to 256");
    graph->workers = workers;
    return px_graph_measure(graph);
}

/* The scratch area that the present shapes and variables need, or 0 after a fault. It may have
 * any alignment. */
static inline size_t px_graph_scratch_bytes(px_graph *graph, int workers)
{
    return px_measure_for(graph, workers) ? 0 : (size_t)px_lay_out(graph, NULL) + 64;
}

static inline unsigned char *px_aligned_start(void *scratch)
{
    return (unsigned char *)scratch + (0 - (uintptr_t)scratch) % 64;
}

/* Carries the state over to a new area of px_graph_scratch_bytes, before the old one is freed. */
static inline void px_graph_move_state(px_graph *graph, void *scratch)
{
    px_store *const stores = PX_FIELD(px_store, graph, graph->model->stores);
    unsigned char *to = px_aligned_start(scratch);
    for (int i = 0; i < 2 * graph->model->state_count && !graph->fresh; i++) {
        for (int64_t at = 0; at < stores[i].bytes; at++) to[at] = stores[i].data[at];
        stores[i].data = to;
        to += PX_ALIGNED(stores[i].bytes);
    }
}

static inline int px_take_scratch(px_graph *graph, void *scratch, size_t bytes, int workers)
{
    const int status = px_measure_for(graph, workers);
    if (status) return status;
    const int64_t needed = px_lay_out(graph, NULL) + 64;
    if (!scratch || (uint64_t)needed > bytes) {
        graph->fault.values[0] = scratch ? (double)bytes : 0;
        graph->fault.values[1] = (double)needed;
        return px_fail(graph, PX_ERROR_SCRATCH, "scratch", "has {} bytes, and needs {}");
    }
    px_lay_out(graph, px_aligned_start(scratch));
    return PX_OK;
}

/* ---- One frame ---- */

static inline int px_graph_begin(px_graph *graph, void *scratch, size_t bytes, int workers)
{
    const int status = px_take_scratch(graph, scratch, bytes, workers);
    return status ? status : px_check_buffers(graph);
}

static inline int px_graph_bands(const px_graph *graph, int phase)
{
    return PX_FIELD(int32_t, graph, graph->model->bands)[phase];
}

/* Returns 0, or a number to pass to px_graph_end. */
static inline int px_graph_run_band(const px_graph *graph, int phase, int band, int worker)
{
    void *const scratch = graph->band_scratch + worker * graph->band_bytes;
    return graph->model->run_band(graph, phase, scratch, band, px_graph_bands(graph, phase));
}

/* Keeps the frame's state if it succeeded, and otherwise says in `fault` why it didn't. */
static inline int px_graph_end(px_graph *graph, int status)
{
    if (status > 0) {
        const px_failure *const failure = &graph->model->failures[status - 1];
        return px_fail(graph, PX_ERROR_KERNEL, failure->where, failure->message);
    }
    if (!status) {
        graph->fresh = false;
        graph->flipped = !graph->flipped;
    }
    return status;
}

typedef struct {
    const px_graph *graph;
    int phase;
} px_phase_call;

static inline int px_phase_task(const void *argument, int band, int worker)
{
    const px_phase_call *const call = (const px_phase_call *)argument;
    return px_graph_run_band(call->graph, call->phase, band, worker);
}

/* A whole frame: on the pool's threads, or with null on this one. */
static inline int px_graph_run_frame(px_graph *graph, void *scratch, size_t bytes, const px_pool *pool)
{
    int status = px_graph_begin(graph, scratch, bytes, pool ? pool->workers : 1);
    for (int phase = 0; !status && phase < graph->model->phase_count; phase++) {
        const px_phase_call call = {graph, phase};
        const int bands = px_graph_bands(graph, phase);
        status = pool && bands > 1 ? pool->run(pool->self, px_phase_task, &call, bands)
                                   : px_phase_task(&call, 0, 0);
    }
    return px_graph_end(graph, status);
}

#ifdef __cplusplus
}
#endif

#endif
