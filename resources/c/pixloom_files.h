/* The files of an emitted executable. A function that meets a fault ends the process. */
#ifndef PIXLOOM_FILES_H
#define PIXLOOM_FILES_H

#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#include <stdio.h>

#include "pixloom_graph.h"

#ifndef PX_PNG
#define PX_PNG 0
#endif
#ifndef PX_THREADS
#define PX_THREADS 1
#endif

enum { PX_FAILED = 1, PX_WRONG_CALL = 2 };

/* Prints "subject: message", removes the unfinished outputs and exits with `status`. */
__attribute__((noreturn, format(printf, 3, 4)))
void px_die(int status, const char *subject, const char *format, ...);

/* Aligned to 64 bytes. */
void *px_allocate(size_t bytes);

/* A dense array with NumPy's shape. Its memory is used again from frame to frame. */
typedef struct {
    px_dtype dtype;
    int rank;
    int64_t shape[5];
    int peak; /* the value of white, or 0 for the type's largest */
    void *data;
    size_t capacity;
} px_array;

extern const char *const px_dtype_names[];
extern const char *const px_npy_codes[];

/* ---- Reading ---- */

/* The layout of a headerless file. With no format, the file has a header. */
typedef struct {
    const char *format;
    int64_t width, height, stride, offset;
} px_raw;

typedef struct {
    const char *path;
    FILE *file;
    px_raw raw;
    bool converts; /* the inlet states a type, and the file's is converted to it */
    int bits;
    int64_t frames; /* read so far */
    px_array array, spare;
} px_source;

int64_t px_element_count(const px_array *array);
void px_resize(const px_source *source, px_array *array, px_dtype dtype, int rank, const int64_t *shape);
void px_resize_image(const px_source *source, px_array *array, px_dtype dtype, int64_t height,
                     int64_t width, int64_t channels);
void px_read_bytes(const px_source *source, void *to, size_t bytes);
void px_swap_arrays(px_source *source);

/* Whether another frame follows. On a pipe, it waits to find out. */
bool px_has_frame(px_source *source);
/* These fill `source->array`. */
void px_read_frame(px_source *source);
void px_read_raw(px_source *source);
void px_read_png(px_source *source);
/* Gives the array the tensor's type as the inlet says, or fails if it has another. */
void px_convert(px_source *source, const px_tensor_info *tensor);
bool px_is_raw_format(const char *format);

/* ---- Writing ---- */

typedef enum { PX_NETPBM, PX_PAM, PX_NPY, PX_RAW, PX_CSV, PX_PNG_FILE } px_format;

typedef struct {
    const char *path;
    FILE *file;
    px_format format;
    char *partial, *target; /* a plain file is written under another name until it is whole */
    bool numbered;          /* a CSV file of a sequence has a column for the frame */
    int64_t frames;
} px_sink;

/* From the path's suffix, or from a prefix such as "raw:". `usual` holds for a path with neither. */
void px_choose_format(px_sink *sink, const char *argument, const char *usual, const px_tensor_info *tensor);
void px_open_sink(px_sink *sink);
void px_write_frame(px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer);
void px_write_png(const px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer);
void px_write_csv(const px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer);
void px_write_npy_table(const px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer);
void px_write_npy_header(FILE *file, const char *description, int rank, const int64_t *shape);

/* Shows RGB bytes at the top left of a Linux framebuffer. Without any, it only tells whether the
 * path is one. */
bool px_show(const char *path, const uint8_t *pixels, int64_t width, int64_t height);

#endif
