/* Runs an executable's programs over the frames of their files. */
#include "run.h"

#include <stdlib.h>
#include <string.h>

#include "display.h"
#include "options.h"

static px_request request;
static const px_pool *thread_pool;
static px_networks *networks; /* one for each of the application's loaders */

/* ---- Files ---- */

static bool reads_a_stream(void)
{
    for (int i = 0; i < request.application->inlet_count; i++)
        if (request.inputs[i].file && px_is_stream(request.inputs[i].file)) return true;
    return false;
}

/* Ctrl-C is how a live stream ends, and its frames can't be had again, so they are kept. */
static void close_after_failure(void)
{
    const px_output *const last = &request.outputs[request.output_count - 1];
    const bool keeps = px_caught_signal() && reads_a_stream() && last->frames;
    for (px_output *output = request.outputs; output <= last; output++) {
        if (keeps && output->created.file && !px_keep_file(&output->created)) perror(output->path);
        px_discard_file(&output->created);
    }
}

static void open_files(void)
{
    px_catch_signals();
    px_before_dying(close_after_failure);
    for (int i = 0; i < request.application->inlet_count; i++) {
        px_input *const input = &request.inputs[i];
        if (!(input->file = px_open_for_reading(input->path))) px_die_of_errno(input->path);
    }
    for (px_output *output = request.outputs; output < request.outputs + request.output_count; output++) {
        if (!px_create_file(&output->created, output->path)) px_die_of_errno(output->path);
        if (output->sequence) px_discard_file(&output->created); /* it gets numbered files, unless it is a pipe */
    }
}

static bool more_frames(void)
{
    for (int i = 0; i < request.application->inlet_count; i++)
        if (px_has_frame(&request.inputs[i])) return true;
    return false;
}

/* ---- Inlets ---- */

/* Leaves the frame's white in its contents, as 0 if that is u16's own. A file that states none, such
 * as a PNG with 12-bit data, has the emitted one if its values fit. */
static void settle_white(px_input *input, const px_inlet *inlet)
{
    const int emitted = (int)inlet->port.white;
    int *const white = &input->contents.white;
    if (!*white && emitted && px_largest(&input->array) <= (uint32_t)emitted) *white = emitted;
    if (*white == UINT16_MAX) *white = 0;
    if (*white != emitted && inlet->needs_white)
        px_die(PX_FAILED, input->path, "its white is %d, and %s was emitted for %d; emit it again with "
               "this file, or give the inlet \"bits\"", *white ? *white : UINT16_MAX,
               px_port_tensor(request.application, inlet->port)->name, emitted ? emitted : UINT16_MAX);
}

/* Programs write 72 or 96 dpi when they know nothing, and files round those to 0.05% or so. */
static bool is_screen_size(const double metres[2])
{
    for (int dpi = 72; dpi <= 96; dpi += 24) {
        const double across = 0.0254 / metres[0] / dpi, down = 0.0254 / metres[1] / dpi;
        if (across > 0.999 && across < 1.001 && down > 0.999 && down < 1.001) return true;
    }
    return false;
}

static void give_pixel_size(px_graph *graph, const char *variable, px_input *input)
{
    double metres[2] = {0, 0};
    if (input->frames == 1) {
        px_require_success(graph, px_graph_get_variable(graph, variable, metres, 2));
        input->has_stated_size = metres[0] > 0;
    }
    if (input->has_stated_size) return;
    const double *const read = input->contents.pixel_metres;
    const bool is_calibrated = read[0] > 0 && !is_screen_size(read);
    px_require_success(graph, px_graph_set_variable(graph, variable, is_calibrated ? read : metres, 2));
}

/* An inlet with a single frame is shared by all the frames of the others. */
static void read_inlet(const px_inlet *inlet, px_input *input)
{
    if (!px_has_frame(input)) {
        if (input->frames == 1) return;
        if (!input->frames) px_die(PX_FAILED, input->path, "it is empty");
        px_die(PX_FAILED, input->path, "it ends after %lld frames, and another inlet has more",
               (long long)input->frames);
    }
    const px_tensor_info *const tensor = px_port_tensor(request.application, inlet->port);
    px_graph *const graph = request.graphs[inlet->port.program];
    px_read_frame(input);
    if (inlet->pixel_metres) give_pixel_size(graph, inlet->pixel_metres, input);
    px_apply_bits(input, inlet->bits);
    px_convert(input, inlet->conversion, tensor, thread_pool);
    if (inlet->port.white_source) settle_white(input, inlet);
    int32_t shape[4] = {0};
    for (int d = 0; d < tensor->rank; d++)
        shape[d] = input->array.shape[d] > INT32_MAX ? 0 : (int32_t)input->array.shape[d];
    px_require_success(graph, px_graph_set_shape(graph, inlet->port.tensor, shape, tensor->rank));
    px_require_success(graph, px_graph_set_buffer(graph, inlet->port.tensor, input->array.data, 0));
}

/* ---- Programs ---- */

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void time_runs(px_graph *graph)
{
    double *const times = px_allocate(sizeof(double) * (size_t)request.timed_runs);
    int runs = 0;
    do {
        const double start = px_milliseconds();
        px_require_success(graph, px_graph_run(graph));
        times[runs] = px_milliseconds() - start;
    } while (++runs < request.timed_runs && !px_caught_signal());
    qsort(times, (size_t)runs, sizeof *times, ascending);
    fprintf(stderr, "%s: %.4f ms, the median of %d runs on %d thread%s\n", graph->model->name,
            times[runs / 2], runs, graph->workers, graph->workers > 1 ? "s" : "");
    px_free(times);
    px_graph_reset(graph);
}

static void open_networks(void)
{
    const px_application *const application = request.application;
    if (!application->loader_count) return;
    networks = px_allocate((size_t)application->loader_count * sizeof *networks);
    for (int i = 0; i < application->loader_count; i++) {
        const px_loader *const loader = &application->loaders[i];
        if (loader->open(&networks[i], request.graphs[loader->program], thread_pool ? thread_pool->workers : 1))
            px_die(PX_FAILED, application->name, "%s", networks[i].error);
    }
}

static void close_networks(void)
{
    for (int i = 0; i < request.application->loader_count; i++) request.application->loaders[i].close(&networks[i]);
    if (networks) px_free(networks);
}

static void run_frame(px_graph *graph)
{
    int status;
    do {
        px_fit_scratch(graph, thread_pool);
        status = px_graph_run(graph);
    } while (status && graph->fault.full && px_graph_raise_capacity(graph));
    for (int i = 0; status && i < request.application->loader_count; i++)
        if (networks[i].error[0]) px_die(PX_FAILED, graph->fault.where, "%s", networks[i].error);
    px_require_success(graph, status);
}

static void run_program(px_graph *graph)
{
    run_frame(graph);
    if (!request.timed_runs) return;
    time_runs(graph);
    run_frame(graph);
}

/* ---- Outlets and the display ---- */

static const px_buffer *port_buffer(px_port port)
{
    return px_buffer_of(request.graphs[port.program], port.tensor);
}

static double port_white(px_port port)
{
    return port.white_source ? request.inputs[port.white_source - 1].contents.white : port.white;
}

/* "parts.png" gives "parts-000003.png", or among several frames "parts-000012-000003.png". */
static void write_numbered_file(px_output *output, px_writer *writer, const px_buffer *array, long long number)
{
    const char *const dot = strrchr(output->path, '.');
    const char *const suffix = dot && !strpbrk(dot, "/\\") ? dot : "";
    const size_t stem = strlen(output->path) - strlen(suffix), room = stem + strlen(suffix) + 48;
    char *const path = px_allocate(room);
    size_t length = (size_t)snprintf(path, room, "%.*s", (int)stem, output->path);
    if (output->is_sequence)
        length += (size_t)snprintf(path + length, room - length, "-%06lld", (long long)output->frames);
    snprintf(path + length, room - length, "-%06lld%s", number, suffix);
    for (int i = 0; i < request.application->inlet_count; i++)
        if (px_same_file(path, request.inputs[i].path, stdin)) px_die(PX_FAILED, path, "it is an input too");
    const px_output whole = *output;
    output->path = path;
    output->is_sequence = false;
    output->frames = 0;
    if (!px_create_file(&output->created, path)) px_die_of_errno(path);
    px_write_frame(output, writer, array);
    if (!px_keep_file(&output->created)) px_die_of_errno(path);
    px_free(path);
    *output = whole;
}

/* A pipe takes the arrays one after the other, and in place of a file each gets its own. */
static void write_sequence(px_output *output, px_writer *writer, const px_buffer *sequence)
{
    px_buffer array = {0};
    const bool is_pipe = output->created.file;
    for (int64_t i = 0; i < px_sequence_count(sequence); i++) {
        px_sequence_next(output->sequence, sequence, &array);
        if (is_pipe) px_write_frame(output, writer, &array);
        else write_numbered_file(output, writer, &array, i);
    }
    if (!is_pipe) output->frames++;
}

static void write_outlet(int position)
{
    const px_port port = request.application->outlets[position].port;
    px_output *const output = &request.outputs[position];
    px_writer *const writer = request.writers[position];
    /* Finding out waits for a pipe's next frame, so only an outlet that must know does. */
    const bool numbers_frames = px_numbers_frames(writer) || !output->created.file;
    if (numbers_frames && !output->frames) output->is_sequence = more_frames();
    output->white = output->tensor->dtype == PX_U16 ? (int)port_white(port) : 0;
    if (output->sequence) write_sequence(output, writer, port_buffer(port));
    else px_write_frame(output, writer, port_buffer(port));
}

static void show_display(const px_canvas *canvas)
{
    const px_application *const application = request.application;
    memset(canvas->pixels, 0, 3 * (size_t)canvas->width * (size_t)canvas->height);
    for (int i = 0; i < application->pane_count; i++) {
        const px_pane *const pane = &application->panes[i];
        px_kernel_call colours = {.inputs = {*port_buffer(pane->port)}, .white = port_white(pane->port)};
        colours.model = colours.white > 0 ? pane->colours_with_white : pane->colours;
        px_draw_pane(canvas, pane->left, pane->top, colours, application->blend, thread_pool);
    }
    if (request.framebuffer) {
        const char *const fault =
            px_show_on_framebuffer(request.framebuffer, canvas->pixels, canvas->width, canvas->height);
        if (fault) px_die(PX_FAILED, request.framebuffer, "%s", fault);
    } else {
        const px_buffer frame = px_image(canvas->pixels, canvas->width, canvas->height, 0);
        const int last = application->outlet_count;
        px_write_frame(&request.outputs[last], request.writers[last], &frame);
    }
}

/* ---- The whole run ---- */

int px_main(const px_application *application, int argc, char **argv)
{
    argv = px_start_process(&argc, argv);
    px_read_options(&request, application, argc, argv);
    open_files();
    thread_pool = px_start_pool(request.threads);
    open_networks();
    px_canvas canvas = {application->display_width, application->display_height, NULL};
    if (request.framebuffer || request.output_count > application->outlet_count)
        canvas.pixels = px_allocate(3 * (size_t)canvas.width * (size_t)canvas.height);
    do {
        for (int i = 0; i < application->inlet_count; i++)
            read_inlet(&application->inlets[i], &request.inputs[i]);
        for (int p = 0; p < application->program_count; p++) run_program(request.graphs[p]);
        request.timed_runs = 0;
        for (int o = 0; o < application->outlet_count; o++) write_outlet(o);
        if (canvas.pixels) show_display(&canvas);
        if (px_caught_signal()) px_die(PX_FAILED, application->name, "interrupted");
    } while (more_frames());
    for (px_output *output = request.outputs; output < request.outputs + request.output_count; output++)
        if (!px_keep_file(&output->created)) px_die_of_errno(output->path);
    px_free(canvas.pixels);
    close_networks();
    px_stop_pool();
    return 0;
}
