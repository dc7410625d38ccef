/* An inlet's open file, and the frame that was last read from it. */
#ifndef PIXLOOM_EXECUTABLE_INPUT_H
#define PIXLOOM_EXECUTABLE_INPUT_H

#include "failure.h"

/* A dense array with NumPy's shape. Its memory is used again from frame to frame. */
typedef struct {
    px_dtype dtype;
    int rank;
    int64_t shape[5];
    void *data;
    size_t capacity;
} px_array;

/* The layout of a headerless file. With no format, the file has a header. */
typedef struct {
    const char *format;
    int64_t width, height, stride, offset;
} px_raw;

typedef enum { PX_NO_YUV, PX_NV12, PX_YUYV } px_yuv_layout;

/* What a file says about its frame's values. */
typedef struct {
    int white;     /* 0 if it doesn't say */
    bool is_bands; /* the last of two or four channels is not alpha */
    px_yuv_layout yuv;
    double pixel_metres[2]; /* a pixel's width and height, or 0 */
} px_contents;

typedef struct {
    const char *path;
    FILE *file;
    px_raw raw;
    int64_t frames; /* read so far */
    px_array array;
    px_contents contents;
    bool has_stated_size; /* --set gave its pixel size */
    px_array spare; /* for a step that can't work in place; px_swap_arrays makes it the frame */
} px_input;

int64_t px_element_count(const px_array *array);

/* These take memory for a shape, and refuse one that is empty or past the size limits. */
void px_resize(const px_input *input, px_array *array, px_dtype dtype, int rank, const int64_t *shape);
void px_resize_image(const px_input *input, px_array *array, px_dtype dtype, int64_t height,
                     int64_t width, int64_t channels);
void px_swap_arrays(px_input *input);

/* The largest element of an array of u8, u16 or u32. */
uint32_t px_largest(const px_array *array);

/* Whether another frame follows. On a pipe, it waits to find out. */
bool px_has_frame(px_input *input);
void px_read_bytes(const px_input *input, void *to, size_t bytes);
/* Fills the array, which has its shape already. */
void px_read_elements(px_input *input, bool big_endian);

#endif
