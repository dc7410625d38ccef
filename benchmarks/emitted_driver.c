/* Lets emitted.py drive an emitted library, with that library's own frame and threads. */
#include <stdlib.h>

#include "pipeline.h"
#include "pixloom_threads.h"

static pipeline_context context;
static px_threads threads;
static void *scratch;
static size_t bytes;

int start(int workers)
{
    px_threads_start(&threads, workers);
    return pipeline_init(&context);
}

int set_size(const char *name, int32_t height, int32_t width)
{
    const int tensor = px_graph_find_tensor(&context.graph, name);
    return px_graph_set_shape(&context.graph, tensor, (int32_t[]){height, width}, 2);
}

int set_pixels(const char *name, void *pixels)
{
    return px_graph_set_buffer(&context.graph, px_graph_find_tensor(&context.graph, name), pixels, 0);
}

int run(void)
{
    if (!scratch) scratch = malloc(bytes = pipeline_scratch_bytes(&context, threads.pool.workers));
    return pipeline_run(&context, scratch, bytes, &threads.pool);
}

const char *fault(void) { return context.graph.fault.message; }

int stop(void)
{
    px_threads_stop(&threads);
    free(scratch);
    scratch = NULL;
    return PX_OK;
}
