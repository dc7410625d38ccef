/* Chooses an outlet's format, and writes frames of Netpbm, .npy and raw files. */
#include "pixloom_files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *name;
    px_format format;
    unsigned channels; /* for an image format, a bit for each count that it holds */
} file_type;

static const file_type types[] = {
    {"pnm", PX_NETPBM, 1 << 1 | 1 << 3}, {"pgm", PX_NETPBM, 1 << 1}, {"ppm", PX_NETPBM, 1 << 3},
    {"pam", PX_PAM, 0x1E}, {"png", PX_PNG_FILE, 0x1E}, {"npy", PX_NPY, 0}, {"csv", PX_CSV, 0},
    {"raw", PX_RAW, 0}, {"bin", PX_RAW, 0}, {"yuv", PX_RAW, 0}, {"rgb", PX_RAW, 0}, {"gray", PX_RAW, 0},
};

static const file_type *type_named(const char *name, size_t length)
{
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strlen(types[i].name) == length && !strncasecmp(types[i].name, name, length)) return &types[i];
    return NULL;
}

static bool holds(const file_type *type, const px_tensor_info *tensor)
{
    if (type->format == PX_CSV) return tensor->columns || tensor->rank < 2;
    if (!type->channels) return type->format == PX_NPY || !tensor->columns;
    return (tensor->dtype == PX_U8 || tensor->dtype == PX_U16) && tensor->rank == 2
        && tensor->channels <= 4 && type->channels >> tensor->channels & 1;
}

static const file_type *first_that_holds(const char *usual, const px_tensor_info *tensor)
{
    const char *const names[] = {usual ? usual : "", "pnm", "pam", "csv", "npy"};
    for (const char *const *name = names;; name++) {
        const file_type *const type = type_named(*name, strlen(*name));
        if (type && type->format != PX_PNG_FILE && holds(type, tensor)) return type;
    }
}

void px_choose_format(px_sink *sink, const char *argument, const char *usual, const px_tensor_info *tensor)
{
    const char *const colon = strchr(argument, ':'), *const dot = strrchr(argument, '.');
    const file_type *const fitting = first_that_holds(usual, tensor);
    const file_type *type = colon ? type_named(argument, (size_t)(colon - argument)) : NULL;
    sink->path = type ? colon + 1 : argument;
    if (!type) type = dot && !strchr(dot, '/') ? type_named(dot + 1, strlen(dot + 1)) : fitting;
    if (!type)
        px_die(PX_WRONG_CALL, argument, "this executable writes pgm, ppm, pam, png, npy, raw and csv");
    if (!holds(type, tensor))
        px_die(PX_WRONG_CALL, argument, "%s can't hold %s (%s x %d); choose %s", type->name, tensor->name,
               tensor->columns ? "table" : px_dtype_names[tensor->dtype], tensor->channels, fitting->name);
    if (type->format == PX_PNG_FILE && !PX_PNG)
        px_die(PX_WRONG_CALL, argument, "this executable was built without libpng; choose %s",
            fitting->name);
    sink->format = type->format;
}

void px_open_sink(px_sink *sink)
{
    struct stat old;
    const bool exists = !stat(sink->path, &old);
    if (!strcmp(sink->path, "-")) {
        sink->file = stdout;
    } else if (exists && (!S_ISREG(old.st_mode) || !strncmp(sink->path, "/dev/fd/", 8)
            || !strcmp(sink->path, "/dev/stdout"))) {
        sink->file = fopen(sink->path, "ab");
    } else if (!exists || !access(sink->path, W_OK)) {
        sink->target = exists ? realpath(sink->path, NULL) : strdup(sink->path);
        if (!sink->target) px_die(PX_FAILED, sink->path, "%s", strerror(errno));
        const char *const slash = strrchr(sink->target, '/');
        const int folder = slash ? (int)(slash + 1 - sink->target) : 0;
        char *const partial = px_allocate((size_t)folder + 64);
        snprintf(partial, (size_t)folder + 64, "%.*s.pixloom-partial-%ld-%p", folder, sink->target,
                 (long)getpid(), (void *)sink);
        if ((sink->file = fopen(partial, "wbx"))) sink->partial = partial;
        else free(partial);
        if (sink->file && exists) fchmod(fileno(sink->file), old.st_mode & 0777);
    }
    if (!sink->file) px_die(PX_FAILED, sink->path, "%s", strerror(errno));
}

static void write_rows(FILE *file, const px_tensor_info *tensor, const px_buffer *buffer, bool big_endian)
{
    const size_t bytes = (size_t)px_row_bytes(tensor, buffer);
    unsigned char *const swapped = big_endian && tensor->dtype == PX_U16 ? px_allocate(bytes) : NULL;
    for (int64_t y = 0; y < px_row_count(tensor, buffer); y++) {
        const unsigned char *const row = px_row_at(tensor, buffer, y);
        for (size_t i = 0; swapped && i < bytes; i++) swapped[i] = row[i ^ 1];
        fwrite(swapped ? swapped : row, 1, bytes, file);
    }
    free(swapped);
}

void px_write_npy_header(FILE *file, const char *description, int rank, const int64_t *shape)
{
    char sizes[128] = "";
    for (int i = 0, at = 0; i < rank; i++)
        at += snprintf(sizes + at, sizeof sizes - (size_t)at, "%s%lld%s", i ? " " : "", (long long)shape[i],
                       i + 1 < rank || !i ? "," : "");
#define HEADER "{'descr': %s, 'fortran_order': False, 'shape': (%s), }"
    const int length = snprintf(NULL, 0, HEADER, description, sizes);
    bool plain = length < 65000; /* version 3 has room for more, and is UTF-8 */
    for (const char *at = description; *at; at++) plain &= !(*at & 0x80);
    const int start = plain ? 10 : 12, padded = PX_ALIGNED(start + length + 1) - start;
    const unsigned char head[] = {0x93, 'N', 'U', 'M', 'P', 'Y', plain ? 1 : 3, 0, (unsigned char)padded,
                                  (unsigned char)(padded >> 8), (unsigned char)(padded >> 16), 0};
    fwrite(head, 1, (size_t)start, file);
    fprintf(file, HEADER "%*s", description, sizes, padded - length, "\n");
}

static void write_npy(FILE *file, const px_tensor_info *tensor, const px_buffer *buffer)
{
    int64_t shape[5];
    char description[8];
    for (int i = 0; i < tensor->rank; i++) shape[i] = buffer->shape[i];
    shape[tensor->rank] = tensor->channels;
    snprintf(description, sizeof description, "'%c%.2s'", px_dtype_bytes(tensor->dtype) > 1 ? '<' : '|',
             px_npy_codes[tensor->dtype]);
    px_write_npy_header(file, description, tensor->rank + (tensor->channels > 1), shape);
    write_rows(file, tensor, buffer, false);
}

void px_write_frame(px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer)
{
    static const char *const meanings[] = {"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
    const int height = buffer->shape[0], width = buffer->shape[1], channels = tensor->channels;
    const int peak = tensor->dtype == PX_U8 ? 255 : 65535;
    switch (sink->format) {
    case PX_NETPBM:
        fprintf(sink->file, "P%d\n%d %d\n%d\n", channels == 1 ? 5 : 6, width, height, peak);
        write_rows(sink->file, tensor, buffer, true);
        break;
    case PX_PAM:
        fprintf(sink->file, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s\nENDHDR\n", width,
                height, channels, peak, meanings[channels - 1]);
        write_rows(sink->file, tensor, buffer, true);
        break;
    case PX_NPY:
        if (tensor->columns) px_write_npy_table(sink, tensor, buffer);
        else write_npy(sink->file, tensor, buffer);
        break;
    case PX_RAW: write_rows(sink->file, tensor, buffer, false); break;
    case PX_CSV: px_write_csv(sink, tensor, buffer); break;
    case PX_PNG_FILE: px_write_png(sink, tensor, buffer); break;
    }
    if (fflush(sink->file) || ferror(sink->file)) px_die(PX_FAILED, sink->path, "%s", strerror(errno));
    sink->frames++;
}
