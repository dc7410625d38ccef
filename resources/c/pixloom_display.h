/* Composes an application's display frame: dense RGB bytes, cleared to black by the caller.
 * It gives the editor's pixels, and needs only the freestanding headers. */
#ifndef PIXLOOM_DISPLAY_H
#define PIXLOOM_DISPLAY_H

#include "pixloom_model.h"

/* The product is rounded by itself, as a fused multiply-add would give other levels. */
static inline unsigned px_level(double value, double black, double scale)
{
    volatile const double scaled = (value - black) * scale;
    const double level = scaled + 0.5;
    return level >= 255 ? 255 : level > 0 ? (unsigned)level : 0;
}

static inline double px_opaque(px_dtype dtype)
{
    switch (dtype) {
    case PX_U8: return UINT8_MAX;
    case PX_S8: return INT8_MAX;
    case PX_U16: return UINT16_MAX;
    case PX_S16: return INT16_MAX;
    case PX_U32: return UINT32_MAX;
    case PX_S32: return INT32_MAX;
    case PX_S64: return (double)INT64_MAX;
    default: return 1;
    }
}

/* Draws an image of up to four channels with its corner at (left, top), unscaled. u8 shows as it
 * is, and any other type is stretched over its finite values and zero. */
static inline void px_draw_pane(uint8_t *frame, int64_t frame_width, int64_t frame_height, int64_t left,
                                int64_t top, const px_tensor_info *tensor, const px_buffer *image)
{
    const px_dtype dtype = tensor->dtype;
    const int64_t height = image->shape[0], width = image->shape[1];
    const int channels = tensor->channels, colours = channels > 2 ? 3 : 1;
    double black = 0, white = 0;
    for (int64_t y = 0; y < height && dtype != PX_U8; y++)
        for (int64_t i = 0; i < width * channels; i++) {
            const double value = px_get_number(dtype, px_row_at(tensor, image, y), i);
            if (i % channels >= colours || value - value != 0) continue;
            black = value < black ? value : black;
            white = value > white ? value : white;
        }
    const double scale = white > black ? 255 / (white - black) : 0;
    const double alpha_scale = 255 / px_opaque(dtype);
    for (int64_t y = top < 0 ? -top : 0; y < height && top + y < frame_height; y++) {
        const uint8_t *const row = (const uint8_t *)px_row_at(tensor, image, y);
        for (int64_t x = left < 0 ? -left : 0; x < width && left + x < frame_width; x++) {
            uint8_t *const pixel = frame + 3 * ((top + y) * frame_width + left + x);
            const int64_t at = x * channels;
            const unsigned alpha = channels == colours ? 255
                : px_level(px_get_number(dtype, row, at + colours), 0, alpha_scale);
            for (int c = 0; c < 3; c++) {
                const int64_t i = at + (colours == 3 ? c : 0);
                const unsigned shown = dtype == PX_U8 ? row[i]
                    : px_level(px_get_number(dtype, row, i), black, scale);
                pixel[c] = (uint8_t)(alpha == 255 ? shown
                    : (shown * alpha + pixel[c] * (255 - alpha) + 127) / 255);
            }
        }
    }
}

#endif
