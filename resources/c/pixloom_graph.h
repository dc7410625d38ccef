/* Drives any emitted graph by name: create, prerun, run, postrun, destroy.
 *
 * A function returns PX_OK or a position, or else a negative PX_ERROR code, and then
 * `graph->fault` says why. One thread at a time may use a graph. */
#ifndef PIXLOOM_GRAPH_H
#define PIXLOOM_GRAPH_H

#include "pixloom_frame.h"

#ifdef __cplusplus
extern "C" {
#endif

/* 1 for an x86 CPU with AVX2, 2 for one with AVX-512 and its byte permutes and dot products,
 * and otherwise 0. */
static inline int px_cpu_level(void)
{
#if defined(__x86_64__)
    uint32_t a, b, c, d, most, basic, saved;
    __asm__("cpuid" : "=a"(most), "=b"(b), "=c"(c), "=d"(d) : "a"(0), "c"(0));
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(basic), "=d"(d) : "a"(1), "c"(0));
    const uint32_t fma_movbe_xsave_avx_f16c = 1u << 12 | 1u << 22 | 1u << 27 | 1u << 28 | 1u << 29;
    if (most < 7 || ~basic & fma_movbe_xsave_avx_f16c) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    __asm__("cpuid" : "=a"(a), "=b"(b), "=c"(c), "=d"(d) : "a"(7), "c"(0));
    const uint32_t avx2_bmi = 1u << 3 | 1u << 5 | 1u << 8, vbmi_vnni = 1u << 1 | 1u << 11;
    const uint32_t avx512 = 1u << 16 | 1u << 17 | 1u << 28 | 1u << 30 | 1u << 31;
    if (~saved & 0x06 || ~b & avx2_bmi) return 0;
    return ~saved & 0xE0 || ~b & avx512 || ~c & vbmi_vnni ? 1 : 2;
#else
    return 0;
#endif
}

/* ---- A graph's life ---- */

/* Makes a graph in the caller's memory: `model->context_bytes` of it, aligned as for a double. */
static inline int px_graph_create(px_graph **graph, const px_model *model, void *memory, size_t bytes)
{
    if (!graph || !model || model->version != PX_GRAPH_VERSION) return PX_ERROR_CALL;
    if (!memory || bytes < model->context_bytes || (uintptr_t)memory % 8) return PX_ERROR_CALL;
    for (size_t i = 0; i < model->context_bytes; i++) ((unsigned char *)memory)[i] = 0;
    px_graph *const made = *graph = (px_graph *)memory;
    made->model = model;
    made->code = model->code;
    const int level = model->levels[0] ? px_cpu_level() : 0;
    if (level) made->code = model->levels[level - 1];
    made->constants = model->constants;
    made->workers = 1;
    made->fresh = true;
    for (int i = 0, stored = px_stored_count(model); i < stored; i++)
        for (int d = 0; d < 4; d++) px_buffer_of(made, i)->shape[d] = model->tensors[i].fixed[d];
    if (model->set_defaults) model->set_defaults(made);
    return px_fail(made, PX_OK, "", "");
}

/* Gives the graph its scratch area and its pool, which may be null. Both must last until postrun.
 * Afterwards every output and tap has a shape and a buffer. */
static inline int px_graph_prerun(px_graph *graph, void *scratch, size_t bytes, const px_pool *pool)
{
    const int status = px_take_scratch(graph, scratch, bytes, pool ? pool->workers : 1);
    graph->scratch = scratch;
    graph->scratch_bytes = bytes;
    graph->pool = pool;
    graph->prepared = !status;
    return status;
}

/* Shapes, buffers and variables may change between runs, as long as the scratch area suffices. */
static inline int px_graph_run(px_graph *graph)
{
    if (!graph->prepared) return px_fail(graph, PX_ERROR_CALL, "run", "call px_graph_prerun first");
    return px_graph_run_frame(graph, graph->scratch, graph->scratch_bytes, graph->pool);
}

/* Makes the next frame a first one. */
static inline void px_graph_reset(px_graph *graph)
{
    graph->fresh = true;
}

/* Hands the scratch area back, with the state and the outputs that lay in it. */
static inline int px_graph_postrun(px_graph *graph)
{
    if (!graph->prepared) return px_fail(graph, PX_ERROR_CALL, "postrun", "call px_graph_prerun first");
    for (int i = 0, stored = px_stored_count(graph->model); i < stored; i++) {
        px_buffer *const buffer = px_buffer_of(graph, i);
        if (px_is_lent(&graph->model->tensors[i], buffer)) buffer->data = buffer->lent = NULL;
    }
    graph->prepared = false;
    px_graph_reset(graph);
    return PX_OK;
}

/* The memory is the caller's again. Later calls on it fail. */
static inline void px_graph_destroy(px_graph *graph)
{
    graph->prepared = false;
    graph->model = NULL;
}

/* ---- Names ---- */

static inline bool px_same_text(const char *a, const char *b)
{
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

#define PX_FIND(graph, list, count, wanted, result)                                              \
    for (int i = 0; (graph)->model && (wanted) && i < (graph)->model->count; i++)                \
        if (px_same_text((graph)->model->list[i].name, wanted)) return result

/* A position in `model->tensors`, from a name such as "image", "edges" or "blur.dst". */
static inline int px_graph_find_tensor(px_graph *graph, const char *name)
{
    PX_FIND(graph, tensors, tensor_count, name, i);
    PX_FIND(graph, aliases, alias_count, name, graph->model->aliases[i].tensor);
    return px_fail(graph, PX_ERROR_NAME, "find_tensor", "no tensor has this name");
}

/* A position in `model->nodes`. */
static inline int px_graph_find_node(px_graph *graph, const char *name)
{
    PX_FIND(graph, nodes, node_count, name, i);
    return px_fail(graph, PX_ERROR_NAME, "find_node", "no node has this name");
}

/* A position in `model->variables`, from a variable's name or a tunable parameter's path. */
static inline int px_graph_find_variable(px_graph *graph, const char *name)
{
    PX_FIND(graph, variables, variable_count, name, i);
    return px_fail(graph, PX_ERROR_NAME, "find_variable", "no variable has this name");
}

/* ---- Tensors. A failed look-up may be passed on: its code comes back. ---- */

static inline int px_check_tensor(px_graph *graph, int tensor)
{
    if (tensor < 0) return tensor;
    if (!graph->model || tensor >= graph->model->tensor_count)
        return px_fail(graph, PX_ERROR_CALL, "tensor", "there is none at this position");
    if (graph->model->tensors[tensor].role != PX_FUSED) return PX_OK;
    return px_fail(graph, PX_ERROR_FUSED, graph->model->tensors[tensor].name,
                   "it is not stored; tap it in the emit configuration");
}

/* Gives the rank. An output's shape follows from the inputs' and the variables. */
static inline int px_graph_get_shape(px_graph *graph, int tensor, int32_t shape[4])
{
    int status = px_check_tensor(graph, tensor);
    if (!status && graph->model->tensors[tensor].role >= PX_OUTPUT) status = px_graph_measure(graph);
    if (status) return status;
    for (int i = 0; i < 4; i++) shape[i] = px_buffer_of(graph, tensor)->shape[i];
    return graph->model->tensors[tensor].rank;
}

/* An input's shape, without its channels: {height, width} for an image. */
static inline int px_graph_set_shape(px_graph *graph, int tensor, const int32_t *shape, int rank)
{
    int status = px_check_tensor(graph, tensor);
    if (status) return status;
    const px_tensor_info *const info = &graph->model->tensors[tensor];
    if (info->role >= PX_OUTPUT)
        return px_fail(graph, PX_ERROR_CALL, info->name, "its shape follows from the inputs'");
    if (rank != info->rank)
        return px_fail(graph, PX_ERROR_SHAPE, info->name, "it has another number of dimensions");
    status = px_check_shape(graph, info, shape);
    for (int i = 0; i < rank && !status; i++) px_buffer_of(graph, tensor)->shape[i] = shape[i];
    return status;
}

/* The bytes of a dense buffer for the tensor. */
static inline int64_t px_graph_tensor_bytes(px_graph *graph, int tensor)
{
    int32_t shape[4];
    const int rank = px_graph_get_shape(graph, tensor, shape);
    if (rank < 0) return rank;
    const px_tensor_info *const info = &graph->model->tensors[tensor];
    const px_buffer *const buffer = px_buffer_of(graph, tensor);
    return px_row_count(info, buffer) * px_row_bytes(info, buffer);
}

/* `stride` may be null. */
static inline int px_graph_get_buffer(px_graph *graph, int tensor, void **data, ptrdiff_t *stride)
{
    const int status = px_check_tensor(graph, tensor);
    if (status) return status;
    *data = px_buffer_of(graph, tensor)->data;
    if (stride) *stride = px_stride(&graph->model->tensors[tensor], px_buffer_of(graph, tensor));
    return PX_OK;
}

/* Binds the caller's memory, with no copy. A stride of 0 means dense rows. */
static inline int px_graph_set_buffer(px_graph *graph, int tensor, const void *data, ptrdiff_t stride)
{
    const int status = px_check_tensor(graph, tensor);
    if (status) return status;
    px_buffer *const buffer = px_buffer_of(graph, tensor);
    buffer->data = (void *)(uintptr_t)data;
    buffer->stride = stride;
    buffer->lent = NULL;
    return PX_OK;
}

/* ---- Variables and callbacks ---- */

/* Whether a variable could take this value. */
static inline int px_check_value(px_graph *graph, const px_variable_info *variable, double value)
{
    const bool is_integer = variable->dtype != PX_F32 && variable->dtype != PX_F64;
    const bool is_exact = is_integer && value > -9e15 && value < 9e15;
    const bool is_whole = !is_exact || (double)(int64_t)value == value;
    const int status = px_check_range(graph, variable, value, is_exact && is_whole && (int64_t)value % 2 == 0);
    if (status || is_whole) return status;
    graph->fault.values[0] = value;
    return px_fail(graph, PX_ERROR_VARIABLE, variable->name, "is {}, and must be a whole number");
}

static inline int px_fail_count(px_graph *graph, const px_variable_info *variable, int count)
{
    graph->fault.values[0] = variable->count;
    graph->fault.values[1] = count;
    return px_fail(graph, PX_ERROR_VARIABLE, variable->name, "needs {} values, and gets {}");
}

static inline int px_find_numbers(px_graph *graph, const char *name, int count)
{
    const int found = px_graph_find_variable(graph, name);
    if (found < 0) return found;
    const px_variable_info *const variable = &graph->model->variables[found];
    if (variable->dtype == PX_STRING)
        return px_fail(graph, PX_ERROR_CALL, variable->name, "is a text; use px_graph_set_text");
    if (variable->is_array)
        return px_fail(graph, PX_ERROR_CALL, variable->name, "is a tensor; use its buffer");
    return count == variable->count ? found : px_fail_count(graph, variable, count);
}

/* A number, or all those of a list. After a fault the variable is as it was. */
static inline int px_graph_set_variable(px_graph *graph, const char *name, const double *values, int count)
{
    const int found = px_find_numbers(graph, name, count);
    if (found < 0) return found;
    const px_variable_info *const variable = &graph->model->variables[found];
    for (int i = 0; i < count; i++) {
        if (px_check_value(graph, variable, values[i])) return PX_ERROR_VARIABLE;
        if (variable->dtype == PX_S64 && (values[i] > 9e15 || values[i] < -9e15))
            return px_fail(graph, PX_ERROR_VARIABLE, variable->name, "is too large for a double");
    }
    for (int i = 0; i < count; i++)
        px_put_number(variable->dtype, PX_FIELD(void, graph, variable->offset), i, values[i]);
    return PX_OK;
}

/* The same for whole numbers, which may be too large for a double. */
static inline int px_graph_set_integers(px_graph *graph, const char *name, const int64_t *values, int count)
{
    const int found = px_find_numbers(graph, name, count);
    if (found < 0) return found;
    const px_variable_info *const variable = &graph->model->variables[found];
    void *const place = PX_FIELD(void, graph, variable->offset);
    for (int i = 0; i < count; i++)
        if (px_check_value(graph, variable, (double)values[i])) return PX_ERROR_VARIABLE;
    for (int i = 0; i < count; i++) {
        if (variable->dtype == PX_S64) ((int64_t *)place)[i] = values[i];
        else px_put_number(variable->dtype, place, i, (double)values[i]);
    }
    return PX_OK;
}

static inline int px_graph_get_variable(px_graph *graph, const char *name, double *values, int count)
{
    const int found = px_find_numbers(graph, name, count);
    if (found < 0) return found;
    const px_variable_info *const variable = &graph->model->variables[found];
    for (int i = 0; i < count; i++)
        values[i] = px_get_number(variable->dtype, PX_FIELD(void, graph, variable->offset), i);
    return PX_OK;
}

enum { PX_MOST_CAPACITY = 1 << 24 };

/* After a fault with `full`: gives every table more room, as Python does, or says that it can't. Ask
 * for the scratch bytes again, and repeat the frame. */
static inline bool px_graph_raise_capacity(px_graph *graph)
{
    for (int i = 0; i < graph->model->variable_count; i++) {
        const px_variable_info *const variable = &graph->model->variables[i];
        if (!px_same_text(variable->name, "/capacity")) continue;
        int32_t *const capacity = PX_FIELD(int32_t, graph, variable->offset);
        if (*capacity >= PX_MOST_CAPACITY) return false;
        *capacity = *capacity < 256 ? 1024 : *capacity < PX_MOST_CAPACITY / 4 ? 4 * *capacity : PX_MOST_CAPACITY;
        return true;
    }
    return false;
}

/* A list of strings. The texts are not copied. */
static inline int px_graph_set_texts(px_graph *graph, const char *name, const char *const *texts, int count)
{
    const int found = px_graph_find_variable(graph, name);
    if (found < 0) return found;
    const px_variable_info *const variable = &graph->model->variables[found];
    if (variable->dtype != PX_STRING) return px_fail(graph, PX_ERROR_CALL, variable->name, "needs numbers");
    if (count != variable->count) return px_fail_count(graph, variable, count);
    for (int i = 0; i < count; i++)
        if (!texts[i]) return px_fail(graph, PX_ERROR_CALL, variable->name, "a text is null");
    for (int i = 0; i < count; i++) PX_FIELD(const char *, graph, variable->offset)[i] = texts[i];
    return PX_OK;
}

/* A string variable. */
static inline int px_graph_set_text(px_graph *graph, const char *name, const char *text)
{
    return px_graph_set_texts(graph, name, &text, 1);
}

/* A position in `model->callbacks`. A callback has the name of its node. */
static inline int px_graph_find_callback(px_graph *graph, const char *name)
{
    PX_FIND(graph, callbacks, callback_count, name, i);
    return px_fail(graph, PX_ERROR_NAME, "find_callback", "no host kernel has this name");
}

static inline int px_graph_set_callback(px_graph *graph, const char *name, px_callback callback)
{
    const int found = px_graph_find_callback(graph, name);
    if (found < 0) return found;
    *PX_FIELD(px_callback, graph, graph->model->callbacks[found].offset) = callback;
    return PX_OK;
}

#ifdef __cplusplus
}
#endif

#endif
