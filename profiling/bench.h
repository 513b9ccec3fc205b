/* profiling/bench.h - what the benchmarks share. Each is run as `bench_STAGE DEVICE THREADS ...`, and prints
 * one tab-separated line per measurement for profiling/run.py: stage, case, device, rate, unit, seconds,
 * and the peak bytes of the device's memory. */
#ifndef MEROS_BENCH_H
#define MEROS_BENCH_H
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "host/devices/device.h"

static inline void bench_require(meros_status status, const meros_error *err)
{
    if (status == MEROS_OK) return;
    fprintf(stderr, "%s\n", err->message);
    exit(1);
}

static inline void *bench_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (memory) return memory;
    fprintf(stderr, "out of memory\n");
    exit(1);
}

static inline int bench_integer(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* Ends the program unless it was given DEVICE, THREADS and at least `more` further arguments. */
static inline meros_device *bench_open_device(int argc, char **argv, int more, const char *usage)
{
    if (argc < 3 + more) {
        fprintf(stderr, "usage: %s DEVICE THREADS %s\n", argv[0], usage);
        exit(2);
    }
    meros_device *device = NULL;
    meros_error err;
    bench_require(meros_device_open(&device, argv[1], bench_integer(argv[2]), &err), &err);
    return device;
}

/* The whole file, which the caller frees. */
static inline char *bench_read(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    if (file && fseek(file, 0, SEEK_END) == 0) {
        *size = (size_t)ftell(file);
        rewind(file);
        char *bytes = bench_allocate(*size, 1);
        if (fread(bytes, 1, *size, file) == *size && fclose(file) == 0) return bytes;
    }
    perror(path);
    exit(1);
}

/* Structures as profiling/sets.py packs them: int64 count, the offsets, the coordinates, the sequences.
 * The caller frees *storage. */
static inline meros_batch bench_load_set(const char *path, char **storage)
{
    size_t size = 0;
    *storage = bench_read(path, &size);
    const int64_t *header = (const int64_t *)*storage;
    meros_batch set = {.count = (int32_t)header[0], .offset = header + 1};
    set.ca = (const float *)(set.offset + set.count + 1);
    set.sequence = (const char *)(set.ca + 3 * set.offset[set.count]);
    return set;
}

static inline double bench_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline int bench_compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median wall time of run(context), which must return with its work done. The first run only warms up, unless
 * it takes seconds; runs then repeat for a second, up to 15 times. */
static inline double bench_time(void (*run)(void *), void *context)
{
    double seconds[15], start = bench_now(), total = 0;
    run(context);
    if (bench_now() - start > 5) return bench_now() - start;
    size_t runs = 0;
    for (; runs < sizeof seconds / sizeof *seconds && total < 1; total += seconds[runs++]) {
        start = bench_now();
        run(context);
        seconds[runs] = bench_now() - start;
    }
    qsort(seconds, runs, sizeof *seconds, bench_compare);
    return seconds[runs / 2];
}

/* `work` things, such as "pairs", took `seconds`. */
static inline void bench_report(const char *stage, const char *name, const meros_device *device, double work,
                                const char *things, double seconds)
{
    printf("%s\t%s\t%s\t%.6g\t%s/s\t%.6g\t%zu\n", stage, name, device->name, work / seconds, things, seconds,
           device->ops->peak(device));
    fflush(stdout);
}

#endif
