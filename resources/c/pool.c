/* The thread pool that runs phases inside Python. It sleeps on CPython's own portable locks, whose
 * functions it is handed, so it links against nothing. */
#include <stdatomic.h>

#include "pixloom_base.h"

enum { MOST_THREADS = 256, MOST_BANDS = 1024, SPINS = 6000 };

typedef struct {
    px_phase *run;
    const void *arguments;
    int64_t bands;
} step;

typedef struct {
    _Alignas(64) atomic_int asleep;
    void *lock;
} sleeper;

static struct {
    int (*acquire)(void *lock, int wait);
    void (*release)(void *lock);
    atomic_int busy;
    uint64_t serial;
    /* The posted step. A thread reads it only while it holds one of its bands. */
    const step *step;
    unsigned char *scratch;
    int64_t scratch_each;
    /* A ticket is a serial number, the bands and the threads. An open band holds the ticket. */
    _Alignas(64) _Atomic uint64_t ticket;
    _Alignas(64) _Atomic uint64_t unfinished;
    atomic_int faults[MOST_BANDS];
    _Alignas(64) _Atomic uint64_t open[MOST_BANDS];
    sleeper threads[MOST_THREADS];
} pool;

static void relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static void wake(sleeper *thread)
{
    if (atomic_load(&thread->asleep) && atomic_exchange(&thread->asleep, 0))
        pool.release(thread->lock);
}

/* Spins briefly, since the next step usually follows at once, and then sleeps. */
static void wait_until(sleeper *self, _Atomic uint64_t *word, uint64_t value, bool equal)
{
    for (int spins = 0; (atomic_load(word) == value) != equal; spins++) {
        if (spins < SPINS) {
            relax();
            continue;
        }
        atomic_store(&self->asleep, 1);
        const bool done = (atomic_load(word) == value) == equal;
        if (!done || !atomic_exchange(&self->asleep, 0)) pool.acquire(self->lock, 1);
    }
}

static void try_band(uint64_t ticket, int band, int self)
{
    if (atomic_load(&pool.open[band]) != ticket) return;
    if (!atomic_compare_exchange_strong(&pool.open[band], &ticket, 0)) return;
    const step *const s = pool.step;
    const int fault =
        s->run(s->arguments, pool.scratch + self * pool.scratch_each, band, (int)s->bands);
    if (fault) atomic_store(&pool.faults[band], fault);
    if (atomic_fetch_sub(&pool.unfinished, 1) == 1) wake(&pool.threads[0]);
}

/* A thread takes its own bands first, which keeps its cache warm from run to run. */
static void take_bands(uint64_t ticket, int self)
{
    const int threads = ticket & 0xFFF, bands = ticket >> 12 & 0xFFF;
    if (self >= threads) return;
    for (int band = self * bands / threads; band < (self + 1) * bands / threads; band++)
        try_band(ticket, band, self);
    for (int band = bands - 1; band >= 0; band--) try_band(ticket, band, self);
}

PX_EXPORT void px_pool_reset(int (*acquire)(void *, int), void (*release)(void *))
{
    pool.acquire = acquire;
    pool.release = release;
    atomic_store(&pool.busy, 0);
    for (int i = 0; i < MOST_THREADS; i++) atomic_store(&pool.threads[i].asleep, 0);
}

/* Gives thread `self` a lock that is already held. The caller of a run is thread 0. */
PX_EXPORT void px_pool_add(int self, void *lock) { pool.threads[self].lock = lock; }

PX_EXPORT void px_pool_work(void *number)
{
    const int self = (int)(intptr_t)number;
    for (uint64_t seen = 0;;) {
        wait_until(&pool.threads[self], &pool.ticket, seen, false);
        seen = atomic_load(&pool.ticket);
        take_bands(seen, self);
    }
}

static int run_shared(const step *s, int threads)
{
    const int bands = (int)s->bands;
    const uint64_t ticket = ++pool.serial << 24 | (uint64_t)bands << 12 | (uint64_t)threads;
    pool.step = s;
    atomic_store(&pool.unfinished, (uint64_t)bands);
    for (int band = 0; band < bands; band++)
        atomic_store_explicit(&pool.open[band], ticket, memory_order_release);
    atomic_store(&pool.ticket, ticket);
    for (int i = 1; i < threads; i++) wake(&pool.threads[i]);
    take_bands(ticket, 0);
    wait_until(&pool.threads[0], &pool.unfinished, 0, true);
    int first = 0;
    for (int band = bands - 1; band >= 0; band--)
        if (atomic_load(&pool.faults[band])) first = atomic_exchange(&pool.faults[band], 0);
    return first;
}

typedef struct {
    int64_t count, threads;
    unsigned char *scratch;
    int64_t scratch_each;
    step steps[];
} sequence;

/* Runs the steps in order. Returns 0, or the failed step's position << 16 | its fault. While
 * another caller has the pool, this one runs its bands alone. */
PX_EXPORT int px_pool_run(const sequence *job)
{
    const bool shared = job->threads > 1 && !atomic_exchange(&pool.busy, 1);
    if (shared) {
        pool.scratch = job->scratch;
        pool.scratch_each = job->scratch_each;
    }
    int fault = 0, position = 0;
    for (; position < job->count && !fault; position++) {
        const step *const s = &job->steps[position];
        if (shared && s->bands > 1)
            fault = run_shared(s, (int)PX_MIN(job->threads, s->bands));
        else
            for (int band = 0; band < s->bands && !fault; band++)
                fault = s->run(s->arguments, job->scratch, band, (int)s->bands);
    }
    if (shared) atomic_store(&pool.busy, 0);
    return fault ? (position - 1) << 16 | fault : 0;
}
