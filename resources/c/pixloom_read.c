/* Reads frames of Netpbm and .npy files. The first bytes of each frame tell its format. */
#include "pixloom_files.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *const px_dtype_names[] = {"bool", "u8", "s8", "u16", "s16", "u32", "s32", "s64", "f32", "f64"};
const char *const px_npy_codes[] = {"b1", "u1", "i1", "u2", "i2", "u4", "i4", "i8", "f4", "f8"};

int64_t px_element_count(const px_array *array)
{
    int64_t count = 1;
    for (int i = 0; i < array->rank; i++) count *= array->shape[i];
    return count;
}

void px_resize(const px_source *source, px_array *array, px_dtype dtype, int rank, const int64_t *shape)
{
    double count = 1;
    for (int i = 0; i < rank; i++) count *= (double)(array->shape[i] = shape[i] < 0 ? 0 : shape[i]);
    if (count < 1 || count > 512.0 * INT32_MAX)
        px_die(PX_FAILED, source->path, "it is empty or past the size limits");
    array->dtype = dtype;
    array->rank = rank;
    array->peak = 0;
    const size_t bytes = (size_t)count * (size_t)px_dtype_bytes(dtype);
    if (bytes <= array->capacity) return;
    free(array->data);
    array->data = NULL;
    array->data = px_allocate(array->capacity = bytes);
}

void px_resize_image(const px_source *source, px_array *array, px_dtype dtype, int64_t height,
                     int64_t width, int64_t channels)
{
    if (height > PX_MAX_SIDE || width > PX_MAX_SIDE || height * width > INT32_MAX)
        px_die(PX_FAILED, source->path, "%lld x %lld pixels are past the size limits",
               (long long)width, (long long)height);
    px_resize(source, array, dtype, channels == 1 ? 2 : 3, (const int64_t[]){height, width, channels});
}

void px_swap_arrays(px_source *source)
{
    const px_array array = source->array;
    source->array = source->spare;
    source->spare = array;
}

void px_read_bytes(const px_source *source, void *to, size_t bytes)
{
    if (fread(to, 1, bytes, source->file) == bytes) return;
    if (ferror(source->file)) px_die(PX_FAILED, source->path, "%s", strerror(errno));
    px_die(PX_FAILED, source->path, "it is truncated in frame %lld%s", (long long)source->frames,
           source->raw.format ? ", or its raw layout is wrong" : "");
}

bool px_has_frame(px_source *source)
{
    int next;
    do next = getc(source->file);
    while (!source->raw.format && isspace(next));
    if (ferror(source->file)) px_die(PX_FAILED, source->path, "%s", strerror(errno));
    return ungetc(next, source->file) != EOF;
}

/* The targets are little-endian. */
static void read_elements(px_source *source, bool big_endian)
{
    const size_t size = (size_t)px_dtype_bytes(source->array.dtype);
    const size_t bytes = size * (size_t)px_element_count(&source->array);
    unsigned char *const data = source->array.data;
    px_read_bytes(source, data, bytes);
    for (size_t at = 0; big_endian && size > 1 && at < bytes; at += size)
        for (size_t i = at, j = at + size - 1; i < j; i++, j--) {
            const unsigned char byte = data[i];
            data[i] = data[j];
            data[j] = byte;
        }
}

/* ---- Netpbm ---- */

/* The next word, past spaces and comments. It takes the one space that ends the word. */
static const char *word(const px_source *source, char *text, int most)
{
    int length = 0;
    for (int next; length < most && (next = getc(source->file)) != EOF;) {
        if (next == '#')
            while (next != '\n' && next != '\r' && next != EOF) next = getc(source->file);
        if (next != EOF && !isspace(next)) text[length++] = (char)next;
        else if (length) break;
    }
    if (!length) px_die(PX_FAILED, source->path, "it is truncated");
    text[length] = 0;
    return text;
}

static double number(const px_source *source, int most, double low, double high)
{
    char text[64], *end;
    const double value = strtod(word(source, text, most), &end);
    if (*end || !(value >= low && value <= high))
        px_die(PX_FAILED, source->path, "it is no valid Netpbm file: a number is out of range");
    return value;
}

static int64_t count(const px_source *source, double most)
{
    return (int64_t)number(source, 63, 1, most);
}

static void read_pfm(px_source *source, int64_t height, int64_t width, int64_t channels)
{
    const bool big_endian = number(source, 63, -1e300, 1e300) >= 0;
    px_resize_image(source, &source->array, PX_F32, height, width, channels);
    read_elements(source, big_endian);
    px_resize_image(source, &source->spare, PX_F32, height, width, channels);
    const size_t row = sizeof(float) * (size_t)(width * channels);
    for (int64_t y = 0; y < height; y++) /* its rows run from the bottom up */
        memcpy((char *)source->spare.data + y * row,
            (char *)source->array.data + (height - 1 - y) * row, row);
    px_swap_arrays(source);
}

static void read_netpbm(px_source *source, int magic)
{
    int64_t width = 0, height = 0, channels = strchr("36F", magic) ? 3 : 1, peak = magic != '7';
    if (magic == '7') {
        for (char key[64]; strcmp(word(source, key, 63), "ENDHDR");) {
            if (!strcmp(key, "WIDTH")) width = count(source, INT32_MAX);
            if (!strcmp(key, "HEIGHT")) height = count(source, INT32_MAX);
            if (!strcmp(key, "DEPTH")) channels = count(source, 512);
            if (!strcmp(key, "MAXVAL")) peak = count(source, 65535);
        }
        if (!peak) px_die(PX_FAILED, source->path, "its header has no MAXVAL");
    } else {
        width = count(source, INT32_MAX);
        height = count(source, INT32_MAX);
        if (magic == 'f' || magic == 'F') {
            read_pfm(source, height, width, channels);
            return;
        }
        if (magic != '1' && magic != '4') peak = count(source, 65535);
    }
    px_array *const array = &source->array;
    px_resize_image(source, array, peak > 255 ? PX_U16 : PX_U8, height, width, channels);
    uint8_t *const bytes = array->data;
    const int64_t samples = px_element_count(array);
    if (magic <= '3') {
        for (int64_t i = 0; i < samples; i++)
            px_put_number(array->dtype, bytes, i, number(source, magic == '1' ? 1 : 63, 0, (double)peak));
    } else if (magic == '4') {
        uint8_t packed = 0;
        for (int64_t i = 0; i < samples; i++) {
            if (i % width % 8 == 0) px_read_bytes(source, &packed, 1);
            bytes[i] = packed >> (7 - i % width % 8) & 1;
        }
    } else {
        read_elements(source, true);
    }
    for (int64_t i = 0; peak < 255 && i < samples; i++) {
        const int64_t value = magic == '1' || magic == '4' ? !bytes[i] : bytes[i]; /* 1 is ink */
        bytes[i] = (uint8_t)(value > peak ? 255 : (value * 255 + peak / 2) / peak);
    }
    array->peak = peak < 255 ? 0 : (int)peak;
}

/* ---- .npy ---- */

static const char *value_of(const px_source *source, const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at || !(at = strchr(at, ':'))) px_die(PX_FAILED, source->path, "its header has no %s", key);
    return at + 1 + strspn(at + 1, " ");
}

static void undo_fortran_order(px_source *source)
{
    const px_array *const from = &source->array;
    const size_t size = (size_t)px_dtype_bytes(from->dtype);
    px_resize(source, &source->spare, from->dtype, from->rank, from->shape);
    for (int64_t i = 0, count = px_element_count(from); i < count; i++) {
        int64_t rest = i, to = 0;
        for (int axis = 0; axis < from->rank; rest /= from->shape[axis++])
            to = to * from->shape[axis] + rest % from->shape[axis];
        memcpy((char *)source->spare.data + to * size, (char *)from->data + i * size, size);
    }
    px_swap_arrays(source);
}

static void read_npy(px_source *source)
{
    unsigned char start[10] = {0};
    char header[4096];
    px_read_bytes(source, start, 6);
    if (memcmp(start, "UMPY", 4)) px_die(PX_FAILED, source->path, "it is no .npy file");
    px_read_bytes(source, start + 6, start[4] == 1 ? 2 : 4);
    const size_t length = start[6] | (size_t)start[7] << 8;
    if (length >= sizeof header || start[8] || start[9])
        px_die(PX_FAILED, source->path, "its header is too long for a plain array");
    px_read_bytes(source, header, length);
    header[length] = 0;
    char order = 0, code[4] = "";
    sscanf(value_of(source, header, "descr"), "'%c%3[^']", &order, code);
    int dtype = 0, rank = 0;
    while (dtype < PX_STRING && strcmp(code, px_npy_codes[dtype])) dtype++;
    if (dtype == PX_STRING) px_die(PX_FAILED, source->path, "its dtype is no element type of Pixloom's");
    int64_t shape[5];
    for (const char *at = value_of(source, header, "shape");
            isdigit((unsigned char)*(at += strspn(at, "(, ")));) {
        if (rank == 5) px_die(PX_FAILED, source->path, "it has too many dimensions");
        shape[rank++] = strtoll(at, NULL, 10);
        at += strspn(at, "0123456789");
    }
    px_resize(source, &source->array, (px_dtype)dtype, rank, shape);
    read_elements(source, order == '>');
    if (*value_of(source, header, "fortran_order") == 'T') undo_fortran_order(source);
}

void px_read_frame(px_source *source)
{
    if (source->raw.format) {
        px_read_raw(source);
    } else {
        unsigned char magic[2];
        px_read_bytes(source, magic, 2);
        if (magic[0] == 'P' && magic[1] && strchr("1234567fF", magic[1])) read_netpbm(source, magic[1]);
        else if (magic[0] == 0x93 && magic[1] == 'N') read_npy(source);
        else if (magic[0] == 0x89 && magic[1] == 'P') px_read_png(source);
        else px_die(PX_FAILED, source->path, "frame %lld is no Netpbm, .npy or PNG data; convert the "
                    "file, or give its layout with --raw", (long long)source->frames);
    }
    source->frames++;
}
