/* An emitted executable. Its main.c describes the programs, and px_main does the rest. */
#ifndef PIXLOOM_MAIN_H
#define PIXLOOM_MAIN_H

#include "pixloom_files.h"

/* `program` is a position among the application's, and `tensor` among that model's. */
typedef struct {
    int program, tensor;
    bool converts;
    int bits;
    px_raw raw;
} px_inlet;

typedef struct {
    int program, tensor;
    const char *type; /* for a pipe, or a path with no suffix */
} px_outlet;

typedef struct {
    int program, tensor;
    int64_t left, top;
} px_pane;

typedef struct {
    const char *name;
    int program_count, inlet_count, outlet_count, pane_count;
    const px_model *const *programs;
    const px_inlet *inlets;
    const px_outlet *outlets;
    const px_pane *panes;
    int32_t display_width, display_height; /* 0 without a display */
} px_application;

int px_main(const px_application *application, int argc, char **argv);

/* ---- Private: what the command line asks for ---- */

typedef struct {
    const px_application *application;
    px_graph **graphs;
    px_source *sources;
    px_sink *sinks; /* the outlets', and then the display's if that is a file */
    int sink_count, threads, timed_runs;
    const char *screen;
    px_tensor_info display;
} px_job;

void px_read_options(px_job *job, int argc, char **argv);

/* Ends the process with this exit status, and prints the graph's fault. */
void px_die_of_fault(int status, const px_graph *graph);

#endif
