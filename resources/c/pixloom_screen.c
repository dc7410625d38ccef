/* Shows a display frame on a Linux framebuffer, such as /dev/fb0. */
#include "pixloom_files.h"

#ifdef __linux__
#include <errno.h>
#include <fcntl.h>
#include <linux/fb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint32_t in_field(uint32_t byte, struct fb_bitfield field)
{
    return field.length ? byte * 0x01010101u >> (32 - field.length) << field.offset : 0;
}

static void draw(const char *path, int device, const struct fb_var_screeninfo *mode,
                 const uint8_t *pixels, int64_t width, int64_t height)
{
    struct fb_fix_screeninfo fixed;
    const size_t size = mode->bits_per_pixel / 8;
    if (ioctl(device, FBIOGET_FSCREENINFO, &fixed)) px_die(PX_FAILED, path, "%s", strerror(errno));
    if (size < 2 || size > 4 || fixed.type != FB_TYPE_PACKED_PIXELS
        || (fixed.visual != FB_VISUAL_TRUECOLOR && fixed.visual != FB_VISUAL_DIRECTCOLOR))
        px_die(PX_FAILED, path, "the framebuffer must be in true colour, with 16, 24 or 32 bits a pixel");
    const size_t shown = width < mode->xres ? (size_t)width : mode->xres;
    uint8_t *const row = px_allocate(shown * size + 4);
    for (int64_t y = 0; y < height && y < mode->yres; y++) {
        const uint8_t *rgb = pixels + 3 * y * width;
        for (size_t x = 0; x < shown; x++, rgb += 3) {
            const uint32_t pixel = in_field(rgb[0], mode->red) | in_field(rgb[1], mode->green)
                                 | in_field(rgb[2], mode->blue) | in_field(255, mode->transp);
            memcpy(row + x * size, &pixel, sizeof pixel);
        }
        const off_t at = (y + mode->yoffset) * fixed.line_length + (off_t)(mode->xoffset * size);
        if (pwrite(device, row, shown * size, at) != (ssize_t)(shown * size))
            px_die(PX_FAILED, path, "%s", strerror(errno));
    }
    free(row);
}

bool px_show(const char *path, const uint8_t *pixels, int64_t width, int64_t height)
{
    struct stat status;
    struct fb_var_screeninfo mode;
    const bool opens = !stat(path, &status) && !S_ISFIFO(status.st_mode);
    const int device = opens ? open(path, O_WRONLY) : -1;
    if (device < 0 && !strncmp(path, "/dev/fb", 7)) px_die(PX_FAILED, path, "%s", strerror(errno));
    const bool is_screen = device >= 0 && !ioctl(device, FBIOGET_VSCREENINFO, &mode);
    if (is_screen) draw(path, device, &mode, pixels, width, pixels ? height : 0);
    if (device >= 0) close(device);
    return is_screen;
}

#else

bool px_show(const char *path, const uint8_t *pixels, int64_t width, int64_t height)
{
    (void)path, (void)pixels, (void)width, (void)height;
    return false;
}

#endif
