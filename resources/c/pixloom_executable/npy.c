/* Reads and writes NumPy's .npy files. */
#include "npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *const npy_codes[] = {
    [PX_BOOL] = "b1", [PX_U8] = "u1",  [PX_S8] = "i1",  [PX_U16] = "u2", [PX_S16] = "i2",
    [PX_U32] = "u4",  [PX_S32] = "i4", [PX_S64] = "i8", [PX_F32] = "f4", [PX_F64] = "f8",
    [PX_U64] = "u8",
};

/* ---- Reading ---- */

static const char *header_value(const px_input *input, const char *header, const char *key)
{
    const char *at = strstr(header, key);
    if (!at || !(at = strchr(at, ':'))) px_die(PX_FAILED, input->path, "its header has no %s", key);
    return at + 1 + strspn(at + 1, " ");
}

static void undo_fortran_order(px_input *input)
{
    const px_array *const from = &input->array;
    const size_t size = (size_t)px_dtype_bytes(from->dtype);
    px_resize(input, &input->spare, from->dtype, from->rank, from->shape);
    for (int64_t i = 0, count = px_element_count(from); i < count; i++) {
        int64_t rest = i, to = 0;
        for (int axis = 0; axis < from->rank; rest /= from->shape[axis++])
            to = to * from->shape[axis] + rest % from->shape[axis];
        memcpy((char *)input->spare.data + (size_t)to * size, (char *)from->data + (size_t)i * size, size);
    }
    px_swap_arrays(input);
}

void px_read_npy(px_input *input)
{
    unsigned char start[10] = {0};
    char header[4096];
    px_read_bytes(input, start, 6);
    if (memcmp(start, "UMPY", 4)) px_die(PX_FAILED, input->path, "it is no .npy file");
    px_read_bytes(input, start + 6, start[4] == 1 ? 2 : 4);
    const size_t length = start[6] | (size_t)start[7] << 8;
    if (length >= sizeof header || start[8] || start[9])
        px_die(PX_FAILED, input->path, "its header is too long for a plain array");
    px_read_bytes(input, header, length);
    header[length] = 0;
    char order = 0, code[4] = "";
    sscanf(header_value(input, header, "descr"), "'%c%3[^']", &order, code);
    int dtype = 0, rank = 0;
    const int known = sizeof npy_codes / sizeof *npy_codes;
    while (dtype < known && !(npy_codes[dtype] && !strcmp(code, npy_codes[dtype]))) dtype++;
    if (dtype == known) px_die(PX_FAILED, input->path, "its dtype is no element type of Pixloom's");
    int64_t shape[5];
    for (const char *at = header_value(input, header, "shape");
            isdigit((unsigned char)*(at += strspn(at, "(, ")));) {
        if (rank == 5) px_die(PX_FAILED, input->path, "it has too many dimensions");
        shape[rank++] = strtoll(at, NULL, 10);
        at += strspn(at, "0123456789");
    }
    px_resize(input, &input->array, (px_dtype)dtype, rank, shape);
    px_read_elements(input, order == '>');
    if (*header_value(input, header, "fortran_order") == 'T') undo_fortran_order(input);
    input->contents.is_bands = true;
}

/* ---- Writing ---- */

static void write_npy_header(FILE *file, const char *description, int rank, const int64_t *shape)
{
    char sizes[128] = "";
    for (int i = 0, at = 0; i < rank; i++)
        at += snprintf(sizes + at, sizeof sizes - (size_t)at, "%s%lld%s", i ? " " : "", (long long)shape[i],
                       i + 1 < rank || !i ? "," : "");
#define NPY_HEADER "{'descr': %s, 'fortran_order': False, 'shape': (%s), }"
    const int length = snprintf(NULL, 0, NPY_HEADER, description, sizes);
    bool plain = length < 65000; /* version 3 has room for more, and is UTF-8 */
    for (const char *at = description; *at; at++) plain &= !(*at & 0x80);
    const int start = plain ? 10 : 12, padded = (start + length + 64) / 64 * 64 - start;
    const unsigned char head[] = {0x93, 'N', 'U', 'M', 'P', 'Y', plain ? 1 : 3, 0, (unsigned char)padded,
                                  (unsigned char)(padded >> 8), (unsigned char)(padded >> 16), 0};
    fwrite(head, 1, (size_t)start, file);
    fprintf(file, NPY_HEADER "%*s", description, sizes, padded - length, "\n");
}

/* Such as '<u2', with its quotes. Gives its length, which is below 8. */
static int describe_dtype(char *text, px_dtype dtype)
{
    return snprintf(text, 8, "'%c%.2s'", px_dtype_bytes(dtype) > 1 ? '<' : '|', npy_codes[dtype]);
}

static void write_array(const px_output *output, const px_buffer *frame)
{
    const px_tensor_info *const tensor = output->tensor;
    int64_t shape[5];
    char description[8];
    for (int i = 0; i < tensor->rank; i++) shape[i] = frame->shape[i];
    shape[tensor->rank] = tensor->channels;
    describe_dtype(description, tensor->dtype);
    write_npy_header(output->created.file, description, tensor->rank + (tensor->channels > 1), shape);
    px_write_rows(output, frame, false);
}

/* Counts the characters of valid UTF-8. With a file, it also writes them as UTF-32. */
static int to_utf32(const char *text, FILE *file)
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
        const int length = to_utf32(column->labels[i], NULL);
        most = length > most ? length : most;
    }
    return most;
}

/* A structured dtype as Python writes it. `lengths` are those of the columns of text. */
static char *describe_columns(const px_tensor_info *table, const int *lengths)
{
    size_t size = 2;
    for (int c = 0; c < table->column_count; c++) size += 4 * strlen(table->columns[c].name) + 32;
    char *const description = px_allocate(size), *end = description;
    for (int c = 0; c < table->column_count; c++) {
        const px_column *const column = &table->columns[c];
        end += snprintf(end, 8, "%s('", c ? ", " : "[");
        for (const unsigned char *at = (const unsigned char *)column->name; *at; at++)
            end += snprintf(end, 5, *at < ' ' || strchr("'\\", *at) ? "\\x%02x" : "%c", *at);
        end += snprintf(end, 4, "', ");
        if (column->label_count) end += snprintf(end, 16, "'<U%d'", lengths[c]);
        else end += describe_dtype(end, column->dtype);
        *end++ = ')';
    }
    strcpy(end, "]");
    return description;
}

static void write_table(const px_output *output, const px_buffer *frame)
{
    FILE *const file = output->created.file;
    const px_tensor_info *const table = output->tensor;
    const int columns = table->column_count;
    const int64_t rows = px_table_length(frame);
    int *const lengths = px_allocate(sizeof(int) * (size_t)columns);
    for (int c = 0; c < columns; c++) lengths[c] = longest_label(&table->columns[c]);
    char *const description = describe_columns(table, lengths);
    write_npy_header(file, description, 1, &rows);
    for (int64_t row = 0; row < rows; row++)
        for (int c = 0; c < columns; c++) {
            const px_column *const column = &table->columns[c];
            const void *const cell = px_cell(table, frame, row, c);
            if (column->label_count) {
                for (int i = to_utf32(px_label(column, cell), file); i < lengths[c]; i++)
                    fwrite("\0\0\0", 4, 1, file);
            } else {
                fwrite(cell, (size_t)px_dtype_bytes(column->dtype), 1, file);
            }
        }
    px_free(description);
    px_free(lengths);
}

void px_write_npy(const px_output *output, const px_buffer *frame)
{
    if (output->tensor->columns) write_table(output, frame);
    else write_array(output, frame);
}
