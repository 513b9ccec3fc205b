/* profiling/bench_align.c - the aligner's rate on random pairs of a set, on small jobs, and by length.
 * ANSWERS has a line "QUERY TARGET Q_TM" per pair, with structures counted from 0 and TM-align's score; the
 * benchmark then fails unless the accuracy is within its bounds. */
#include <math.h>

#include "base/random.h"
#include "host/devices/aligning.h"
#include "profiling/bench.h"

typedef struct {
    meros_device *device;
    meros_align_job job;
} timed_job;

static void run(void *context)
{
    const timed_job *timed = context;
    meros_error err;
    bench_require(meros_device_align(timed->device, &timed->job, &err), &err);
}

/* Random pairs, whose queries are among the first `queries` structures. */
static void measure(meros_device *device, const char *name, meros_batch set, int32_t queries, int64_t count, bool fast)
{
    meros_pair *pairs = bench_allocate(count, sizeof *pairs);
    meros_alignment *results = bench_allocate(count, sizeof *results);
    uint64_t seed = 1;
    for (int64_t p = 0; p < count; p++) {
        pairs[p].query = (int32_t)(meros_random(&seed) % queries);
        pairs[p].target = (int32_t)(meros_random(&seed) % set.count);
    }
    timed_job timed = {device, {set, set, count, pairs, fast, results, NULL, NULL}};
    bench_report("align", name, device, (double)count, "pairs", bench_time(run, &timed));
    free(results);
    free(pairs);
}

/* Lays the set's structures side by side, as a long chain's domains lie, and cuts that into equal chains. */
static void measure_length(meros_device *device, meros_batch set, int length, int64_t count)
{
    const int64_t residues = set.offset[set.count];
    const int32_t chains = (int32_t)(residues / length);
    if (chains == 0) return;
    float *ca = bench_allocate(residues, 3 * sizeof *ca);
    int64_t *offset = bench_allocate(chains + 1, sizeof *offset);
    for (int32_t s = 0; s < set.count; s++)
        for (int64_t i = 3 * set.offset[s]; i < 3 * set.offset[s + 1]; i++)
            ca[i] = set.ca[i] + 40 * (float)(s >> 2 * (i % 3) & 3);
    for (int32_t c = 0; c <= chains; c++) offset[c] = (int64_t)c * length;
    char name[64];
    snprintf(name, sizeof name, "%d residues, %lld pairs", length, (long long)count);
    measure(device, name, (meros_batch){chains, offset, ca, set.sequence, NULL}, chains, count, false);
    free(offset);
    free(ca);
}

static bool is_accurate(meros_device *device, meros_batch set, const char *path, bool fast)
{
    size_t size = 0;
    char *bytes = bench_read(path, &size), *text = bench_allocate(size + 1, 1);
    memcpy(text, bytes, size);
    meros_pair *pairs = bench_allocate(size / 6 + 1, sizeof *pairs);
    double *wanted = bench_allocate(size / 6 + 1, sizeof *wanted), within = 0, below = 0;
    int64_t count = 0;
    for (char *rest = NULL, *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        const long query = strtol(line, &line, 10), target = strtol(line, &line, 10);
        const double score = strtod(line, NULL);
        if (query < 0 || query >= set.count || target < 0 || target >= set.count || score <= 0) {
            fprintf(stderr, "%s: line %lld is not two structures of the set and a score\n", path, (long long)count + 1);
            exit(1);
        }
        pairs[count] = (meros_pair){(int32_t)query, (int32_t)target};
        wanted[count++] = score;
    }
    meros_alignment *results = bench_allocate(count, sizeof *results);
    timed_job timed = {device, {set, set, count, pairs, fast, results, NULL, NULL}};
    run(&timed);
    for (int64_t p = 0; p < count; p++) {
        within += 100.0 / (double)count * (fabs(results[p].q_tm - wanted[p]) <= 0.01);
        below += 100.0 / (double)count * !(results[p].q_tm >= wanted[p] - 0.02);
    }
    fprintf(stderr, "align%s: %.1f%% within 0.01 of TM-align, %.1f%% more than 0.02 below\n", fast ? " -f" : "", within,
            below);
    free(results);
    free(wanted);
    free(pairs);
    free(text);
    free(bytes);
    return fast ? below <= 10 : within >= 95 && below <= 2;
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 1, "SET [ANSWERS]");
    char *storage = NULL;
    const meros_batch set = bench_load_set(argv[3], &storage);
    const int64_t many = device->is_host ? 1000 * device->threads : 300000;
    measure(device, "random pairs", set, set.count, many, false);
    measure(device, "random pairs, fast", set, set.count, many, true);
    measure(device, "1 pair", set, 1, 1, false);
    measure(device, "1 query, 300 targets", set, 1, 300, false);
    measure(device, "100 random pairs", set, set.count, 100, false);
    measure_length(device, set, 30, many);
    measure_length(device, set, 300, many / 10);
    measure_length(device, set, 1000, many / 50);
    measure_length(device, set, 3000, many / 125);
    measure_length(device, set, 3000, 1);
    measure_length(device, set, 10000, 1);
    const bool passed =
        argc < 5 || (is_accurate(device, set, argv[4], false) && is_accurate(device, set, argv[4], true));
    free(storage);
    meros_device_close(device);
    return !passed;
}
