/* The description of an executable, which its generated main.c fills in. */
#ifndef PIXLOOM_EXECUTABLE_APPLICATION_H
#define PIXLOOM_EXECUTABLE_APPLICATION_H

#include "conversion.h"

/* An inlet's or an outlet's tensor. `program` is a position among the application's programs, and
 * `tensor` among that one's tensors. */
typedef struct {
    int program, tensor;
    double white;     /* as emitted, or 0 for the element type's own */
    int white_source; /* if white is that of an inlet's file, the inlet's position plus 1 */
    bool has_alpha;   /* in its last channel */
} px_port;

typedef struct {
    px_port port;
    const px_conversion *conversion; /* null with no "as" */
    int bits;
    bool needs_white; /* the program's results depend on white, so a file must have the emitted one */
    const char *pixel_metres; /* the variable for its pixel size, if the program measures by that */
    px_raw raw;
} px_inlet;

typedef struct {
    px_port port;
    const char *type; /* for a pipe, or a path with no suffix */
} px_outlet;

typedef struct {
    px_port port;
    int64_t left, top;
    const px_model *colours, *colours_with_white;
} px_pane;

/* A program that has networks for ONNX Runtime. */
typedef struct {
    int program;
    int (*open)(px_networks *networks, px_graph *graph, int threads);
    void (*close)(px_networks *networks);
} px_loader;

typedef struct {
    const char *name;
    int program_count, inlet_count, outlet_count, pane_count, loader_count;
    const px_model *const *programs;
    const px_inlet *inlets;
    const px_outlet *outlets;
    const px_pane *panes;
    const px_loader *loaders;
    int32_t display_width, display_height; /* 0 without a display */
    const px_model *blend;                 /* null if no pane has alpha */
} px_application;

static inline const px_tensor_info *px_port_tensor(const px_application *application, px_port port)
{
    return &application->programs[port.program]->tensors[port.tensor];
}

#endif
