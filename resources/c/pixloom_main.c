/* Runs an emitted executable's programs over the frames of their files. */
#include "pixloom_main.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "pixloom_display.h"
#if PX_THREADS
#include "pixloom_threads.h"
#endif

static px_job job;
static volatile sig_atomic_t interrupted;

/* ---- Ending ---- */

static bool reads_a_stream(void)
{
    for (int i = 0; i < job.application->inlet_count; i++)
        if (job.sources[i].file && lseek(fileno(job.sources[i].file), 0, SEEK_CUR) < 0) return true;
    return false;
}

static void finish_sinks(void)
{
    for (px_sink *sink = job.sinks; sink < job.sinks + job.sink_count; sink++) {
        char *const partial = sink->partial;
        if (!partial) continue;
        if (fclose(sink->file) || rename(partial, sink->target))
            px_die(PX_FAILED, sink->path, "%s", strerror(errno));
        sink->partial = NULL;
        free(partial);
    }
}

void px_die(int status, const char *subject, const char *format, ...)
{
    const int signal_number = interrupted;
    interrupted = 0;
    if (!signal_number) {
        va_list values;
        va_start(values, format);
        fprintf(stderr, "%s: ", subject);
        vfprintf(stderr, format, values);
        fputs("\n", stderr);
        va_end(values);
    } else if (reads_a_stream() && job.sinks[job.sink_count - 1].frames) {
        finish_sinks(); /* Ctrl-C is how a live stream ends, and its frames can't be had again */
    }
    for (int i = 0; i < job.sink_count; i++)
        if (job.sinks[i].partial) remove(job.sinks[i].partial);
    exit(signal_number ? 128 + signal_number : status);
}

static void interrupt(int signal_number)
{
    interrupted = signal_number;
}

void px_die_of_fault(int status, const px_graph *graph)
{
    char text[1024];
    size_t length = 0;
    int used = 0;
    for (const char *at = graph->fault.message; *at && length + 32 < sizeof text; at++)
        if (at[0] == '{' && at[1] == '}' && used < PX_FAULT_VALUES) {
            length += (size_t)snprintf(text + length, 32, "%.10g", graph->fault.values[used++]);
            at++;
        } else {
            text[length++] = *at;
        }
    px_die(status, graph->fault.where, "%.*s", (int)length, text);
}

static void insist(const px_graph *graph, int status)
{
    if (status < 0) px_die_of_fault(PX_FAILED, graph);
}

void *px_allocate(size_t bytes)
{
    const size_t huge_page = 2 << 20, alignment = bytes < huge_page ? 64 : huge_page;
    const size_t whole = (bytes / alignment + 1) * alignment;
    void *const memory = aligned_alloc(alignment, whole);
    if (!memory) px_die(PX_FAILED, job.application->name, "there isn't enough memory for %zu bytes", bytes);
#ifdef MADV_HUGEPAGE
    if (alignment == huge_page) madvise(memory, whole, MADV_HUGEPAGE); /* fewer misses of the TLB */
#endif
    return memory;
}

static void *zeroed(size_t bytes)
{
    return memset(px_allocate(bytes), 0, bytes);
}

/* ---- A frame ---- */

static bool more_frames(void)
{
    bool any = false;
    for (int i = 0; i < job.application->inlet_count && !any; i++) any = px_has_frame(&job.sources[i]);
    return any;
}

/* An inlet with a single frame is shared by all the frames of the others. */
static void read_inlets(void)
{
    for (int i = 0; i < job.application->inlet_count; i++) {
        const px_inlet *const inlet = &job.application->inlets[i];
        px_graph *const graph = job.graphs[inlet->program];
        const px_tensor_info *const tensor = &graph->model->tensors[inlet->tensor];
        px_source *const source = &job.sources[i];
        if (!px_has_frame(source)) {
            if (source->frames == 1) continue;
            if (!source->frames) px_die(PX_FAILED, source->path, "it is empty");
            px_die(PX_FAILED, source->path, "it ends after %lld frames, and another inlet has more",
                   (long long)source->frames);
        }
        px_read_frame(source);
        px_convert(source, tensor);
        int32_t shape[4] = {0};
        for (int d = 0; d < tensor->rank; d++)
            shape[d] = source->array.shape[d] > INT32_MAX ? 0 : (int32_t)source->array.shape[d];
        insist(graph, px_graph_set_shape(graph, inlet->tensor, shape, tensor->rank));
        insist(graph, px_graph_set_buffer(graph, inlet->tensor, source->array.data, 0));
    }
}

static void prepare(px_graph *graph, const px_pool *pool)
{
    const size_t bytes = px_graph_scratch_bytes(graph, pool ? pool->workers : 1);
    insist(graph, bytes ? PX_OK : PX_ERROR_CHECK);
    if (bytes <= graph->scratch_bytes) return;
    void *const old = graph->scratch, *const scratch = px_allocate(bytes);
    px_graph_move_state(graph, scratch);
    insist(graph, px_graph_prerun(graph, scratch, bytes, pool));
    free(old);
}

static double milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_runs(px_graph *graph)
{
    double *const times = px_allocate(sizeof(double) * (size_t)job.timed_runs);
    int runs = 0;
    do {
        const double start = milliseconds();
        insist(graph, px_graph_run(graph));
        times[runs] = milliseconds() - start;
    } while (++runs < job.timed_runs && !interrupted);
    qsort(times, (size_t)runs, sizeof *times, ascending);
    fprintf(stderr, "%s: %.4f ms, the median of %d runs on %d thread%s\n", graph->model->name,
            times[runs / 2], runs, graph->workers, graph->workers > 1 ? "s" : "");
    free(times);
    px_graph_reset(graph);
}

static void write_outlets(void)
{
    for (int o = 0; o < job.application->outlet_count; o++) {
        const px_outlet *const outlet = &job.application->outlets[o];
        const px_graph *const graph = job.graphs[outlet->program];
        px_sink *const sink = &job.sinks[o];
        if (sink->format == PX_CSV && !sink->frames) sink->numbered = more_frames();
        px_write_frame(sink, &graph->model->tensors[outlet->tensor], px_buffer_of(graph, outlet->tensor));
    }
}

static void show_display(uint8_t *pixels)
{
    const px_application *const application = job.application;
    const int32_t width = application->display_width, height = application->display_height;
    memset(pixels, 0, 3 * (size_t)width * (size_t)height);
    for (int i = 0; i < application->pane_count; i++) {
        const px_pane *const pane = &application->panes[i];
        const px_graph *const graph = job.graphs[pane->program];
        px_draw_pane(pixels, width, height, pane->left, pane->top, &graph->model->tensors[pane->tensor],
                     px_buffer_of(graph, pane->tensor));
    }
    const px_buffer frame = px_image(pixels, width, height, 0);
    if (job.screen) px_show(job.screen, pixels, width, height);
    else px_write_frame(&job.sinks[application->outlet_count], &job.display, &frame);
}

/* ---- The whole run ---- */

static void create(const px_application *application)
{
    job.application = application;
    job.display = (px_tensor_info){.name = "the display", .dtype = PX_U8, .rank = 2, .channels = 3};
    job.graphs = zeroed(sizeof(px_graph *) * (size_t)application->program_count);
    job.sources = zeroed(sizeof(px_source) * (size_t)application->inlet_count);
    job.sinks = zeroed(sizeof(px_sink) * (size_t)(application->outlet_count + 1));
    for (int p = 0; p < application->program_count; p++) {
        const px_model *const model = application->programs[p];
        if (px_graph_create(&job.graphs[p], model, px_allocate(model->context_bytes), model->context_bytes))
            px_die(PX_FAILED, model->name, "it was emitted by another version of Pixloom");
    }
    for (int i = 0; i < application->inlet_count; i++) {
        const px_inlet *const inlet = &application->inlets[i];
        job.sources[i] = (px_source){.raw = inlet->raw, .converts = inlet->converts, .bits = inlet->bits};
    }
}

static void open_files(void)
{
    const struct sigaction action = {.sa_handler = interrupt}; /* it also ends a read that waits */
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
    for (px_source *source = job.sources; source < job.sources + job.application->inlet_count; source++) {
        source->file = strcmp(source->path, "-") ? fopen(source->path, "rb") : stdin;
        if (!source->file) px_die(PX_FAILED, source->path, "%s", strerror(errno));
    }
    for (int i = 0; i < job.sink_count; i++) px_open_sink(&job.sinks[i]);
}

int px_main(const px_application *application, int argc, char **argv)
{
    create(application);
    px_read_options(&job, argc, argv);
    open_files();
    const px_pool *pool = NULL;
#if PX_THREADS
    static px_threads threads;
    px_threads_start(&threads, job.threads ? job.threads : (int)sysconf(_SC_NPROCESSORS_ONLN));
    pool = &threads.pool;
#endif
    const bool displays = job.screen || job.sink_count > application->outlet_count;
    uint8_t *const display =
        px_allocate(displays * 3 * (size_t)application->display_width * (size_t)application->display_height);
    do {
        read_inlets();
        for (int p = 0; p < application->program_count; p++) {
            prepare(job.graphs[p], pool);
            if (job.timed_runs) time_runs(job.graphs[p]);
            insist(job.graphs[p], px_graph_run(job.graphs[p]));
        }
        job.timed_runs = 0;
        write_outlets();
        if (displays) show_display(display);
        if (interrupted) px_die(PX_FAILED, application->name, "interrupted");
    } while (more_frames());
    finish_sinks();
    free(display);
#if PX_THREADS
    px_threads_stop(&threads);
#endif
    return 0;
}
