/* The part of system.c for Windows. The rest of the executable has its paths and texts in UTF-8. */
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#define NOGDI
#include "system.h"

#include <windows.h>

#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <malloc.h>
#include <shellapi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define FOLDER_SEPARATOR '\\'

/* ---- Text ---- */

typedef struct {
    wchar_t text[32768]; /* the longest that Windows has */
} wide_path;

/* Empty if it is too long, so that no file is found. */
static const wchar_t *widened(wide_path *wide, const char *path)
{
    if (!MultiByteToWideChar(CP_UTF8, 0, path, -1, wide->text, ARRAYSIZE(wide->text))) wide->text[0] = 0;
    return wide->text;
}

/* In memory from malloc, or null. */
static char *narrowed(const wchar_t *text)
{
    const int bytes = WideCharToMultiByte(CP_UTF8, 0, text, -1, NULL, 0, NULL, NULL);
    char *const narrow = malloc((size_t)bytes);
    if (narrow) WideCharToMultiByte(CP_UTF8, 0, text, -1, narrow, bytes, NULL, NULL);
    return narrow;
}

/* The arguments of main have lost every character outside the user's code page. */
char **px_start_process(int *argc, char **argv)
{
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
    wchar_t **const wide = CommandLineToArgvW(GetCommandLineW(), argc);
    if (!wide || !(argv = calloc((size_t)*argc + 1, sizeof *argv))) abort();
    for (int i = 0; i < *argc; i++)
        if (!(argv[i] = narrowed(wide[i]))) abort();
    LocalFree(wide);
    return argv;
}

/* ---- Memory and time ---- */

void *px_try_allocate(size_t bytes)
{
    return _aligned_malloc((bytes / 64 + 1) * 64, 64);
}

void px_free(void *memory)
{
    _aligned_free(memory);
}

double px_milliseconds(void)
{
    LARGE_INTEGER now, in_a_second;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&in_a_second);
    return (double)now.QuadPart * 1e3 / (double)in_a_second.QuadPart;
}

static inline int core_count(void)
{
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return (int)system.dwNumberOfProcessors;
}

/* ---- Interruption ---- */

static volatile LONG caught_signal;
static HANDLE main_thread;

/* Windows calls it on a thread of its own. */
static BOOL WINAPI note_signal(DWORD event)
{
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) return FALSE;
    caught_signal = SIGINT;
    CancelSynchronousIo(main_thread);
    return TRUE;
}

void px_catch_signals(void)
{
    main_thread = OpenThread(THREAD_TERMINATE, FALSE, GetCurrentThreadId());
    SetConsoleCtrlHandler(note_signal, TRUE);
}

int px_caught_signal(void)
{
    return (int)caught_signal;
}

/* ---- Files ---- */

static wide_path first, second; /* too large for the stack; only the main thread has files */

static HANDLE handle_of(FILE *file)
{
    return (HANDLE)_get_osfhandle(_fileno(file));
}

bool px_is_stream(FILE *file)
{
    return GetFileType(handle_of(file)) != FILE_TYPE_DISK;
}

static FILE *open_file(const char *path, const char *mode)
{
    return _wfopen(widened(&first, path), widened(&second, mode));
}

static int replace_file(const char *from, const char *to)
{
    if (MoveFileExW(widened(&first, from), widened(&second, to), MOVEFILE_REPLACE_EXISTING)) return 0;
    errno = EACCES; /* usually another program has it open */
    return -1;
}

static void remove_file(const char *path)
{
    _wremove(widened(&first, path));
}

/* In memory from malloc, or null. */
static char *full_path(const char *path)
{
    const DWORD length = GetFullPathNameW(widened(&first, path), ARRAYSIZE(second.text), second.text, NULL);
    if (length && length < ARRAYSIZE(second.text)) return narrowed(second.text);
    errno = ENOENT;
    return NULL;
}

/* Such as NUL or a named pipe, whose full paths all start alike. */
static bool is_device(const char *path)
{
    char *const full = full_path(path);
    const bool found = full && !strncmp(full, "\\\\.\\", 4);
    free(full);
    return found;
}

/* The file that a path names, in memory from malloc; or null if it is protected. */
static char *writable_target(const char *path)
{
    const bool is_protected = !_waccess(widened(&first, path), 0) && _waccess(first.text, 2);
    return is_protected ? NULL : full_path(path);
}

static bool identify(const char *path, FILE *standard, BY_HANDLE_FILE_INFORMATION *identity)
{
    if (!strcmp(path, "-")) return GetFileInformationByHandle(handle_of(standard), identity);
    const DWORD shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    const HANDLE file = CreateFileW(widened(&first, path), 0, shared, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return false;
    const bool known = GetFileInformationByHandle(file, identity);
    CloseHandle(file);
    return known;
}

bool px_same_file(const char *path, const char *other, FILE *standard)
{
    BY_HANDLE_FILE_INFORMATION a, b;
    if (!strcmp(path, "-") || is_device(path) || is_device(other)) return false;
    if (!identify(path, standard, &a)) return !_stricmp(path, other);
    return identify(other, standard, &b) && a.dwVolumeSerialNumber == b.dwVolumeSerialNumber
        && a.nFileIndexHigh == b.nFileIndexHigh && a.nFileIndexLow == b.nFileIndexLow;
}

/* A new file takes the permissions of its folder. */
static void copy_permissions(const char *from, FILE *to) { (void)from, (void)to; }

static long process_number(void) { return (long)GetCurrentProcessId(); }
