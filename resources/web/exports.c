/* What the page calls. Its build defines px_programs. A tensor or a variable is a position. */
#include <stdlib.h>

#include "pixloom_graph.h"

#define EXPORT(name) __attribute__((export_name(#name))) px_page_##name

extern const px_model *const px_programs[];

px_graph *EXPORT(create)(int program)
{
    const px_model *const model = px_programs[program];
    px_graph *graph = NULL;
    px_graph_create(&graph, model, malloc(model->context_bytes), model->context_bytes);
    return graph;
}

/* Gives an image input a size, and the memory for the page to fill; or null if there isn't enough. */
void *EXPORT(input)(px_graph *graph, int tensor, int32_t width, int32_t height)
{
    px_buffer *const buffer = px_buffer_of(graph, tensor);
    free(buffer->data);
    *buffer = px_image(NULL, width, height, 0);
    return buffer->data = calloc((size_t)height, (size_t)px_row_bytes(&graph->model->tensors[tensor], buffer));
}

/* The next run checks it. */
void EXPORT(set)(px_graph *graph, int variable, int position, double value)
{
    const px_variable_info *const info = &graph->model->variables[variable];
    px_put_number(info->dtype, PX_FIELD(void, graph, info->offset), position, value);
}

static int fit_scratch(px_graph *graph)
{
    const size_t bytes = px_graph_scratch_bytes(graph, 1);
    if (!bytes) return PX_ERROR_CHECK;
    if (bytes <= graph->scratch_bytes) return PX_OK;
    void *const old = graph->scratch, *const scratch = malloc(bytes);
    if (!scratch) return px_fail(graph, PX_ERROR_SCRATCH, "memory", "there isn't enough");
    px_graph_move_state(graph, scratch);
    free(old);
    return px_graph_prerun(graph, scratch, bytes, NULL);
}

int EXPORT(run)(px_graph *graph)
{
    int status;
    do {
        status = fit_scratch(graph);
        if (!status) status = px_graph_run(graph);
    } while (status && graph->fault.full && px_graph_raise_capacity(graph));
    return status;
}

void *EXPORT(data)(px_graph *graph, int tensor) { return px_buffer_of(graph, tensor)->data; }
const int32_t *EXPORT(shape)(px_graph *graph, int tensor) { return px_buffer_of(graph, tensor)->shape; }
const char *EXPORT(fault_where)(px_graph *graph) { return graph->fault.where; }
const char *EXPORT(fault_message)(px_graph *graph) { return graph->fault.message; }
double EXPORT(fault_value)(px_graph *graph, int i) { return i < graph->fault.value_count ? graph->fault.values[i] : 0; }
