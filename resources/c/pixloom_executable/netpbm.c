/* Reads and writes Netpbm files. */
#include "netpbm.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* ---- Reading ---- */

/* The next word, past spaces and comments. It takes the one space that ends the word. */
static const char *next_word(const px_input *input, char *text, int most)
{
    int length = 0;
    for (int next; length < most && (next = getc(input->file)) != EOF;) {
        if (next == '#')
            while (next != '\n' && next != '\r' && next != EOF) next = getc(input->file);
        if (next != EOF && !isspace(next)) text[length++] = (char)next;
        else if (length) break;
    }
    if (!length) px_die(PX_FAILED, input->path, "it is truncated");
    text[length] = 0;
    return text;
}

static double next_number(const px_input *input, int most, double low, double high)
{
    char text[64], *end;
    const double value = strtod(next_word(input, text, most), &end);
    if (*end || !(value >= low && value <= high))
        px_die(PX_FAILED, input->path, "it is no valid Netpbm file: a number is out of range");
    return value;
}

static int64_t next_count(const px_input *input, double most)
{
    return (int64_t)next_number(input, 63, 1, most);
}

static void read_pfm(px_input *input, int64_t height, int64_t width, int64_t channels)
{
    const bool big_endian = next_number(input, 63, -1e300, 1e300) >= 0;
    px_resize_image(input, &input->array, PX_F32, height, width, channels);
    px_read_elements(input, big_endian);
    px_resize_image(input, &input->spare, PX_F32, height, width, channels);
    const size_t row = sizeof(float) * (size_t)(width * channels);
    for (int64_t y = 0; y < height; y++) /* its rows run from the bottom up */
        memcpy((char *)input->spare.data + (size_t)y * row,
            (char *)input->array.data + (size_t)(height - 1 - y) * row, row);
    px_swap_arrays(input);
}

typedef struct {
    int64_t width, height, channels, maxval;
} netpbm_header;

static netpbm_header read_pam_header(px_input *input)
{
    netpbm_header header = {.channels = 1};
    input->contents.is_bands = true;
    for (char key[64]; strcmp(next_word(input, key, 63), "ENDHDR");) {
        if (!strcmp(key, "WIDTH")) header.width = next_count(input, INT32_MAX);
        if (!strcmp(key, "HEIGHT")) header.height = next_count(input, INT32_MAX);
        if (!strcmp(key, "DEPTH")) header.channels = next_count(input, 512);
        if (!strcmp(key, "MAXVAL")) header.maxval = next_count(input, 65535);
        if (strstr(key, "_ALPHA")) input->contents.is_bands = false;
        if (!strncmp(key, "CMYK", 4)) px_die(PX_FAILED, input->path, "it is CMYK; convert it to RGB");
    }
    if (!header.maxval) px_die(PX_FAILED, input->path, "its header has no MAXVAL");
    return header;
}

static void read_samples(px_input *input, int magic, int64_t width)
{
    const px_array *const array = &input->array;
    uint8_t *const bytes = array->data;
    const int64_t samples = px_element_count(array);
    if (magic <= '3') { /* as text, where a bitmap's digits need no spaces */
        const double most = array->dtype == PX_U8 ? UINT8_MAX : UINT16_MAX;
        for (int64_t i = 0; i < samples; i++)
            px_put_number(array->dtype, bytes, i, next_number(input, magic == '1' ? 1 : 63, 0, most));
    } else if (magic == '4') {
        uint8_t packed = 0;
        for (int64_t i = 0; i < samples; i++) {
            if (i % width % 8 == 0) px_read_bytes(input, &packed, 1);
            bytes[i] = packed >> (7 - i % width % 8) & 1;
        }
    } else {
        px_read_elements(input, true);
    }
}

void px_read_netpbm(px_input *input, int magic)
{
    const bool is_bitmap = magic == '1' || magic == '4';
    netpbm_header header = {.channels = strchr("36F", magic) ? 3 : 1};
    if (magic == '7') {
        header = read_pam_header(input);
    } else {
        header.width = next_count(input, INT32_MAX);
        header.height = next_count(input, INT32_MAX);
        if (magic == 'f' || magic == 'F') {
            read_pfm(input, header.height, header.width, header.channels);
            return;
        }
        header.maxval = is_bitmap ? 1 : next_count(input, 65535);
    }
    const int maxval = (int)header.maxval;
    px_array *const array = &input->array;
    px_resize_image(input, array, maxval > 255 ? PX_U16 : PX_U8, header.height, header.width,
                    header.channels);
    read_samples(input, magic, header.width);
    if (maxval == UINT8_MAX || maxval == UINT16_MAX) return;
    const uint32_t largest = px_largest(array);
    if (largest > (uint32_t)maxval)
        px_die(PX_FAILED, input->path, "it holds the value %lu, which is past its maxval of %d",
               (unsigned long)largest, maxval);
    if (maxval > 255) {
        input->contents.white = maxval;
        return;
    }
    uint8_t *const bytes = array->data; /* fewer than 8 bits are widened to 8 */
    for (int64_t i = 0, samples = px_element_count(array); i < samples; i++) {
        const int value = is_bitmap ? !bytes[i] : bytes[i]; /* in a bitmap, 1 is ink */
        bytes[i] = (uint8_t)((value * 255 + maxval / 2) / maxval);
    }
}

/* ---- Writing ---- */

/* The image's white, unless a sample is past that, or it would make the samples single bytes. */
static int maxval_for(const px_output *output, const px_buffer *frame)
{
    const px_tensor_info *const tensor = output->tensor;
    if (tensor->dtype == PX_U8) return UINT8_MAX;
    if (output->white <= UINT8_MAX) return UINT16_MAX;
    bool fits = true;
    for (int64_t y = 0; y < frame->shape[0]; y++) {
        const uint16_t *const row = px_row_at(tensor, frame, y);
        for (int64_t i = 0; i < (int64_t)frame->shape[1] * tensor->channels; i++)
            fits &= row[i] <= output->white;
    }
    return fits ? output->white : UINT16_MAX;
}

void px_write_pnm(const px_output *output, const px_buffer *frame)
{
    fprintf(output->created.file, "P%d\n%d %d\n%d\n", output->tensor->channels == 1 ? 5 : 6,
            (int)frame->shape[1], (int)frame->shape[0], maxval_for(output, frame));
    px_write_rows(output, frame, true);
}

void px_write_pam(const px_output *output, const px_buffer *frame)
{
    static const char *const tuple_types[] = {"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
    FILE *const file = output->created.file;
    const int channels = output->tensor->channels;
    fprintf(file, "P7\nWIDTH %d\nHEIGHT %d\nDEPTH %d\nMAXVAL %d\n", (int)frame->shape[1],
            (int)frame->shape[0], channels, maxval_for(output, frame));
    if (channels % 2 || output->has_alpha) fprintf(file, "TUPLTYPE %s\n", tuple_types[channels - 1]);
    fputs("ENDHDR\n", file);
    px_write_rows(output, frame, true);
}
