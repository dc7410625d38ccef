/* The runtime as a shared library, for the Python binding to call through ctypes. It serves any
 * number of graphs, and holds the process's thread pool. */
#ifndef _WIN32
#define _XOPEN_SOURCE 700
#include <signal.h>
#endif

#include "pixloom_graph.h"
#include "pixloom_threads.h"

/* Why pxl_run or pxl_resume returned before the frame's end. */
enum { PXL_CALLBACK = 1, PXL_INTERRUPTED, PXL_PAUSED };

/* A graph and its frame in progress. `RunStruct` in Python has the same members. */
typedef struct pxl_run_state {
    px_graph *graph;
    void *scratch;
    int64_t scratch_bytes;
    px_operand *operands; /* room for the inputs and then the outputs of any one callback */
    int64_t *parameters;  /* and for the value of each of those inputs that has rank 0 */
    struct pxl_run_state **users; /* room for each callback's `user`, whose place tells which it is */
    int workers;
    int stale;         /* a size, a variable, the scratch area or `fresh` has changed */
    int fresh;         /* the frame is a first one */
    int interruptible; /* this is the thread that handles Ctrl+C */
    int stepping;      /* pause after each phase */
    int phase;         /* the one to run next */
    int callback;      /* the position of the one that Python must run, or -1 */
    int depth;         /* how many nodes with `each` lie around it; `fault.values` has their rows */
} pxl_run_state;

static px_threads threads;

/* ---- Ctrl+C ----
 *
 * Python's own handler only notes a signal, for the interpreter to act on later. So while the main
 * thread is in a frame, this one stands in for it and stops the frame. The binding then raises the
 * signal again, and resumes if Python's handler lets it. */

static px_graph *volatile watched;
static volatile int interrupted;

static void interrupt(void)
{
    px_graph *const graph = watched;
    interrupted = 1;
    if (graph) px_graph_cancel(graph);
}

#ifdef _WIN32
static BOOL WINAPI on_console_event(DWORD event)
{
    if (event == CTRL_C_EVENT) interrupt();
    return event == CTRL_C_EVENT;
}

static void install_handler(void) { SetConsoleCtrlHandler(on_console_event, TRUE); }
static void remove_handler(void) { SetConsoleCtrlHandler(on_console_event, FALSE); }
#else
static struct sigaction previous;

static void on_signal(int number)
{
    (void)number;
    if (previous.sa_handler != SIG_IGN) interrupt();
}

static void install_handler(void)
{
    static const struct sigaction own = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK};
    sigaction(SIGINT, &own, &previous);
}

static void remove_handler(void) { sigaction(SIGINT, &previous, NULL); }
#endif

static void watch(px_graph *graph)
{
    interrupted = 0;
    watched = graph;
    install_handler();
}

/* Gives whether Ctrl+C was pressed. */
static bool unwatch(void)
{
    remove_handler();
    watched = NULL;
    return interrupted;
}

/* ---- The process ---- */

/* A forked child has none of its parent's threads and frames. The pool starts its threads when a
 * phase first needs them. */
PX_EXPORT void pxl_after_fork(void)
{
    if (watched) unwatch();
    threads.busy = threads.started = 0;
}

/* Which of a package's builds suits this CPU. */
PX_EXPORT int pxl_cpu_level(void)
{
    return px_cpu_level();
}

/* ---- A graph ---- */

/* Stands in for every host kernel. Python runs them between two calls and not inside one, because
 * an exception, even Ctrl+C, can't pass through C. So this fails the phase after copying its
 * operands out, and succeeds when the phase is run again. */
static int hand_over(void *user, const px_operand *inputs, const px_operand *outputs)
{
    pxl_run_state **const slot = user, *const run = *slot;
    if (run->graph->resuming) return run->graph->resuming = false;
    run->callback = (int)(slot - run->users);
    const px_callback_info *const info = &run->graph->model->callbacks[run->callback];
    run->depth = info->depth;
    for (int i = 0; i < info->input_count; i++) {
        run->operands[i] = inputs[i];
        if (inputs[i].rank || inputs[i].channels > 1) continue;
        unsigned char *const value = run->operands[i].buffer.data = &run->parameters[i];
        for (int at = 0; at < px_dtype_bytes(inputs[i].dtype); at++)
            value[at] = ((const unsigned char *)inputs[i].buffer.data)[at];
    }
    for (int i = 0; i < info->output_count; i++) run->operands[info->input_count + i] = outputs[i];
    return 1;
}

PX_EXPORT int64_t pxl_context_bytes(const px_model *model)
{
    return (int64_t)model->context_bytes;
}

/* `code` and `constants` are null if the model has its own. */
PX_EXPORT int pxl_create(pxl_run_state *run, const px_model *model, void *memory,
                         const px_phase_pointer *code, const void *const *constants)
{
    const int status = px_graph_create(&run->graph, model, memory, model->context_bytes);
    if (status) return status;
    px_graph *const graph = run->graph;
    if (code) graph->code = code;
    if (constants) graph->constants = constants;
    for (int i = 0; i < model->callback_count; i++) {
        run->users[i] = run;
        *PX_FIELD(px_callback, graph, model->callbacks[i].offset) = (px_callback){hand_over, run->users + i};
    }
    return PX_OK;
}

PX_EXPORT const px_fault *pxl_fault(const px_graph *graph)
{
    return &graph->fault;
}

PX_EXPORT px_buffer *pxl_buffer(px_graph *graph, int tensor)
{
    return px_buffer_of(graph, tensor);
}

PX_EXPORT px_state *pxl_state(px_graph *graph, int state)
{
    return PX_FIELD(px_state, graph, graph->model->states) + state;
}

PX_EXPORT int pxl_set_floats(px_graph *graph, const char *name, const double *values, int count)
{
    return px_graph_set_variable(graph, name, values, count);
}

PX_EXPORT int pxl_set_integers(px_graph *graph, const char *name, const int64_t *values, int count)
{
    return px_graph_set_integers(graph, name, values, count);
}

PX_EXPORT int pxl_set_texts(px_graph *graph, const char *name, const char *const *texts, int count)
{
    return px_graph_set_texts(graph, name, texts, count);
}

/* Python binds every output, so one that has no buffer yet is lent no place in the scratch area. */
PX_EXPORT int64_t pxl_scratch_bytes(px_graph *graph, int workers, int with_state)
{
    graph->external_state = !with_state;
    for (int i = 0, stored = px_stored_count(graph->model); i < stored; i++) {
        px_buffer *const buffer = px_buffer_of(graph, i);
        if (px_is_lent(&graph->model->tensors[i], buffer)) buffer->data = graph;
    }
    return (int64_t)px_graph_scratch_bytes(graph, workers);
}

/* ---- A frame ---- */

static int run_on_threads(void *workers, px_task *task, const void *argument, int bands)
{
    return px_threads_run_on(&threads, *(int *)workers, task, argument, bands);
}

/* Goes on from `run->phase`. Returns PX_OK at the frame's end, a PX_ERROR code, or a PXL_ code. */
PX_EXPORT int pxl_resume(pxl_run_state *run)
{
    px_graph *const graph = run->graph;
    const px_pool pool = {run->workers, run_on_threads, &run->workers};
    const int count = graph->model->phase_count;
    const bool pauses = run->stepping && run->phase < count;
    const int stop = pauses ? run->phase + 1 : count;
    int status = PX_OK;
    run->callback = -1;
    if (run->interruptible) watch(graph);
    while (run->phase < stop && !(status = px_graph_run_phase(graph, run->phase, &pool))) run->phase++;
    if (run->interruptible && unwatch()) {
        if (pauses) run->phase = stop - 1; /* so that each phase still has its pause */
        graph->cancelled = 0;
        return PXL_INTERRUPTED;
    }
    if (run->callback >= 0) {
        graph->resuming = true; /* Python resumes only if the kernel succeeds */
        return PXL_CALLBACK;
    }
    return !status && pauses ? PXL_PAUSED : px_graph_end(graph, status);
}

/* Unlike a caller in C, the binding knows when the sizes may have changed, and it makes only sound
 * buffers. So most of its frames skip the work of px_graph_begin. */
PX_EXPORT int pxl_run(pxl_run_state *run)
{
    px_graph *const graph = run->graph;
    graph->fresh = run->fresh;
    graph->resuming = false;
    graph->cancelled = run->phase = 0;
    if (run->stale) {
        const int status = px_take_scratch(graph, run->scratch, (size_t)run->scratch_bytes, run->workers);
        if (status) return status;
        run->stale = false;
    }
    return pxl_resume(run);
}

PX_EXPORT void pxl_cancel(px_graph *graph)
{
    px_graph_cancel(graph);
}
