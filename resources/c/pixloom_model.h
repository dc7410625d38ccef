/* The types that every emitted library shares: buffers, faults, and the description of a graph. */
#ifndef PIXLOOM_MODEL_H
#define PIXLOOM_MODEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PX_GRAPH_VERSION 3
#define PX_MAX_WORKERS 256
#define PX_MAX_SIDE (1 << 20)
#define PX_FAULT_VALUES 8

/* Marks what a shared library gives to the Python binding. */
#if !defined(PX_EXPORT) && defined(_WIN32)
#define PX_EXPORT __declspec(dllexport)
#elif !defined(PX_EXPORT)
#define PX_EXPORT
#endif

enum {
    PX_OK = 0,
    PX_ERROR_CALL = -1,     /* a wrong argument, or calls in the wrong order */
    PX_ERROR_NAME = -2,     /* nothing has that name */
    PX_ERROR_SHAPE = -3,    /* a shape is empty, too large, or not the declared one */
    PX_ERROR_BUFFER = -4,   /* a buffer is missing, misaligned or overlaps another */
    PX_ERROR_SCRATCH = -5,  /* the scratch area is too small */
    PX_ERROR_VARIABLE = -6, /* a variable is out of its range */
    PX_ERROR_CHECK = -7,    /* sizes or variables don't suit a node */
    PX_ERROR_KERNEL = -8,   /* a loop kernel or a callback failed on this frame */
    PX_ERROR_CALLBACK = -9, /* a host kernel has no callback */
    PX_ERROR_FUSED = -10,   /* the tensor is not stored: tap it in the emit configuration */
    PX_ERROR_CANCELLED = -11 /* px_graph_cancel ended the frame */
};

typedef enum {
    PX_BOOL, PX_U8, PX_S8, PX_U16, PX_S16, PX_U32, PX_S32, PX_S64, PX_F32, PX_F64, PX_STRING, PX_U64
} px_dtype;

/* A tensor in memory. A row is the last size of `shape` times the channels, and is dense.
 *
 * A table is a vector of 64-bit words. The first holds the number of its rows, and those follow
 * as structs. */
typedef struct {
    void *data;       /* leave an output's null, and it is lent a place in the scratch area */
    ptrdiff_t stride; /* bytes from one row to the next, which may be negative; 0 for dense rows */
    int32_t shape[4]; /* without the channels: {height, width} for an image */
    void *lent;       /* private */
} px_buffer;

static inline px_buffer px_image(const void *data, int32_t width, int32_t height, ptrdiff_t stride)
{
    const px_buffer image = {(void *)(uintptr_t)data, stride, {height, width, 0, 0}, NULL};
    return image;
}

static inline int64_t px_table_count(const px_buffer *table)
{
    return *(const int64_t *)table->data;
}

static inline void *px_table_rows(const px_buffer *table)
{
    return (int64_t *)table->data + 1;
}

/* Why the last call failed. The first `value_count` {} in the message stand for `values`. */
typedef struct {
    const char *where; /* a node, a tensor or a variable */
    const char *message;
    double values[PX_FAULT_VALUES];
    const char *node, *port; /* empty, unless one of them is the cause */
    bool full;               /* a table was full, so a run with more capacity may succeed */
    int value_count;
} px_fault;

/* ---- Doubles by their bits. A frame's checks and faults use only these, so that a graph of
 * integers links no floating point. ---- */

typedef union {
    double number;
    uint64_t bits;
} px_double_bits;

/* The nearest double to magnitude * 2^exponent, which must be 0 or in a double's normal range. */
static inline double px_make_double(bool is_negative, uint64_t magnitude, int exponent)
{
    px_double_bits made;
    made.bits = (uint64_t)is_negative << 63;
    if (!magnitude) return made.number;
    const int zeros = __builtin_clzll(magnitude);
    const uint64_t top = magnitude << zeros >> 11, rest = magnitude << zeros & 0x7FF;
    /* The leading bit of `top` adds one to the exponent. A tie goes to the even neighbour. */
    made.bits += ((uint64_t)(1085 + exponent - zeros) << 52) + top + (rest + (top & 1) > 0x400);
    return made.number;
}

static inline double px_as_double(int64_t value)
{
    return px_make_double(value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value, 0);
}

static inline double px_float_as_double(float value)
{
    union { float number; uint32_t bits; } given;
    given.number = value;
    const uint32_t exponent = given.bits >> 23 & 0xFF, fraction = given.bits & 0x7FFFFF;
    if (!exponent) return px_make_double(given.bits >> 31, fraction, -149);
    px_double_bits made;
    made.bits = (uint64_t)(given.bits >> 31) << 63 | (uint64_t)fraction << 29
              | (uint64_t)(exponent == 0xFF ? 0x7FF : exponent + 896) << 52;
    return made.number;
}

/* An integer that compares as the double does. A NaN lies beyond an infinity. */
static inline int64_t px_order(double value)
{
    px_double_bits given;
    given.number = value;
    const int64_t magnitude = (int64_t)(given.bits << 1 >> 1);
    return given.bits >> 63 ? -magnitude : magnitude;
}

/* ---- Threads ---- */

/* Runs one band. No two calls at the same time may have the same `worker`. */
typedef int px_task(const void *argument, int band, int worker);

/* Any thread pool. `run` calls `task` once for each band, with workers from 0 to `workers` - 1.
 * When all have returned, it returns 0 or the result of the first band that failed. */
typedef struct {
    int workers;
    int (*run)(void *self, px_task *task, const void *argument, int bands);
    void *self;
} px_pool;

/* What a pool's `run` does, on the calling thread alone. */
static inline int px_run_serially(px_task *task, const void *argument, int bands)
{
    int status = 0;
    for (int band = 0; band < bands && !status; band++) status = task(argument, band, 0);
    return status;
}

/* ---- Host kernels ---- */

typedef struct {
    const char *name;
    px_dtype dtype;
    int rank, channels; /* a parameter has rank 0: `buffer.data` points to its value */
    px_buffer buffer;
} px_operand;

/* Stands in for a kernel that is written in Python. It fills `outputs` and returns 0. */
typedef struct {
    int (*run)(void *user, const px_operand *inputs, const px_operand *outputs);
    void *user;
} px_callback;

/* A library's networks, while they are loaded in ONNX Runtime. */
typedef struct {
    struct px_sessions *sessions; /* private */
    char error[512];              /* why loading failed, or the last run of a network */
} px_networks;

/* ---- The description of a graph. Each `offset` leads into its context. ---- */

/* A cell that holds a list or a text. Its items are in the table's own storage, from
 * `(const item *)((const int64_t *)data + 1) + start`. A text's are UTF-8 bytes, with no final 0. */
typedef struct {
    int32_t start, length;
} px_list;

typedef struct px_column {
    const char *name;
    px_dtype dtype;            /* PX_STRING if a cell is a px_list */
    int label_count;
    const char *const *labels; /* if there are any, a cell is a position in them */
    size_t offset;             /* in the struct of a row */
    /* The fields of a list's items. A plain number is one with no name, and a text has none. */
    const struct px_column *fields;
    int field_count;
    size_t item_bytes;
} px_column;

typedef enum { PX_INPUT, PX_ARRAY_VARIABLE, PX_OUTPUT, PX_TAP, PX_FUSED } px_role;

typedef struct px_tensor_info {
    const char *name;
    px_role role;
    px_dtype dtype;
    int rank, channels;
    int32_t fixed[4];         /* the sizes that never change; 0 for the others */
    size_t offset;            /* of its px_buffer, unless it is fused */
    const px_column *columns; /* a table's */
    int column_count;
    size_t record_bytes;      /* the size of the struct of a table's row */
    const struct px_tensor_info *item; /* a sequence's: the type of each of its arrays */
} px_tensor_info;

typedef struct {
    const char *name;
    int tensor;
} px_alias;

typedef struct {
    const char *name, *operation;
    int input_count, output_count;
    const int *inputs, *outputs; /* positions among the tensors */
} px_node_info;

typedef struct {
    const char *name, *operation;
    size_t offset;
    int phase, input_count, output_count;
    int depth; /* how many nodes with `each` it lies in; it is called for one row after the other */
} px_callback_info;

typedef struct {
    const char *name;
    px_dtype dtype;
    int count;
    double low, high;
    bool odd;
    size_t offset; /* of its values, or of an array variable's px_buffer */
    bool is_array;
} px_variable_info;

/* One way in which a node can fail. Generated code returns its position, counted from 1. */
typedef struct {
    const char *where, *node, *port, *message;
    bool full;
    int value_count;
} px_failure;

/* The code of a phase: runs one of `bands` bands on a struct of arguments. */
typedef int (*px_phase_pointer)(const void *arguments, void *scratch, int band, int bands);

typedef struct px_graph px_graph;

typedef struct {
    int version;
    const char *name, *origin;
    size_t context_bytes;
    int tensor_count, alias_count, node_count, variable_count, callback_count, phase_count;
    const px_tensor_info *tensors; /* the inputs, array variables, outputs and taps, then the rest */
    const px_alias *aliases;
    const px_node_info *nodes;
    const px_variable_info *variables;
    const px_callback_info *callbacks;
    const char *const *phases;
    /* The rest is private. */
    const px_failure *failures;
    size_t bands, states, stores; /* the offsets of the context's three private lists */
    int state_count, store_count;
    int (*measure)(px_graph *graph);
    int (*run_band)(const px_graph *graph, int phase, void *scratch, int band, int bands);
    /* These are null where Python loads a library: it compiles the phases apart, and has the
     * constants and the values in memory. */
    const px_phase_pointer *code;
    const void *const *constants;
    void (*set_defaults)(px_graph *graph);
    const px_phase_pointer *levels[2]; /* the code for each px_cpu_level, if it was built */
} px_model;

/* An image that one frame writes and the next one reads. Its rows are dense. */
typedef struct {
    unsigned char *last, *next;
    int64_t height, width, stride;
} px_state;

/* A piece of the scratch area that holds an image between two phases, or a phase's work array. */
typedef struct {
    int64_t bytes;
    int only_phase; /* the one phase that uses it, counted from 1; or 0 if several do */
    unsigned char *data;
} px_store;

/* The head of every context. Only `model` and `fault` are for reading. */
struct px_graph {
    const px_model *model;
    px_fault fault;
    const px_phase_pointer *code;
    const void *const *constants;
    const px_pool *pool;       /* as px_graph_prerun got it */
    const px_pool *phase_pool; /* for the parallel loops inside the serial phase that is running */
    void *scratch;
    size_t scratch_bytes;
    int workers;
    unsigned char *band_scratch;
    int64_t band_bytes;
    volatile int cancelled; /* the phases poll it */
    const px_graph *root;   /* the outermost graph, if this one runs for each row of a table */
    int64_t row;            /* which row that is, and the phase that it has reached */
    int phase;
    bool resuming;          /* the phase stopped at a callback, whose outputs are filled by now */
    bool prepared;
    bool fresh;          /* the next frame is a first one */
    bool external_state; /* the caller points each px_state at memory of its own */
};

static inline const px_graph *px_root(const px_graph *graph)
{
    return graph->root ? graph->root : graph;
}

static inline const volatile int *px_stop_flag(const px_graph *graph)
{
    return &px_root(graph)->cancelled;
}

static inline ptrdiff_t px_dtype_bytes(px_dtype dtype)
{
    switch (dtype) {
    case PX_BOOL: case PX_U8: case PX_S8: return 1;
    case PX_U16: case PX_S16: return 2;
    case PX_U32: case PX_S32: case PX_F32: return 4;
    case PX_S64: case PX_U64: case PX_F64: return 8;
    default: return (ptrdiff_t)sizeof(const char *);
    }
}

#define PX_EACH_INTEGER(do_it)                                                                   \
    do_it(PX_BOOL, uint8_t) do_it(PX_U8, uint8_t) do_it(PX_S8, int8_t) do_it(PX_U16, uint16_t)   \
    do_it(PX_S16, int16_t) do_it(PX_U32, uint32_t) do_it(PX_S32, int32_t) do_it(PX_S64, int64_t) \
    do_it(PX_U64, uint64_t)
#define PX_EACH_NUMBER(do_it) PX_EACH_INTEGER(do_it) do_it(PX_F32, float) do_it(PX_F64, double)

static inline double px_get_number(px_dtype dtype, const void *values, ptrdiff_t i)
{
#define PX_GET(name, type) if (dtype == name) return (double)((const type *)values)[i];
    PX_EACH_NUMBER(PX_GET)
#undef PX_GET
    return 0;
}

/* The value must fit the type. */
static inline void px_put_number(px_dtype dtype, void *values, ptrdiff_t i, double value)
{
#define PX_PUT(name, type) if (dtype == name) ((type *)values)[i] = (type)value;
    PX_EACH_NUMBER(PX_PUT)
#undef PX_PUT
}

static inline int64_t px_row_count(const px_tensor_info *tensor, const px_buffer *buffer)
{
    int64_t rows = 1;
    for (int i = 0; i + 1 < tensor->rank; i++) rows *= buffer->shape[i];
    return rows;
}

static inline ptrdiff_t px_row_bytes(const px_tensor_info *tensor, const px_buffer *buffer)
{
    const ptrdiff_t width = tensor->rank ? buffer->shape[tensor->rank - 1] : 1;
    return width * tensor->channels * px_dtype_bytes(tensor->dtype);
}

static inline ptrdiff_t px_stride(const px_tensor_info *tensor, const px_buffer *buffer)
{
    return buffer->stride ? buffer->stride : px_row_bytes(tensor, buffer);
}

static inline void *px_row_at(const px_tensor_info *tensor, const px_buffer *buffer, int64_t y)
{
    return (unsigned char *)buffer->data + y * px_stride(tensor, buffer);
}

/* ---- Sequences: the images that a node with `each` gives, one for each row ---- */

static inline int64_t px_sequence_count(const px_buffer *sequence)
{
    return *(const int64_t *)sequence->data;
}

/* Moves `array` on to the next array of a sequence, or to the first if its `data` is null. Call it
 * at most px_sequence_count times. The arrays are dense, and have the type `tensor->item`. */
static inline void px_sequence_next(const px_tensor_info *tensor, const px_buffer *sequence, px_buffer *array)
{
    unsigned char *at = (unsigned char *)sequence->data + 16;
    if (array->data) {
        const int64_t bytes = px_row_count(tensor->item, array) * px_row_bytes(tensor->item, array);
        at = (unsigned char *)array->data + (bytes + 7) / 8 * 8;
    }
    for (size_t i = 0; i < sizeof array->shape; i++) ((unsigned char *)array->shape)[i] = at[i];
    array->data = at + 16;
    array->stride = 0;
}

#ifdef __cplusplus
}
#endif

#endif
