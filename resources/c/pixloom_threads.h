/* A px_pool of POSIX threads. Nothing else needs this header, or -pthread.
 *
 *     px_threads threads;
 *     px_threads_start(&threads, 4);
 *     ... pass &threads.pool to any number of runs, one at a time ...
 *     px_threads_stop(&threads);
 */
#ifndef PIXLOOM_THREADS_H
#define PIXLOOM_THREADS_H

#include <pthread.h>

#include "pixloom_model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    px_pool pool;
    pthread_t threads[PX_MAX_WORKERS];
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* The lock guards the rest. The counters are also read without it, to spin on. */
    px_task *task;
    const void *argument;
    int started, failed_band, failure;
    int next[PX_MAX_WORKERS], stop[PX_MAX_WORKERS]; /* what is left of each worker's share */
    unsigned posted, unfinished;
    bool stopping;
} px_threads;

/* The next phase usually follows at once, and waking a thread takes longer than a short spin. */
static inline void px_threads_spin(const unsigned *word, unsigned value, bool until_equal)
{
    for (int i = 0; i < 6000 && (__atomic_load_n(word, __ATOMIC_RELAXED) == value) != until_equal; i++) {
#if defined(__x86_64__)
        __builtin_ia32_pause();
#elif defined(__aarch64__)
        __asm__ volatile("isb");
#endif
    }
}

/* The lock is held for moments, so trying again is cheaper than sleeping on it. */
static inline void px_threads_lock(px_threads *self)
{
    for (int i = 0; i < 200; i++)
        if (!pthread_mutex_trylock(&self->lock)) return;
    pthread_mutex_lock(&self->lock);
}

/* A worker takes its own bands first, which keeps its cache warm from frame to frame. */
static inline int px_threads_take(px_threads *self, int worker)
{
    if (self->next[worker] < self->stop[worker]) return self->next[worker]++;
    for (int other = 0; other < self->pool.workers; other++)
        if (self->next[other] < self->stop[other]) return --self->stop[other];
    return -1;
}

/* Called with the lock held. */
static inline void px_threads_drain(px_threads *self, int worker)
{
    for (int band; (band = px_threads_take(self, worker)) >= 0;) {
        pthread_mutex_unlock(&self->lock);
        const int failure = self->task(self->argument, band, worker);
        px_threads_lock(self);
        if (failure && band < self->failed_band) {
            self->failed_band = band;
            self->failure = failure;
        }
        if (!__atomic_sub_fetch(&self->unfinished, 1, __ATOMIC_RELAXED))
            pthread_cond_broadcast(&self->changed);
    }
}

static inline void *px_threads_work(void *argument)
{
    px_threads *const self = (px_threads *)argument;
    px_threads_lock(self);
    const int worker = ++self->started;
    while (!self->stopping) {
        px_threads_drain(self, worker);
        const unsigned seen = self->posted;
        pthread_mutex_unlock(&self->lock);
        px_threads_spin(&self->posted, seen, false);
        px_threads_lock(self);
        while (self->posted == seen && !self->stopping) pthread_cond_wait(&self->changed, &self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static inline int px_threads_run(void *threads, px_task *task, const void *argument, int bands)
{
    px_threads *const self = (px_threads *)threads;
    px_threads_lock(self);
    self->task = task;
    self->argument = argument;
    self->failed_band = bands;
    self->failure = 0;
    for (int worker = 0; worker < self->pool.workers; worker++) {
        self->next[worker] = worker * bands / self->pool.workers;
        self->stop[worker] = (worker + 1) * bands / self->pool.workers;
    }
    __atomic_store_n(&self->unfinished, (unsigned)bands, __ATOMIC_RELAXED);
    __atomic_add_fetch(&self->posted, 1, __ATOMIC_RELAXED);
    pthread_cond_broadcast(&self->changed);
    px_threads_drain(self, 0);
    pthread_mutex_unlock(&self->lock);
    px_threads_spin(&self->unfinished, 0, true);
    px_threads_lock(self);
    while (self->unfinished) pthread_cond_wait(&self->changed, &self->lock);
    const int failure = self->failure;
    pthread_mutex_unlock(&self->lock);
    return failure;
}

/* The caller of a run is one of the workers. If the system grants fewer threads, it runs on those:
 * `pool.workers` tells how many. The struct must not move until it is stopped. */
static inline void px_threads_start(px_threads *self, int workers)
{
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    self->pool.workers = 1;
    self->pool.run = px_threads_run;
    self->pool.self = self;
    self->started = 0;
    self->posted = self->unfinished = 0;
    self->stopping = false;
    for (int i = 0; i < PX_MAX_WORKERS; i++) self->next[i] = self->stop[i] = 0;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20); /* musl's own is small */
    pthread_mutex_lock(&self->lock);
    while (self->pool.workers < workers && self->pool.workers < PX_MAX_WORKERS
           && !pthread_create(&self->threads[self->pool.workers], &attributes, px_threads_work, self))
        self->pool.workers++;
    pthread_mutex_unlock(&self->lock);
    pthread_attr_destroy(&attributes);
}

static inline void px_threads_stop(px_threads *self)
{
    pthread_mutex_lock(&self->lock);
    self->stopping = true;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    for (int i = 1; i < self->pool.workers; i++) pthread_join(self->threads[i], NULL);
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
}

#ifdef __cplusplus
}
#endif

#endif
