/* All that an executable needs beyond standard C. A port to another system replaces system.c.
 * A function that fails leaves the reason in errno. */
#ifndef PIXLOOM_EXECUTABLE_SYSTEM_H
#define PIXLOOM_EXECUTABLE_SYSTEM_H

#include <stdio.h>

#include "../pixloom_model.h"

/* Call it first. It gives the arguments in UTF-8, and has the standard files carry bytes unchanged. */
char **px_start_process(int *argc, char **argv);

/* ---- Memory, time and threads ---- */

/* Aligned to 64 bytes, or null. Give it back with px_free. */
void *px_try_allocate(size_t bytes);
void px_free(void *memory);

double px_milliseconds(void);

/* A pool of this many threads, or of one for each core if that is 0. Null in a build without any. */
const px_pool *px_start_pool(int threads);
void px_stop_pool(void);

/* ---- Interruption ---- */

/* From now on, Ctrl-C and a closed pipe end a read or a write that waits, but not the process. */
void px_catch_signals(void);
/* The signal that was caught, or 0. */
int px_caught_signal(void);

/* ---- Files. The path "-" is the standard input or output. ---- */

FILE *px_open_for_reading(const char *path);

/* Whether it is a pipe or a device, whose bytes can't be read again. */
bool px_is_stream(FILE *file);

/* Whether writing to `path` would overwrite `other`. `standard` is what "-" means as `other`. */
bool px_same_file(const char *path, const char *other, FILE *standard);

/* A plain file is written under a temporary name, so that it appears whole or not at all. */
typedef struct {
    FILE *file;
    char *temporary, *target; /* null for a pipe or a device */
} px_new_file;

bool px_create_file(px_new_file *created, const char *path);
bool px_keep_file(px_new_file *created);
void px_discard_file(px_new_file *created);

/* ---- A framebuffer, such as /dev/fb0 ---- */

bool px_is_framebuffer(const char *path);
/* Shows dense RGB bytes at its top left. Gives null, or why it can't. */
const char *px_show_on_framebuffer(const char *path, const uint8_t *pixels, int64_t width, int64_t height);

#endif
