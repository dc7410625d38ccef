/* Reads an emitted executable's command line. */
#include "pixloom_main.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static const px_tensor_info *tensor_of(const px_application *application, int program, int tensor)
{
    return &application->programs[program]->tensors[tensor];
}

static void print_usage(const px_application *application, FILE *file)
{
    fprintf(file, "usage: %s [OPTION]...", application->name);
    const px_inlet *const in = application->inlets;
    const px_outlet *const out = application->outlets;
    for (int i = 0; i < application->inlet_count; i++)
        fprintf(file, " <%s>", tensor_of(application, in[i].program, in[i].tensor)->name);
    for (int i = 0; i < application->outlet_count; i++)
        fprintf(file, " <%s>", tensor_of(application, out[i].program, out[i].tensor)->name);
    fputs("\n", file);
}

static void print_help(const px_job *job)
{
    const px_application *const application = job->application;
    print_usage(application, stdout);
    printf("\nA file for each inlet and then for each outlet: Netpbm, .npy, raw frames, CSV for a table%s.\n"
           "Concatenated frames are a sequence. - is a pipe, and raw:- or npy:- chooses an outlet's format.\n\n"
           "  --set NAME=VALUE                   a variable or a tunable parameter; a list takes commas\n"
           "  --raw [INLET=]FORMAT:WIDTHxHEIGHT  an inlet has no headers, as in nv12:1280x720\n"
           "  --threads N                        by default, one for each core\n"
           "  --time N                           run the first frame N times, and print the median time\n%s",
           PX_PNG ? ", PNG" : "", application->display_width
           ? "  --display PATH                     a file for the display frame, or a framebuffer such as /dev/fb0\n" : "");
    for (int p = 0, listed = 0; p < application->program_count; p++) {
        const px_model *const model = application->programs[p];
        for (int v = 0; v < model->variable_count; v++) {
            const px_variable_info *const variable = &model->variables[v];
            const void *const values = PX_FIELD(void, job->graphs[p], variable->offset);
            const bool several = application->program_count > 1;
            printf("%s  %s%s%s=", listed++ ? "" : "\nVariables:\n", several ? model->name : "",
                   several ? "." : "", variable->name);
            for (int i = 0; i < variable->count && !variable->is_array; i++)
                if (variable->dtype == PX_STRING) printf("%s", ((const char *const *)values)[i]);
                else printf("%s%.7g", i ? "," : "", px_get_number(variable->dtype, values, i));
            if (variable->is_array) printf("(%d numbers)", variable->count);
            putchar('\n');
        }
    }
}

/* ---- --set ---- */

static void assign(px_graph *graph, const px_variable_info *variable, const char *text)
{
    if (variable->dtype == PX_STRING) {
        if (px_graph_set_text(graph, variable->name, text)) px_die_of_fault(PX_WRONG_CALL, graph);
        return;
    }
    double *const values = px_allocate(sizeof(double) * (strlen(text) + 1));
    int count = 0;
    for (const char *at = text; *(at += strspn(at, ",[] ")); count++) {
        const size_t length = strcspn(at, ",[] ");
        char *end;
        values[count] = strtod(at, &end);
        if (variable->dtype == PX_BOOL && length == 4 && !strncasecmp(at, "true", 4)) values[count] = 1;
        else if (variable->dtype == PX_BOOL && length == 5 && !strncasecmp(at, "false", 5))
            values[count] = 0;
        else if (end != at + length) px_die(PX_WRONG_CALL, variable->name, "needs a number, and is '%s'", text);
        at += length;
    }
    if (!variable->is_array) {
        if (px_graph_set_variable(graph, variable->name, values, count)) px_die_of_fault(PX_WRONG_CALL, graph);
    } else {
        if (count != variable->count)
            px_die(PX_WRONG_CALL, variable->name, "needs %d values, and gets %d", variable->count, count);
        void *const array = px_allocate((size_t)(count * px_dtype_bytes(variable->dtype)));
        PX_FIELD(px_buffer, graph, variable->offset)->data = array;
        for (int i = 0; i < count; i++) {
            if (px_check_value(graph, variable, values[i])) px_die_of_fault(PX_WRONG_CALL, graph);
            px_put_number(variable->dtype, array, i, values[i]);
        }
    }
    free(values);
}

/* By its path, or by the end of its path if that is enough. */
static const px_variable_info *variable_named(const px_model *model, const char *name)
{
    const px_variable_info *found = NULL, *other = NULL;
    for (int v = 0; v < model->variable_count; v++) {
        const char *const path = model->variables[v].name;
        const ptrdiff_t before = (ptrdiff_t)strlen(path) - (ptrdiff_t)strlen(name);
        if (!strcmp(path, name)) return &model->variables[v];
        if (before > 0 && path[before - 1] == '.' && !strcmp(path + before, name))
            *(found ? &other : &found) = &model->variables[v];
    }
    if (other) px_die(PX_WRONG_CALL, name, "it is ambiguous; write %s or %s", found->name, other->name);
    return found;
}

static void set(const px_job *job, char *setting)
{
    char *const equals = strchr(setting, '=');
    if (!equals) px_die(PX_WRONG_CALL, "--set", "'%s' isn't NAME=VALUE", setting);
    *equals = 0;
    bool known = false;
    for (int p = 0; p < job->application->program_count; p++) {
        const px_model *const model = job->application->programs[p];
        const size_t length = strlen(model->name);
        const px_variable_info *variable = variable_named(model, setting);
        if (!variable && !strncmp(setting, model->name, length) && setting[length] == '.')
            variable = variable_named(model, setting + length + 1);
        if (variable) assign(job->graphs[p], variable, equals + 1);
        known |= variable != NULL;
    }
    if (!known)
        px_die(PX_WRONG_CALL, setting, "no variable has this name; --help lists them, and a structural "
               "parameter is set when the C is emitted");
}

/* ---- The rest ---- */

static void set_raw(const px_job *job, char *layout)
{
    const px_application *const application = job->application;
    char *const equals = strchr(layout, '='), *const format = equals ? equals + 1 : layout;
    char *const colon = strchr(format, ':'), extra;
    int width, height, found = 0;
    if (!colon || sscanf(colon + 1, "%8dx%8d%c", &width, &height, &extra) != 2)
        px_die(PX_WRONG_CALL, "--raw", "'%s' isn't [INLET=]FORMAT:WIDTHxHEIGHT", layout);
    *colon = 0;
    if (equals) *equals = 0;
    if (!px_is_raw_format(format))
        px_die(PX_WRONG_CALL, "--raw",
            "the formats are gray8, rgb8, rgba8, the same with 16, nv12, yuyv, raw10 and raw12");
    for (int i = 0; i < application->inlet_count; i++) {
        const px_inlet *const inlet = &application->inlets[i];
        if (equals && strcmp(layout, tensor_of(application, inlet->program, inlet->tensor)->name)) continue;
        job->sources[i].raw = (px_raw){format, width, height, 0, 0};
        found++;
    }
    if (!found) px_die(PX_WRONG_CALL, layout, "no inlet has this name");
}

static int count_of(const char *option, const char *text, int most)
{
    char *end;
    const long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most)
        px_die(PX_WRONG_CALL, option, "needs a number from 1 to %d", most);
    return (int)count;
}

static bool same_file(const char *path, const char *other, int other_descriptor)
{
    struct stat a, b;
    if (!strcmp(path, "-")) return false;
    if (stat(path, &a)) return !strcmp(path, other);
    return S_ISREG(a.st_mode) && !(strcmp(other, "-") ? stat(other, &b) : fstat(other_descriptor, &b))
        && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void refuse_overwriting(const px_job *job)
{
    for (int o = 0; o < job->sink_count; o++) {
        const char *const path = job->sinks[o].path;
        for (int i = 0; i < job->application->inlet_count; i++)
            if (same_file(path, job->sources[i].path, fileno(stdin)))
                px_die(PX_WRONG_CALL, path, "it is an input, and an input is never overwritten");
        for (int other = 0; other < o; other++)
            if (same_file(path, job->sinks[other].path, fileno(stdout)))
                px_die(PX_WRONG_CALL, path, "two outlets can't share a file");
    }
}

static void take_file(px_job *job, int position, const char *path)
{
    const px_application *const application = job->application;
    const int o = position - application->inlet_count;
    if (o < 0) {
        const char *const dot = strrchr(path, '.');
        job->sources[position].path = path;
        if (dot && !strcasecmp(dot, ".npy")) job->sources[position].raw.format = NULL;
    } else {
        const px_outlet *const outlet = &application->outlets[o];
        px_choose_format(&job->sinks[o], path, outlet->type,
            tensor_of(application, outlet->program, outlet->tensor));
    }
}

void px_read_options(px_job *job, int argc, char **argv)
{
    const px_application *const application = job->application;
    const char *display = NULL;
    int files = 0; /* they are gathered at the start of argv */
    bool only_files = false;
    for (int i = 1; i < argc; i++) {
        char *const option = argv[i];
        if (only_files || option[0] != '-' || !option[1]) {
            argv[files++] = option;
            continue;
        }
        if ((only_files = !strcmp(option, "--"))) continue;
        if (!strcmp(option, "--help") || !strcmp(option, "-h")) {
            print_help(job);
            exit(0);
        }
        char *value = strchr(option, '=');
        if (value) *value++ = 0;
        else if (!(value = argv[++i]))
            px_die(PX_WRONG_CALL, option, "it is unknown or needs a value; see --help");
        if (!strcmp(option, "--set")) set(job, value);
        else if (!strcmp(option, "--raw")) set_raw(job, value);
        else if (!strcmp(option, "--threads")) job->threads = count_of(option, value, PX_MAX_WORKERS);
        else if (!strcmp(option, "--time")) job->timed_runs = count_of(option, value, 1000000);
        else if (!strcmp(option, "--display")) display = value;
        else px_die(PX_WRONG_CALL, option, "there is no such option; see --help");
    }
    job->sink_count = application->outlet_count;
    if (files != application->inlet_count + application->outlet_count) {
        print_usage(application, stderr);
        px_die(PX_WRONG_CALL, application->name, "it takes %d files, and gets %d; see --help",
               application->inlet_count + application->outlet_count, files);
    }
    for (int i = 0; i < files; i++) take_file(job, i, argv[i]);
    if (display && !application->display_width)
        px_die(PX_WRONG_CALL, "--display", "only an application with a display layout has a frame to show");
    if (display && px_show(display, NULL, 0, 0)) job->screen = display;
    else if (display) px_choose_format(&job->sinks[job->sink_count++], display, NULL, &job->display);
    refuse_overwriting(job);
}
