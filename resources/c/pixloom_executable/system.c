/* The system layer: what is the same on every system, around the part for POSIX or for Windows. */
#ifdef _WIN32
#include "system_windows.c"
#else
#include "system_posix.c"
#endif

#ifndef PX_THREADS
#define PX_THREADS 1
#endif
#if PX_THREADS
#include "../pixloom_threads.h"
#endif

/* ---- Threads ---- */

#if PX_THREADS
static px_threads process_threads;

const px_pool *px_start_pool(int threads)
{
    px_threads_start(&process_threads, threads ? threads : core_count());
    return &process_threads.pool;
}

void px_stop_pool(void)
{
    px_threads_stop(&process_threads);
}
#else
const px_pool *px_start_pool(int threads)
{
    (void)threads;
    return NULL;
}

void px_stop_pool(void) {}
#endif

/* ---- Files ---- */

FILE *px_open_for_reading(const char *path)
{
    return strcmp(path, "-") ? open_file(path, "rb") : stdin;
}

/* The temporary file lies beside its target, as a rename can't leave a file system. */
static void create_temporary(px_new_file *created)
{
    const char *const slash = strrchr(created->target, FOLDER_SEPARATOR);
    const int folder = slash ? (int)(slash + 1 - created->target) : 0;
    char *const name = malloc((size_t)folder + 64);
    if (!name) return;
    snprintf(name, (size_t)folder + 64, "%.*s.pixloom-partial-%ld-%p", folder, created->target,
             process_number(), (void *)created);
    if ((created->file = open_file(name, "wbx"))) created->temporary = name;
    else free(name);
}

bool px_create_file(px_new_file *created, const char *path)
{
    if (!strcmp(path, "-")) created->file = stdout;
    else if (is_device(path)) created->file = open_file(path, "ab");
    else if ((created->target = writable_target(path))) create_temporary(created);
    if (created->temporary) copy_permissions(path, created->file);
    return created->file;
}

static void forget_file(px_new_file *created)
{
    free(created->temporary);
    free(created->target);
    *created = (px_new_file){0};
}

bool px_keep_file(px_new_file *created)
{
    if (!created->temporary) return true;
    FILE *const file = created->file;
    created->file = NULL;
    if (fclose(file) || replace_file(created->temporary, created->target)) return false;
    forget_file(created);
    return true;
}

void px_discard_file(px_new_file *created)
{
    if (!created->temporary) return;
    if (created->file) fclose(created->file);
    remove_file(created->temporary);
    forget_file(created);
}

/* ---- A framebuffer ---- */

#ifdef __linux__

/* A path such as /dev/fb0 counts even if it can't be opened, so that no file is made in its place. */
bool px_is_framebuffer(const char *path)
{
    struct stat status;
    struct fb_var_screeninfo mode;
    const bool opens_at_once = !stat(path, &status) && !S_ISFIFO(status.st_mode);
    const int device = opens_at_once ? open(path, O_WRONLY) : -1;
    if (device < 0) return !strncmp(path, "/dev/fb", 7);
    const bool answers = !ioctl(device, FBIOGET_VSCREENINFO, &mode);
    close(device);
    return answers;
}

static uint32_t in_field(uint32_t byte, struct fb_bitfield field)
{
    return field.length ? byte * 0x01010101u >> (32 - field.length) << field.offset : 0;
}

static const char *draw_on_device(int device, const uint8_t *pixels, int64_t width, int64_t height)
{
    struct fb_var_screeninfo mode;
    struct fb_fix_screeninfo fixed;
    if (ioctl(device, FBIOGET_VSCREENINFO, &mode) || ioctl(device, FBIOGET_FSCREENINFO, &fixed))
        return strerror(errno);
    const size_t size = mode.bits_per_pixel / 8;
    if (size < 2 || size > 4 || fixed.type != FB_TYPE_PACKED_PIXELS
        || (fixed.visual != FB_VISUAL_TRUECOLOR && fixed.visual != FB_VISUAL_DIRECTCOLOR))
        return "the framebuffer must be in true colour, with 16, 24 or 32 bits a pixel";
    const size_t shown = width < mode.xres ? (size_t)width : mode.xres;
    uint8_t *const row = malloc(shown * size + sizeof(uint32_t));
    const char *fault = row ? NULL : strerror(errno);
    for (int64_t y = 0; y < height && y < mode.yres && !fault; y++) {
        const uint8_t *rgb = pixels + 3 * y * width;
        for (size_t x = 0; x < shown; x++, rgb += 3) {
            const uint32_t pixel = in_field(rgb[0], mode.red) | in_field(rgb[1], mode.green)
                                 | in_field(rgb[2], mode.blue) | in_field(255, mode.transp);
            memcpy(row + x * size, &pixel, sizeof pixel);
        }
        const off_t at = (y + mode.yoffset) * fixed.line_length + (off_t)(mode.xoffset * size);
        if (pwrite(device, row, shown * size, at) != (ssize_t)(shown * size)) fault = strerror(errno);
    }
    free(row);
    return fault;
}

const char *px_show_on_framebuffer(const char *path, const uint8_t *pixels, int64_t width, int64_t height)
{
    const int device = open(path, O_WRONLY);
    if (device < 0) return strerror(errno);
    const char *const fault = draw_on_device(device, pixels, width, height);
    close(device);
    return fault;
}

#else

bool px_is_framebuffer(const char *path)
{
    (void)path;
    return false;
}

const char *px_show_on_framebuffer(const char *path, const uint8_t *pixels, int64_t width, int64_t height)
{
    (void)path, (void)pixels, (void)width, (void)height;
    return "only Linux has a framebuffer";
}

#endif
