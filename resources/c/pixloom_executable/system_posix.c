/* The part of system.c for POSIX, and for WASI, which has no signals, threads or permissions. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE
#endif
#include "system.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifndef __wasi__
#include <signal.h>
#include <sys/mman.h>
#endif
#ifdef __linux__
#include <linux/fb.h>
#include <sys/ioctl.h>
#endif

#define FOLDER_SEPARATOR '/'

char **px_start_process(int *argc, char **argv)
{
    (void)argc;
#ifdef __wasi__ /* it has no working folder but the one that its host names */
    if (getenv("PWD")) chdir(getenv("PWD"));
#endif
    return argv;
}

/* ---- Memory and time ---- */

void *px_try_allocate(size_t bytes)
{
    const size_t huge_page = 2 << 20, alignment = bytes < huge_page ? 64 : huge_page;
    const size_t whole = (bytes / alignment + 1) * alignment;
    void *const memory = aligned_alloc(alignment, whole);
#ifdef MADV_HUGEPAGE
    if (memory && alignment == huge_page) madvise(memory, whole, MADV_HUGEPAGE); /* fewer TLB misses */
#endif
    return memory;
}

void px_free(void *memory)
{
    free(memory);
}

double px_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static inline int core_count(void)
{
    return (int)sysconf(_SC_NPROCESSORS_ONLN);
}

/* ---- Interruption ---- */

#ifdef __wasi__
void px_catch_signals(void) {}

int px_caught_signal(void)
{
    return 0;
}
#else
static volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
    caught_signal = number;
}

void px_catch_signals(void)
{
    const struct sigaction action = {.sa_handler = note_signal}; /* with no SA_RESTART */
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
}

int px_caught_signal(void)
{
    return caught_signal;
}
#endif

/* ---- Files ---- */

bool px_is_stream(FILE *file)
{
    return lseek(fileno(file), 0, SEEK_CUR) < 0;
}

bool px_same_file(const char *path, const char *other, FILE *standard)
{
    struct stat a, b;
    if (!strcmp(path, "-")) return false;
    if (stat(path, &a)) return !strcmp(path, other);
    return S_ISREG(a.st_mode) && !(strcmp(other, "-") ? stat(other, &b) : fstat(fileno(standard), &b))
        && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static FILE *open_file(const char *path, const char *mode) { return fopen(path, mode); }
static int replace_file(const char *from, const char *to) { return rename(from, to); }
static void remove_file(const char *path) { remove(path); }

/* Whether it must be written where it is, like a pipe or a file that is open already. */
static bool is_device(const char *path)
{
    struct stat status;
    const bool is_open_already = !strncmp(path, "/dev/fd/", 8) || !strcmp(path, "/dev/stdout");
    return !stat(path, &status) && (!S_ISREG(status.st_mode) || is_open_already);
}

/* The file that a path leads to, in memory from malloc; or null if it is protected. */
static char *writable_target(const char *path)
{
    if (access(path, F_OK)) return strdup(path);
    return access(path, W_OK) ? NULL : realpath(path, NULL);
}

#ifdef __wasi__
static void copy_permissions(const char *from, FILE *to) { (void)from, (void)to; }

/* It has no process numbers, so the time tells its runs apart. */
static long process_number(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_nsec;
}
#else
static void copy_permissions(const char *from, FILE *to)
{
    struct stat old;
    if (!stat(from, &old)) fchmod(fileno(to), old.st_mode & 0777);
}

static long process_number(void) { return (long)getpid(); }
#endif
