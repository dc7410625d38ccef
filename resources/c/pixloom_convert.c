/* Headerless camera frames, and an inlet's "as" and "bits". They give what the editor gives. */
#include "pixloom_files.h"

#include <string.h>

/* A row is made of groups of `pixels` pixels, each group in `bytes` bytes. */
typedef struct {
    const char *name;
    px_dtype dtype;
    int channels, pixels, bytes, packed_bits;
} packing;

static const packing packings[] = {
    {"gray8", PX_U8, 1, 1, 1, 0},   {"rgb8", PX_U8, 3, 1, 3, 0},   {"rgba8", PX_U8, 4, 1, 4, 0},
    {"gray16", PX_U16, 1, 1, 2, 0}, {"rgb16", PX_U16, 3, 1, 6, 0}, {"rgba16", PX_U16, 4, 1, 8, 0},
    {"nv12", PX_U8, 1, 2, 2, 0},    {"yuyv", PX_U8, 2, 2, 4, 0},
    {"raw10", PX_U16, 1, 4, 5, 10}, {"raw12", PX_U16, 1, 2, 3, 12},
};

static const packing *packing_of(const char *format)
{
    for (size_t i = 0; i < sizeof packings / sizeof *packings; i++)
        if (!strcmp(packings[i].name, format)) return &packings[i];
    return NULL;
}

bool px_is_raw_format(const char *format)
{
    return packing_of(format);
}

static uint8_t colour(int scaled)
{
    return (uint8_t)(scaled < 0 ? 0 : scaled >> 20 > 255 ? 255 : scaled >> 20);
}

/* BT.601 with video levels, in 20 fractional bits. */
static void yuv_to_rgb(px_source *source, bool nv12)
{
    const int64_t width = source->raw.width, height = source->raw.height;
    px_resize_image(source, &source->spare, PX_U8, height, width, 3);
    const uint8_t *const from = source->array.data;
    uint8_t *to = source->spare.data;
    for (int64_t y = 0; y < height; y++) {
        const uint8_t *const luma = from + y * width * (nv12 ? 1 : 2);
        const uint8_t *const chroma = nv12 ? from + (height + y / 2) * width : luma + 1;
        const int step = nv12 ? 1 : 2;
        for (int64_t x = 0; x < width; x++) {
            const int u = chroma[(x & ~1) * step] - 128, v = chroma[(x | 1) * step] - 128;
            const int light = (luma[x * step] > 16 ? luma[x * step] - 16 : 0) * 1220542 + (1 << 19);
            *to++ = colour(light + 1673527 * v);
            *to++ = colour(light - 852492 * v - 409993 * u);
            *to++ = colour(light + 2116026 * u);
        }
    }
    px_swap_arrays(source);
}

/* As MIPI CSI-2 packs: each pixel's high byte, then a byte with the low bits of them all. */
static void unpack(uint16_t *to, const uint8_t *from, int64_t width, const packing *how)
{
    const int low = how->packed_bits - 8;
    for (int64_t x = 0; x < width; x += how->pixels, from += how->bytes)
        for (int i = 0; i < how->pixels; i++)
            to[x + i] = (uint16_t)(from[i] << low | (from[how->pixels] >> i * low & ((1 << low) - 1)));
}

static void skip(const px_source *source, int64_t bytes)
{
    for (char unused[256]; bytes > 0; bytes -= (int64_t)sizeof unused)
        px_read_bytes(source, unused, bytes < (int64_t)sizeof unused ? (size_t)bytes : sizeof unused);
}

void px_read_raw(px_source *source)
{
    const px_raw *const raw = &source->raw;
    const packing *const how = packing_of(raw->format);
    const bool nv12 = !strcmp(how->name, "nv12");
    const int64_t rows = nv12 ? raw->height * 3 / 2 : raw->height;
    const int64_t bytes = raw->width / how->pixels * how->bytes;
    if (raw->width % how->pixels || (nv12 && raw->height % 2))
        px_die(PX_FAILED, source->path, "the sizes of %s must be multiples of %d", how->name, how->pixels);
    if (raw->stride && raw->stride < bytes)
        px_die(PX_FAILED, source->path, "its stride is below the %lld bytes of a row", (long long)bytes);
    if (!source->frames) skip(source, raw->offset);
    px_resize_image(source, &source->array, how->dtype, rows, raw->width, how->channels);
    px_resize(source, &source->spare, PX_U8, 1, &bytes);
    for (int64_t y = 0; y < rows; y++) {
        px_read_bytes(source, how->packed_bits ? source->spare.data : (char *)source->array.data + y * bytes,
                      (size_t)bytes);
        if (how->packed_bits)
            unpack((uint16_t *)source->array.data + y * raw->width, source->spare.data, raw->width, how);
        skip(source, raw->stride - bytes);
    }
    source->array.peak = (1 << how->packed_bits) - 1;
    if (source->converts && (nv12 || !strcmp(how->name, "yuyv"))) yuv_to_rgb(source, nv12);
}

static inline uint32_t sample(const px_array *array, int64_t i)
{
    return array->dtype == PX_U8 ? ((const uint8_t *)array->data)[i] : ((const uint16_t *)array->data)[i];
}

static inline void set_sample(px_array *array, int64_t i, uint32_t value)
{
    if (array->dtype == PX_U8) ((uint8_t *)array->data)[i] = (uint8_t)value;
    else ((uint16_t *)array->data)[i] = (uint16_t)value;
}

static void check_bits(px_source *source)
{
    px_array *const array = &source->array;
    const bool is_unsigned = array->dtype == PX_U8 || array->dtype == PX_U16 || array->dtype == PX_U32;
    if (!source->bits || !is_unsigned || source->bits >= 8 * px_dtype_bytes(array->dtype)) return;
    array->peak = (1 << source->bits) - 1;
    for (int64_t i = 0, count = px_element_count(array); i < count; i++) {
        const uint32_t value = array->dtype == PX_U32 ? ((const uint32_t *)array->data)[i] : sample(array, i);
        if (value > (uint32_t)array->peak)
            px_die(PX_FAILED, source->path, "it holds the value %lu, which is past its %d bits",
                   (unsigned long)value, source->bits);
    }
}

/* White stays white. A float or a truth value runs from 0 to 1. */
static void to_depth(px_source *source, px_dtype dtype)
{
    const px_array *const from = &source->array;
    const bool whole = from->dtype == PX_U8 || from->dtype == PX_U16;
    const uint32_t white = dtype == PX_U8 ? 255 : 65535;
    const uint32_t peak = from->peak ? (uint32_t)from->peak : from->dtype == PX_U8 ? 255 : 65535;
    px_resize(source, &source->spare, dtype, from->rank, from->shape);
    for (int64_t i = 0, count = px_element_count(from); i < count; i++) {
        if (whole) {
            const uint32_t value = sample(from, i);
            set_sample(&source->spare, i, value > peak ? white : (value * white + peak / 2) / peak);
            continue;
        }
        const double value = px_get_number(from->dtype, from->data, i);
        if (!(value >= 0 && value <= 1))
            px_die(PX_FAILED, source->path, "it holds the value %g, which is not from 0 to 1", value);
        volatile const double scaled = from->dtype == PX_F32 ? (float)value * (float)white : value * white;
        set_sample(&source->spare, i, (uint32_t)(scaled + 0x1p52 - 0x1p52)); /* half to even */
    }
    px_swap_arrays(source);
}

/* Alpha is dropped or made opaque. Gray is what the rgb_to_gray kernel gives. */
static void to_channels(px_source *source, int64_t channels, int wanted)
{
    const px_array from = source->array;
    px_resize_image(source, &source->spare, from.dtype, from.shape[0], from.shape[1], wanted);
    px_array to = source->spare;
    const int colour_step = channels > 2;
    for (int64_t i = 0; i < from.shape[0] * from.shape[1]; i++) {
        const int64_t at = i * channels;
        const uint32_t r = sample(&from, at), g = sample(&from, at + colour_step);
        const uint32_t b = sample(&from, at + 2 * colour_step);
        if (wanted == 1) {
            set_sample(&to, i, (9798 * r + 19235 * g + 3735 * b + 16384) >> 15);
            continue;
        }
        set_sample(&to, i * wanted, r);
        set_sample(&to, i * wanted + 1, g);
        set_sample(&to, i * wanted + 2, b);
        if (wanted == 4)
            set_sample(&to, i * 4 + 3, channels % 2 ? 65535 : sample(&from, at + channels - 1));
    }
    px_swap_arrays(source);
}

void px_convert(px_source *source, const px_tensor_info *tensor)
{
    const px_array *const array = &source->array;
    check_bits(source);
    const px_dtype dtype = array->dtype;
    const bool is_light = dtype == PX_BOOL || dtype == PX_U8 || dtype == PX_U16 || dtype >= PX_F32;
    const bool has_rank = array->rank == tensor->rank || array->rank == tensor->rank + 1;
    const int64_t channels = array->rank > tensor->rank ? array->shape[array->rank - 1] : 1;
    if (source->converts && is_light && has_rank && channels <= 4) {
        if (dtype != tensor->dtype) to_depth(source, tensor->dtype);
        if (channels != tensor->channels) to_channels(source, channels, tensor->channels);
    } else if (!has_rank) {
        px_die(PX_FAILED, source->path, "it has %d dimensions, and %s needs %d", array->rank,
               tensor->name, tensor->rank + (tensor->channels > 1));
    } else if (dtype != tensor->dtype || channels != tensor->channels) {
        px_die(PX_FAILED, source->path, "it holds %s x %lld, and %s was emitted for %s x %d",
               px_dtype_names[dtype], (long long)channels, tensor->name,
               px_dtype_names[tensor->dtype], tensor->channels);
    }
}
