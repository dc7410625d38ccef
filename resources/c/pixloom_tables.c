/* Writes tables, as CSV and as NumPy's structured arrays. Scalars and vectors are CSV rows too. */
#include "pixloom_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int64_t row_count(const px_buffer *table)
{
    return (int64_t)*(const double *)table->data;
}

static const char *label(const px_column *column, double cell)
{
    return column->labels[cell >= column->label_count ? column->label_count - 1 : cell > 0 ? (int)cell : 0];
}

/* ---- CSV ---- */

/* As Python prints it: the fewest digits that still give its bits. */
static void print_float(FILE *file, double value, bool single)
{
    char text[40];
    if (!isfinite(value)) {
        fputs(isnan(value) ? "nan" : value < 0 ? "-inf" : "inf", file);
        return;
    }
    int decimals = -1;
    do snprintf(text, sizeof text, "%.*e", ++decimals, value);
    while (decimals < 16 && (single ? strtof(text, NULL) : strtod(text, NULL)) != value);
    const int exponent = atoi(strchr(text, 'e') + 1);
    if (exponent < -4 || exponent >= 16) fputs(text, file);
    else fprintf(file, "%.*f", decimals > exponent ? decimals - exponent : 1, strtod(text, NULL));
}

static void print_number(FILE *file, px_dtype dtype, double value)
{
    if (dtype == PX_F32) print_float(file, (float)value, true);
    else if (dtype == PX_F64) print_float(file, value, false);
    else fprintf(file, "%.0f", value + 0.0);
}

/* A spreadsheet takes text that starts with an apostrophe as text, and never as a formula. */
static void print_text(FILE *file, const char *text, bool alone)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\357\274\235", "\357\274\213",
        "\357\274\215", "\357\274\240"};
    const char *const first = text + strspn(text, " \t\n\v\f\r");
    bool formula = *text == '\t' || *text == '\r';
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        formula |= !strncmp(first, signs[i], strlen(signs[i]));
    const bool quoted = strpbrk(text, ",\"\r\n") || (alone && !*text);
    if (quoted) putc('"', file);
    if (formula) putc('\'', file);
    for (; *text; text++) {
        if (*text == '"') putc('"', file);
        putc(*text, file);
    }
    if (quoted) putc('"', file);
}

void px_write_csv(const px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer)
{
    FILE *const file = sink->file;
    const px_column *const columns = tensor->columns;
    const int width = columns ? tensor->fixed[1] : tensor->channels;
    const bool indexed = tensor->rank == 1;
    if (!sink->frames) {
        fprintf(file, "%s%s", sink->numbered ? "frame," : "", indexed ? "index," : "");
        for (int c = 0; c < width; c++) {
            if (columns) print_text(file, columns[c].name, false);
            else if (width > 1) fprintf(file, "value_%d", c);
            else fputs("value", file);
            fputs(c + 1 < width ? "," : "\r\n", file);
        }
    }
    const int64_t rows = columns ? row_count(buffer) : indexed ? buffer->shape[0] : 1;
    for (int64_t row = 0; row < rows; row++) {
        if (sink->numbered) fprintf(file, "%lld,", (long long)sink->frames);
        if (indexed) fprintf(file, "%lld,", (long long)row);
        for (int c = 0; c < width; c++) {
            const double *const cells = columns ? px_row_at(tensor, buffer, 1 + row) : NULL;
            if (columns && columns[c].label_count)
                print_text(file, label(&columns[c], cells[c]), width == 1 && !sink->numbered);
            else if (columns)
                print_number(file, columns[c].dtype, cells[c]);
            else if (tensor->dtype == PX_S64)
                fprintf(file, "%lld", (long long)((const int64_t *)buffer->data)[row * width + c]);
            else
                print_number(file, tensor->dtype,
                    px_get_number(tensor->dtype, buffer->data, row * width + c));
            fputs(c + 1 < width ? "," : "\r\n", file);
        }
    }
}

/* ---- .npy ---- */

/* Counts the characters of valid UTF-8. With a file, it also writes them as UTF-32. */
static int widen(const char *text, FILE *file)
{
    int count = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; count++) {
        const int more = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
        uint32_t code = *at++ & (more ? 0x3Fu >> more : 0x7Fu);
        for (int i = 0; i < more; i++) code = code << 6 | (*at++ & 0x3Fu);
        if (file) fwrite(&code, sizeof code, 1, file);
    }
    return count;
}

static int longest_label(const px_column *column)
{
    int most = 1;
    for (int i = 0; i < column->label_count; i++) {
        const int length = widen(column->labels[i], NULL);
        most = length > most ? length : most;
    }
    return most;
}

void px_write_npy_table(const px_sink *sink, const px_tensor_info *tensor, const px_buffer *buffer)
{
    const int width = tensor->fixed[1];
    const int64_t rows = row_count(buffer);
    int *const lengths = px_allocate(sizeof(int) * (size_t)width);
    char *description;
    size_t size;
    FILE *const text = open_memstream(&description, &size);
    if (!text) px_die(PX_FAILED, sink->path, "there isn't enough memory");
    for (int c = 0; c < width; c++) {
        const px_column *const column = &tensor->columns[c];
        fputs(c ? ", ('" : "[('", text);
        for (const unsigned char *at = (const unsigned char *)column->name; *at; at++)
            if (*at < ' ' || strchr("'\\", *at)) fprintf(text, "\\x%02x", *at);
            else putc(*at, text);
        lengths[c] = longest_label(column);
        if (column->label_count) fprintf(text, "', '<U%d')", lengths[c]);
        else fprintf(text, "', '%c%s')", px_dtype_bytes(column->dtype) > 1 ? '<' : '|',
            px_npy_codes[column->dtype]);
    }
    putc(']', text);
    fclose(text);
    px_write_npy_header(sink->file, description, 1, &rows);
    void *const element = px_allocate(sizeof(double));
    for (int64_t row = 0; row < rows; row++)
        for (int c = 0; c < width; c++) {
            const px_column *const column = &tensor->columns[c];
            const double cell = ((const double *)px_row_at(tensor, buffer, 1 + row))[c];
            if (column->label_count) {
                for (int i = widen(label(column, cell), sink->file); i < lengths[c]; i++)
                    fwrite("\0\0\0", 4, 1, sink->file);
            } else {
                px_put_number(column->dtype, element, 0, cell);
                fwrite(element, (size_t)px_dtype_bytes(column->dtype), 1, sink->file);
            }
        }
    free(element);
    free(description);
    free(lengths);
}
