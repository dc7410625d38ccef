/* The firmware of a check on a Cortex-M: runs the library LIBRARY on frames from the host.
 *
 * job.bin:     the numbers of pixel sizes and of frames; for each pixel size, its variable's position
 *              and two doubles; for each frame, four sizes for each input, and then their elements.
 * results.bin: for each try of a frame, a `struct outcome`. After a success come four sizes and the
 *              elements for each output, and after a failure the fault's values and its two texts.
 *
 * Whole numbers have 32 bits. */
#include HEADER

#define JOINED(a, b) a##b
#define NAMED(library, suffix) JOINED(library, suffix)

extern uint32_t stack_bottom[], stack_top[];
extern unsigned char ram_start[], ram_end[];

static NAMED(LIBRARY, _context) context;
static px_graph *const graph = &context.graph;

/* ---- The host's files, through Arm's semihosting ---- */

enum { HOST_OPEN = 0x01, HOST_WRITE = 0x05, HOST_READ = 0x06, HOST_EXIT = 0x20 };
enum { MODE_READ = 1, MODE_WRITE = 5, APPLICATION_EXIT = 0x20026 };

static uintptr_t job, results;

static uintptr_t call_host(uintptr_t operation, uintptr_t a, uintptr_t b, uintptr_t c)
{
    const uintptr_t block[] = {a, b, c};
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *argument __asm__("r1") = block;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(argument) : "memory");
    return result;
}

static _Noreturn void stop(uintptr_t status)
{
    for (;;) call_host(HOST_EXIT, APPLICATION_EXIT, status, 0);
}

static size_t length_of(const char *text)
{
    size_t length = 0;
    while (text[length]) length++;
    return length;
}

static void take(void *data, size_t bytes)
{
    if (call_host(HOST_READ, job, (uintptr_t)data, bytes)) stop(2);
}

static void give(const void *data, size_t bytes)
{
    if (call_host(HOST_WRITE, results, (uintptr_t)data, bytes)) stop(2);
}

static void give_text(const char *text)
{
    const size_t length = length_of(text);
    give(&length, sizeof length);
    give(text, length);
}

/* ---- A frame ---- */

#define UNUSED_STACK 0xA5C3E187u

static int64_t bytes_of(int tensor)
{
    const px_tensor_info *const info = &graph->model->tensors[tensor];
    return px_row_count(info, px_buffer_of(graph, tensor)) * px_row_bytes(info, px_buffer_of(graph, tensor));
}

/* The inputs lie at the end of the RAM, and all before them is the scratch area. Gives their bytes. */
static int64_t take_inputs(void)
{
    int count = 0;
    for (; graph->model->tensors[count].role == PX_INPUT; count++)
        take(px_buffer_of(graph, count)->shape, sizeof px_buffer_of(graph, count)->shape);
    int64_t bytes = 0;
    for (int i = 0; i < count; i++)
        if ((bytes += PX_ALIGNED(bytes_of(i))) < ram_end - ram_start)
            take(px_buffer_of(graph, i)->data = ram_end - bytes, (size_t)bytes_of(i));
    return bytes;
}

struct outcome {
    int32_t status, stack_bytes;
    int32_t is_repeated, padding; /* a table was full, and has been given more room */
    int64_t ram_bytes;            /* after a failure, what the next try would need */
};

/* Stops the firmware after a failure that more room in the tables won't cure. */
static bool try_frame(int64_t input_bytes)
{
    const int64_t scratch = ram_end - ram_start - input_bytes;
    volatile uint32_t *pointer, *word;
    __asm__ volatile("mov %0, sp" : "=r"(pointer));
    for (word = stack_bottom; word < pointer; word++) *word = UNUSED_STACK;
    const int status = scratch > 0 ? NAMED(LIBRARY, _run)(&context, ram_start, (size_t)scratch, NULL) : PX_ERROR_SCRATCH;
    for (word = stack_bottom; word < pointer && *word == UNUSED_STACK;) word++;
    struct outcome outcome = {status, 4 * (pointer - word), false, 0, input_bytes};
    if (!status) {
        give(&outcome, sizeof outcome);
        return true;
    }
    const px_fault fault = graph->fault;
    outcome.is_repeated = fault.full && px_graph_raise_capacity(graph);
    outcome.ram_bytes += (int64_t)NAMED(LIBRARY, _scratch_bytes)(&context, 1);
    give(&outcome, sizeof outcome);
    if (status == PX_ERROR_SCRATCH) stop(0);
    give(fault.values, sizeof fault.values);
    give_text(fault.where);
    give_text(fault.message);
    if (!outcome.is_repeated) stop(0);
    return false;
}

static void run_frame(void)
{
    const int64_t input_bytes = take_inputs();
    while (!try_frame(input_bytes)) {}
    for (int i = 0; i < graph->model->tensor_count; i++) {
        if (graph->model->tensors[i].role != PX_OUTPUT) continue;
        give(px_buffer_of(graph, i)->shape, sizeof px_buffer_of(graph, i)->shape);
        give(px_buffer_of(graph, i)->data, (size_t)bytes_of(i));
    }
}

static __attribute__((noinline)) void run_job(void)
{
    job = call_host(HOST_OPEN, (uintptr_t)"job.bin", MODE_READ, length_of("job.bin"));
    results = call_host(HOST_OPEN, (uintptr_t)"results.bin", MODE_WRITE, length_of("results.bin"));
    NAMED(LIBRARY, _init)(&context);
    struct { int32_t pixel_sizes, frames; } counts;
    take(&counts, sizeof counts);
    for (int32_t i = 0, variable; i < counts.pixel_sizes; i++) {
        take(&variable, sizeof variable);
        take(PX_FIELD(void, graph, graph->model->variables[variable].offset), 2 * sizeof(double));
    }
    for (int32_t i = 0; i < counts.frames; i++) run_frame();
}

/* ---- The processor's start ---- */

_Noreturn void reset(void)
{
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: turns the FPU on */
    __asm__ volatile("dsb\n isb" ::: "memory");
    run_job();
    stop(0);
}

static _Noreturn void hard_fault(void)
{
    stop(3);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void), (*non_maskable)(void), (*hard_fault)(void);
} vectors = {stack_top, reset, hard_fault, hard_fault};
