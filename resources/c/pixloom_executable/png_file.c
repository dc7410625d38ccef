/* PNG files, where libpng is installed. */
#include "png_file.h"

#if PX_PNG
#include <png.h>
#include <string.h>

static void on_png_error(png_structp png, png_const_charp message)
{
    px_die(PX_FAILED, png_get_error_ptr(png), "%s", message);
}

static void on_png_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void read_png_bytes(png_structp png, png_bytep to, size_t bytes)
{
    px_read_bytes(png_get_io_ptr(png), to, bytes);
}

static uint32_t exif_number(const png_byte *exif, uint64_t at, int bytes)
{
    uint32_t value = 0;
    for (int i = 0; i < bytes; i++)
        value = value << 8 | exif[at + (uint64_t)(exif[0] == 'M' ? i : bytes - 1 - i)];
    return value;
}

/* The EXIF orientation, from 1 to 8. */
static uint32_t orientation(png_structp png, png_infop info)
{
    png_uint_32 size = 0;
    png_bytep exif = NULL;
#ifdef PNG_eXIf_SUPPORTED
    png_get_eXIf_1(png, info, &size, &exif);
#endif
    uint64_t at = size >= 8 ? exif_number(exif, 4, 4) : size;
    for (uint32_t left = at + 2 <= size ? exif_number(exif, at, 2) : 0; left && at + 14 <= size;
            left--, at += 12)
        if (exif_number(exif, at + 2, 2) == 0x112) return exif_number(exif, at + 10, 2);
    return 1;
}

static void turn_upright(px_input *input, uint32_t orientation, int channels)
{
    const px_array *const from = &input->array;
    const int64_t height = from->shape[0], width = from->shape[1];
    const bool transposed = orientation > 4;
    const bool mirror_x = 0x18C >> orientation & 1, mirror_y = 0xD8 >> orientation & 1;
    const size_t pixel = (size_t)(channels * px_dtype_bytes(from->dtype));
    px_resize_image(input, &input->spare, from->dtype, transposed ? width : height,
                    transposed ? height : width, channels);
    for (int64_t y = 0; y < height; y++)
        for (int64_t x = 0; x < width; x++) {
            const int64_t to = transposed ? x * height + y : y * width + x;
            const int64_t at = (mirror_y ? height - 1 - y : y) * width + (mirror_x ? width - 1 - x : x);
            memcpy((char *)input->spare.data + to * pixel, (char *)from->data + at * pixel, pixel);
        }
    px_swap_arrays(input);
}

void px_read_png(px_input *input)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)input->path,
        on_png_error, on_png_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info) px_die(PX_FAILED, input->path, "libpng can't be started");
    png_set_read_fn(png, input, read_png_bytes);
    png_set_sig_bytes(png, 2);
    png_set_user_limits(png, PX_MAX_SIDE, PX_MAX_SIDE);
    png_read_info(png, info);
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const int64_t height = png_get_image_height(png, info);
    const int channels = png_get_channels(png, info);
    px_resize_image(input, &input->array, png_get_bit_depth(png, info) == 16 ? PX_U16 : PX_U8, height,
                    png_get_image_width(png, info), channels);
    const size_t row_bytes = png_get_rowbytes(png, info);
    for (int64_t i = 0; i < passes * height; i++)
        png_read_row(png, (png_bytep)input->array.data + (size_t)(i % height) * row_bytes, NULL);
    const uint32_t turned = orientation(png, info);
    const png_uint_32 across = png_get_x_pixels_per_meter(png, info), down = png_get_y_pixels_per_meter(png, info);
    if (across && down) {
        const bool transposed = turned >= 5 && turned <= 8;
        input->contents.pixel_metres[transposed] = 1.0 / across;
        input->contents.pixel_metres[!transposed] = 1.0 / down;
    }
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    if (turned >= 2 && turned <= 8) turn_upright(input, turned, channels);
}

void px_write_png(const px_output *output, const px_buffer *frame)
{
    const px_tensor_info *const tensor = output->tensor;
    static const int kinds[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
        PNG_COLOR_TYPE_RGBA};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)output->path,
        on_png_error, on_png_warning);
    png_infop info = png ? png_create_info_struct(png) : NULL;
    if (!info) px_die(PX_FAILED, output->path, "libpng can't be started");
    png_init_io(png, output->created.file);
    png_set_user_limits(png, INT32_MAX, INT32_MAX);
    png_set_compression_level(png, 1);
    png_set_filter(png, 0, PNG_FILTER_UP);
    png_set_IHDR(png, info, (png_uint_32)frame->shape[1], (png_uint_32)frame->shape[0],
                 tensor->dtype == PX_U8 ? 8 : 16, kinds[tensor->channels - 1], PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    png_set_swap(png);
    for (int64_t y = 0; y < frame->shape[0]; y++) png_write_row(png, px_row_at(tensor, frame, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}

#else

void px_read_png(px_input *input)
{
    px_die(PX_FAILED, input->path, "this executable was built without libpng; give it Netpbm or .npy");
}

void px_write_png(const px_output *output, const px_buffer *frame)
{
    const px_tensor_info *const tensor = output->tensor;
    (void)frame;
    px_die(PX_FAILED, output->path, "%s can't be written without libpng", tensor->name);
}

#endif
