/* host/devices/threads.c - a limit on processes is shared with the user's other work, so only trying tells it. */
#include "host/devices/threads.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>

enum {
    LONE_THREADS = 8,      /* the feed, the writer and CUDA's own */
    ARENA_BYTES = 64 << 20 /* of addresses that malloc sets aside for a thread */
};

/* Half of the address space is left for the work. */
static rlim_t fitting_in_address_space(void)
{
    struct rlimit space;
    pthread_attr_t usual;
    size_t stack = 0;
    if (getrlimit(RLIMIT_AS, &space) != 0 || pthread_attr_init(&usual) != 0) return RLIM_INFINITY;
    pthread_attr_getstacksize(&usual, &stack);
    pthread_attr_destroy(&usual);
    return space.rlim_cur / 2 / (stack + ARENA_BYTES) / MEROS_TEAMS;
}

/* Even if all that runs on the machine is the user's. That spares a large node some milliseconds of trying. */
static bool surely_fit(int64_t threads)
{
    struct rlimit processes;
    struct sysinfo machine;
    return getrlimit(RLIMIT_NPROC, &processes) == 0 && sysinfo(&machine) == 0 &&
           (rlim_t)threads + machine.procs <= processes.rlim_cur;
}

static void *pass_gate(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* How many of `wanted` threads can live at once. */
static int64_t try_threads(int64_t wanted)
{
    pthread_t *threads = malloc(wanted * sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int64_t started = 0;
    pthread_mutex_lock(&gate);
    while (threads && started < wanted && pthread_create(&threads[started], NULL, pass_gate, &gate) == 0) started++;
    pthread_mutex_unlock(&gate);
    for (int64_t t = 0; t < started; t++) pthread_join(threads[t], NULL);
    free(threads);
    return started;
}

int meros_startable_threads(int wanted)
{
    const rlim_t fitting = fitting_in_address_space();
    const int64_t threads = (int64_t)MIN((rlim_t)wanted, fitting);
    if (threads < 2) return 1; /* for which OpenMP starts none */
    const int64_t all = MEROS_TEAMS * threads + LONE_THREADS, startable = surely_fit(all) ? all : try_threads(all);
    return (int)MAX((startable - LONE_THREADS) / MEROS_TEAMS, 1);
}
