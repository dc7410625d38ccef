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
    graph->fault.node = graph->fault.port = "";
    graph->fault.full = false;
    graph->fault.value_count = PX_FAULT_VALUES;
    return status;
}

/* Reports one of the model's failures, by the number that generated code returned. */
static inline int px_fail_node(px_graph *graph, int status, int number)
{
    const px_failure *const failure = &graph->model->failures[number - 1];
    px_fail(graph, status, failure->where, failure->message);
    graph->fault.node = failure->node;
    graph->fault.port = failure->port;
    graph->fault.full = failure->full;
    graph->fault.value_count = failure->value_count;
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
        const bool differs = tensor->fixed[i] && shape[i] != tensor->fixed[i];
        if (!differs && shape[i] >= 1 && shape[i] <= most && (pixels *= shape[i]) <= INT32_MAX) continue;
        graph->fault.values[0] = px_as_double(shape[i]);
        graph->fault.values[1] = px_as_double(tensor->fixed[i]);
        return px_fail(graph, PX_ERROR_SHAPE, tensor->name,
                       differs ? "a size is {}, and must be {}" : "with a size of {} it is empty or past the size limits");
    }
    return PX_OK;
}

static inline int px_check_range(px_graph *graph, const px_variable_info *variable, double value, bool is_even)
{
    const bool is_inside = px_order(value) >= px_order(variable->low) && px_order(value) <= px_order(variable->high);
    if (is_inside && !(variable->odd && is_even)) return PX_OK;
    graph->fault.values[0] = value;
    graph->fault.values[1] = variable->low;
    graph->fault.values[2] = variable->high;
    return px_fail(graph, PX_ERROR_VARIABLE, variable->name,
                   is_inside ? "is {}, and must be odd" : "is {}, and must be from {} to {}");
}

/* One of the numbers that a variable holds now. */
static inline int px_check_variable(px_graph *graph, const px_variable_info *variable, int i)
{
    const void *const values = PX_FIELD(void, graph, variable->offset);
    if (variable->dtype == PX_F64) return px_check_range(graph, variable, ((const double *)values)[i], false);
    if (variable->dtype == PX_F32)
        return px_check_range(graph, variable, px_float_as_double(((const float *)values)[i]), false);
    int64_t whole = 0;
#define PX_GET(name, type) if (variable->dtype == name) whole = (int64_t)((const type *)values)[i];
    PX_EACH_INTEGER(PX_GET)
#undef PX_GET
    const double value = variable->dtype == PX_U64 ? px_make_double(false, (uint64_t)whole, 0) : px_as_double(whole);
    return px_check_range(graph, variable, value, !(whole & 1));
}

/* The memory of a buffer, from its lowest address up. */
typedef struct {
    int64_t from, end, step, row_bytes;
} px_extent;

static inline px_extent px_extent_of(const px_graph *graph, int position)
{
    const px_tensor_info *const tensor = &graph->model->tensors[position];
    const px_buffer *const buffer = px_buffer_of(graph, position);
    const int64_t row_bytes = px_row_bytes(tensor, buffer);
    const int64_t down = buffer->stride ? buffer->stride : row_bytes, step = down < 0 ? -down : down;
    const int64_t span = (px_row_count(tensor, buffer) - 1) * step;
    const int64_t from = (int64_t)(uintptr_t)buffer->data - (down < 0 ? span : 0);
    const px_extent extent = {from, from + span + row_bytes, step, row_bytes};
    return extent;
}

/* Whether a row of `a` shares a byte with a row of `b`. Two crops of one canvas may lie side by
 * side, so their spans alone don't tell. */
static inline bool px_overlap(const px_extent *a, const px_extent *b)
{
    int64_t at_a = a->from, at_b = b->from;
    while (at_a < a->end && at_a < b->end && at_b < a->end && at_b < b->end) {
        if (at_a + a->row_bytes <= at_b) at_a += a->step;
        else if (at_b + b->row_bytes <= at_a) at_b += b->step;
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
        const px_extent extent = px_extent_of(graph, i);
        const char *message = NULL;
        if (!buffer->data)
            message = "it has no buffer";
        else if ((extent.from | extent.step) & (px_dtype_bytes(tensor->dtype) - 1))
            message = "its address and its stride must be multiples of its element's size";
        else if (extent.step < extent.row_bytes)
            message = "its stride is shorter than a row";
        for (int j = 0; j < i && tensor->role >= PX_OUTPUT && !message; j++) {
            const px_extent other = px_extent_of(graph, j);
            if (px_overlap(&extent, &other)) message = "it overlaps another tensor; give it memory of its own";
        }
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
        for (int n = 0; n < variable->count && !status; n++) status = px_check_variable(graph, variable, n);
    }
    for (; i < stored && model->tensors[i].role < PX_OUTPUT && !status; i++)
        status = px_check_shape(graph, &model->tensors[i], px_buffer_of(graph, i)->shape);
    if (status) return status;
    const int failure = model->measure(graph);
    if (failure) return px_fail_node(graph, PX_ERROR_CHECK, failure);
    for (; i < stored && !status; i++)
        status = px_check_shape(graph, &model->tensors[i], px_buffer_of(graph, i)->shape);
    return status;
}

/* How many states lie in the scratch area. Each takes two images, at the area's start. */
static inline int px_states_in_scratch(const px_graph *graph)
{
    return graph->external_state ? 0 : graph->model->state_count;
}

/* Gives every piece its place from `start` on, or with null only counts their bytes. */
static inline int64_t px_lay_out(px_graph *graph, unsigned char *start)
{
    const px_model *const model = graph->model;
    px_state *const states = PX_FIELD(px_state, graph, model->states);
    px_store *const stores = PX_FIELD(px_store, graph, model->stores);
    int64_t used = 0;
    for (int i = 0; i < px_states_in_scratch(graph); i++) {
        const int64_t bytes = PX_ALIGNED(states[i].height * states[i].stride);
        if (start) {
            unsigned char *const a = start + used, *const b = a + bytes;
            const bool in_order = states[i].last == a && states[i].next == b;
            const bool swapped = states[i].last == b && states[i].next == a;
            if (!in_order && !swapped) {
                states[i].last = a;
                states[i].next = b;
                graph->fresh = true;
            }
        }
        used += 2 * bytes;
    }
    /* The stores of a single phase lie over those of the others. They are listed phase by phase. */
    int64_t own = 0, most = 0;
    for (int i = 0, phase = 0; i < model->store_count; i++) {
        if (!stores[i].only_phase) continue;
        if (stores[i].only_phase != phase) own = 0, phase = stores[i].only_phase;
        if (start) stores[i].data = start + used + own;
        own += PX_ALIGNED(stores[i].bytes);
        most = own > most ? own : most;
    }
    used += most;
    for (int i = 0; i < model->store_count; i++) {
        if (stores[i].only_phase) continue;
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
    if (px_measure_for(graph, workers)) return 0;
    const int64_t bytes = px_lay_out(graph, NULL) + 64;
    if ((int64_t)(size_t)bytes == bytes) return (size_t)bytes;
    px_fail(graph, PX_ERROR_SCRATCH, "scratch", "it would be larger than the address space");
    return 0;
}

static inline unsigned char *px_aligned_start(void *scratch)
{
    return (unsigned char *)scratch + (0 - (uintptr_t)scratch) % 64;
}

/* Carries the state over to a new area of px_graph_scratch_bytes, before the old one is freed. */
static inline void px_graph_move_state(px_graph *graph, void *scratch)
{
    px_state *const states = PX_FIELD(px_state, graph, graph->model->states);
    unsigned char *to = px_aligned_start(scratch);
    for (int i = 0; i < px_states_in_scratch(graph) && !graph->fresh; i++) {
        const int64_t bytes = states[i].height * states[i].stride;
        for (int64_t at = 0; at < bytes; at++) to[at] = states[i].last[at];
        states[i].last = to;
        states[i].next = to + PX_ALIGNED(bytes);
        to += 2 * PX_ALIGNED(bytes);
    }
}

static inline int px_take_scratch(px_graph *graph, void *scratch, size_t bytes, int workers)
{
    const bool was_fresh = graph->fresh;
    const int status = px_measure_for(graph, workers);
    if (status) return status;
    const int64_t needed = px_lay_out(graph, NULL) + 64;
    if (!scratch || (uint64_t)needed > bytes) {
        graph->fault.values[0] = px_make_double(false, scratch ? bytes : 0, 0);
        graph->fault.values[1] = px_as_double(needed);
        return px_fail(graph, PX_ERROR_SCRATCH, "scratch", "has {} bytes, and needs {}");
    }
    px_lay_out(graph, px_aligned_start(scratch));
    /* A new size or area makes this a first frame, and what the phases are given may depend on it. */
    return graph->fresh == was_fresh ? PX_OK : px_graph_measure(graph);
}

/* ---- One frame ---- */

static inline int px_graph_begin(px_graph *graph, void *scratch, size_t bytes, int workers)
{
    graph->cancelled = 0;
    const int status = px_take_scratch(graph, scratch, bytes, workers);
    return status ? status : px_check_buffers(graph);
}

/* Makes the frame that is running end soon, with PX_ERROR_CANCELLED and its state as it was. Any
 * thread may call this, and so may a signal handler. */
static inline void px_graph_cancel(px_graph *graph)
{
    graph->cancelled = 1;
}

static inline int px_graph_bands(const px_graph *graph, int phase)
{
    return PX_FIELD(int32_t, graph, graph->model->bands)[phase];
}

/* Returns 0, or a number to pass to px_graph_end. */
static inline int px_graph_run_band(const px_graph *graph, int phase, int band, int worker)
{
    if (*px_stop_flag(graph)) return PX_ERROR_CANCELLED;
    void *const scratch = graph->band_scratch + worker * graph->band_bytes;
    return graph->model->run_band(graph, phase, scratch, band, px_graph_bands(graph, phase));
}

/* Keeps the frame's state if it succeeded, and otherwise says in `fault` why it didn't. */
static inline int px_graph_end(px_graph *graph, int status)
{
    /* A phase that stops early returns any failure, so the flag decides. */
    if (graph->cancelled) return px_fail(graph, PX_ERROR_CANCELLED, "run", "it was cancelled");
    if (status) return status > 0 ? px_fail_node(graph, PX_ERROR_KERNEL, status) : status;
    px_state *const states = PX_FIELD(px_state, graph, graph->model->states);
    for (int i = 0; i < graph->model->state_count; i++) {
        unsigned char *const written = states[i].next;
        states[i].next = states[i].last;
        states[i].last = written;
    }
    graph->fresh = false;
    return PX_OK;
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

/* All bands of one phase. A phase leaves what it reads as it was, so it may be run again. */
static inline int px_graph_run_phase(px_graph *graph, int phase, const px_pool *pool)
{
    const px_phase_call call = {graph, phase};
    const int bands = px_graph_bands(graph, phase);
    if (pool && bands > 1) return pool->run(pool->self, px_phase_task, &call, bands);
    graph->phase_pool = pool;
    const int status = px_run_serially(px_phase_task, &call, bands);
    graph->phase_pool = NULL;
    return status;
}

/* A whole frame: on the pool's threads, or with null on this one. */
static inline int px_graph_run_frame(px_graph *graph, void *scratch, size_t bytes, const px_pool *pool)
{
    int status = px_graph_begin(graph, scratch, bytes, pool ? pool->workers : 1);
    for (int phase = 0; !status && phase < graph->model->phase_count; phase++)
        status = px_graph_run_phase(graph, phase, pool);
    return px_graph_end(graph, status);
}

#ifdef __cplusplus
}
#endif

#endif
