/* Runs networks through ONNX Runtime's C API, as the callbacks of a library's `infer` nodes.
 *
 * Only a generated NAME_onnxruntime.c includes this, and before any other header. */
#ifndef PIXLOOM_ONNXRUNTIME_H
#define PIXLOOM_ONNXRUNTIME_H

#if !defined(_WIN32) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L /* for setenv */
#endif

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if !__has_include(<onnxruntime_c_api.h>)
#error "ONNX Runtime's header is missing; set ONNXRUNTIME_ROOT to the folder with its include/ and lib/"
#endif
#include <onnxruntime_c_api.h>

#include "pixloom_graph.h"

/* That of ONNX Runtime 1.16. Every later library has it too, whichever header this is built with. */
#define PX_ORT_API_VERSION 16

/* Puts a file's bytes into the object as the array `symbol`. The file is found on the include path. */
#define PX_QUOTED(text) #text
#define PX_LABEL(prefix, symbol) PX_QUOTED(prefix) #symbol
#if defined(__APPLE__)
#define PX_CONSTANTS ".const\n"
#elif defined(_WIN32)
#define PX_CONSTANTS ".section .rdata,\"dr\"\n"
#else
#define PX_CONSTANTS ".section .rodata\n"
#endif
#define PX_EMBED(symbol, file)                                                                     \
    __asm__(PX_CONSTANTS ".balign 16\n.globl " PX_LABEL(__USER_LABEL_PREFIX__, symbol) "\n"        \
            PX_LABEL(__USER_LABEL_PREFIX__, symbol) ":\n.incbin \"" file "\"\n.text\n");           \
    extern const unsigned char symbol[]

/* A port of a network's file. Its shape is the operand's, between so many sizes of 1. */
typedef struct {
    const char *name;
    ONNXTensorElementDataType type;
    size_t element_bytes;
    int ones_before, ones_after;
} px_network_port;

typedef struct {
    const char *callback, *file;
    const unsigned char *content;
    size_t bytes;
    size_t input_count, output_count;
    const px_network_port *ports; /* the inputs and then the outputs, as the callback has them */
} px_network_file;

typedef struct {
    px_networks *owner;
    const px_network_file *file;
    OrtSession *session;
    const char **names; /* one for each port */
    OrtValue **values;  /* likewise, during a run */
} px_session;

struct px_sessions {
    const OrtApi *api;
    OrtEnv *environment;
    OrtAllocator *allocator;
    px_graph *graph;
    int count;
    px_session each[];
};

static bool px_networks_fail(px_networks *networks, const char *subject, const char *cause)
{
    snprintf(networks->error, sizeof networks->error, "%s: %s", subject, cause);
    return false;
}

static bool px_ort_succeeded(px_networks *networks, const char *subject, OrtStatus *status)
{
    if (!status) return true;
    px_networks_fail(networks, subject, networks->sessions->api->GetErrorMessage(status));
    networks->sessions->api->ReleaseStatus(status);
    return false;
}

/* These need `networks` and `api`. `subject` starts the message of a failure. */
#define PX_ORT(subject, call) px_ort_succeeded(networks, subject, api->call)

/* ---- Half floats, which cross the ports as f32 ---- */

static uint16_t px_half_of(float value)
{
    const float size = fabsf(value);
    long bits = isnan(size) ? 0x7E00 : 0x7C00;
    if (size < 65520) {
        int exponent = -13; /* a subnormal number has the steps of the smallest normal ones */
        if (size >= 0x1p-14f) frexpf(size, &exponent);
        bits = (exponent + 13) * 1024L + lrintf(ldexpf(size, 11 - exponent));
    }
    return (uint16_t)(signbit(value) ? bits | 0x8000 : bits);
}

static float px_float_of(uint16_t half)
{
    const int exponent = half >> 10 & 31, fraction = half & 1023;
    float size = fraction ? NAN : INFINITY;
    if (exponent < 31) size = ldexpf((float)(fraction + 1024 * !!exponent), exponent + !exponent - 25);
    return half >> 15 ? -size : size;
}

/* ---- A run ---- */

static size_t px_row_elements(const px_operand *operand)
{
    return (size_t)(operand->rank ? operand->buffer.shape[operand->rank - 1] : 1) * (size_t)operand->channels;
}

static size_t px_row_total(const px_operand *operand)
{
    size_t rows = 1;
    for (int d = 0; d < operand->rank - 1; d++) rows *= (size_t)operand->buffer.shape[d];
    return rows;
}

/* Between an operand, whose rows may lie apart, and a tensor of ONNX Runtime's, which is dense. */
static void px_copy_rows(const px_operand *operand, const px_network_port *port, char *dense, bool is_input)
{
    const bool is_half = port->type == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16;
    const size_t count = px_row_elements(operand), bytes = count * port->element_bytes;
    const ptrdiff_t stride = operand->buffer.stride ? operand->buffer.stride : (ptrdiff_t)(bytes << is_half);
    for (size_t y = 0, rows = px_row_total(operand); y < rows; y++) {
        void *const ours = (char *)operand->buffer.data + (ptrdiff_t)y * stride, *const theirs = dense + y * bytes;
        if (!is_half) memcpy(is_input ? theirs : ours, is_input ? ours : theirs, bytes);
        else if (is_input)
            for (size_t x = 0; x < count; x++) ((uint16_t *)theirs)[x] = px_half_of(((float *)ours)[x]);
        else
            for (size_t x = 0; x < count; x++) ((float *)ours)[x] = px_float_of(((uint16_t *)theirs)[x]);
    }
}

static bool px_give_input(px_networks *networks, const px_network_port *port, const px_operand *operand,
                          OrtValue **value)
{
    const OrtApi *const api = networks->sessions->api;
    const size_t most = (size_t)(port->ones_before + operand->rank + 1 + port->ones_after);
    int64_t shape[most];
    size_t rank = 0;
    for (int d = 0; d < port->ones_before; d++) shape[rank++] = 1;
    for (int d = 0; d < operand->rank; d++) shape[rank++] = operand->buffer.shape[d];
    if (operand->channels > 1) shape[rank++] = operand->channels;
    for (int d = 0; d < port->ones_after; d++) shape[rank++] = 1;
    void *data;
    if (!PX_ORT(port->name, CreateTensorAsOrtValue(networks->sessions->allocator, shape, rank, port->type, value))
        || !PX_ORT(port->name, GetTensorMutableData(*value, &data)))
        return false;
    px_copy_rows(operand, port, data, true);
    return true;
}

static bool px_take_output(px_networks *networks, const px_network_port *port, const px_operand *operand,
                           OrtValue *value)
{
    const OrtApi *const api = networks->sessions->api;
    OrtTensorTypeAndShapeInfo *info;
    size_t count;
    void *data;
    if (!PX_ORT(port->name, GetTensorTypeAndShape(value, &info))) return false;
    const bool is_counted = PX_ORT(port->name, GetTensorShapeElementCount(info, &count));
    api->ReleaseTensorTypeAndShapeInfo(info);
    if (!is_counted || !PX_ORT(port->name, GetTensorMutableData(value, &data))) return false;
    if (count != px_row_total(operand) * px_row_elements(operand))
        return px_networks_fail(networks, port->name, "its size isn't the one that was worked out for it");
    px_copy_rows(operand, port, data, false);
    return true;
}

static int px_run_network(void *user, const px_operand *inputs, const px_operand *outputs)
{
    const px_session *const own = user;
    px_networks *const networks = own->owner;
    const OrtApi *const api = networks->sessions->api;
    const px_network_port *const ports = own->file->ports;
    const size_t takes = own->file->input_count, gives = own->file->output_count;
    bool succeeded = true;
    networks->error[0] = 0;
    for (size_t i = 0; succeeded && i < takes; i++)
        succeeded = px_give_input(networks, &ports[i], &inputs[i], &own->values[i]);
    succeeded = succeeded
        && PX_ORT(own->file->file, Run(own->session, NULL, own->names, (const OrtValue *const *)own->values, takes,
                                       own->names + takes, gives, own->values + takes));
    for (size_t i = 0; succeeded && i < gives; i++)
        succeeded = px_take_output(networks, &ports[takes + i], &outputs[i], own->values[takes + i]);
    for (size_t i = 0; i < takes + gives; i++) {
        api->ReleaseValue(own->values[i]);
        own->values[i] = NULL;
    }
    return !succeeded;
}

/* ---- Opening and closing ---- */

static bool px_open_session(px_session *own, int threads)
{
    px_networks *const networks = own->owner;
    const struct px_sessions *const all = networks->sessions;
    const OrtApi *const api = all->api;
    const px_network_file *const file = own->file;
    const size_t ports = file->input_count + file->output_count;
    own->names = calloc(ports, sizeof *own->names);
    own->values = calloc(ports, sizeof *own->values);
    if (!own->names || !own->values) return px_networks_fail(networks, file->file, "out of memory");
    for (size_t i = 0; i < ports; i++) own->names[i] = file->ports[i].name;
    OrtSessionOptions *options = NULL;
    /* Spinning threads would take the cores from the phases before and after. */
    const bool is_open = PX_ORT(file->file, CreateSessionOptions(&options))
        && PX_ORT(file->file, SetIntraOpNumThreads(options, threads))
        && PX_ORT(file->file, AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0"))
        && PX_ORT(file->file, CreateSessionFromArray(all->environment, file->content, file->bytes, options, &own->session));
    api->ReleaseSessionOptions(options);
    if (!is_open) return false;
    return !px_graph_set_callback(all->graph, file->callback, (px_callback){px_run_network, own})
        || px_networks_fail(networks, file->callback, "the graph has no such network");
}

static bool px_open_environment(px_networks *networks)
{
    struct px_sessions *const all = networks->sessions;
    /* Its official builds send usage data to Microsoft, unless this is set before they start. */
#ifdef _WIN32
    _putenv("ORT_DISABLE_TELEMETRY=1");
#else
    setenv("ORT_DISABLE_TELEMETRY", "1", 1);
#endif
    const OrtApi *const api = all->api = OrtGetApiBase()->GetApi(PX_ORT_API_VERSION);
    if (!api) return px_networks_fail(networks, "ONNX Runtime", "version 1.16 or later is needed");
    return PX_ORT("ONNX Runtime", CreateEnv(ORT_LOGGING_LEVEL_FATAL, "pixloom", &all->environment))
        && PX_ORT("ONNX Runtime", DisableTelemetryEvents(all->environment))
        && PX_ORT("ONNX Runtime", GetAllocatorWithDefaultOptions(&all->allocator));
}

static void px_close_networks(px_networks *networks)
{
    struct px_sessions *const all = networks->sessions;
    if (!all) return;
    for (px_session *own = all->each; own < all->each + all->count; own++) {
        if (own->session) px_graph_set_callback(all->graph, own->file->callback, (px_callback){NULL, NULL});
        all->api->ReleaseSession(own->session);
        free(own->names);
        free(own->values);
    }
    if (all->environment) all->api->ReleaseEnv(all->environment);
    free(all);
    networks->sessions = NULL;
}

static int px_open_networks(px_networks *networks, px_graph *graph, int threads, const px_network_file *files,
                            int count)
{
    struct px_sessions *const all = networks->sessions = calloc(1, sizeof *all + (size_t)count * sizeof *all->each);
    networks->error[0] = 0;
    bool succeeded = all ? px_open_environment(networks) : px_networks_fail(networks, files->file, "out of memory");
    for (int i = 0; succeeded && i < count; i++) {
        all->graph = graph;
        all->each[all->count++] = (px_session){.owner = networks, .file = &files[i]};
        succeeded = px_open_session(&all->each[i], threads);
    }
    if (!succeeded) px_close_networks(networks);
    return succeeded ? PX_OK : PX_ERROR_CALLBACK;
}

#endif
