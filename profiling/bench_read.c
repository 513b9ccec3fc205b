/* profiling/bench_read.c - structure files per second, from the page cache to named chains. */
#include "io/reader.h"
#include "profiling/bench.h"

typedef struct {
    meros_inputs inputs;
    int threads;
    int64_t files;
} reading;

static void read_all(void *context)
{
    reading *job = context;
    meros_reader *reader = NULL;
    meros_entry entry;
    meros_error err;
    bench_require(meros_reader_open(&reader, &job->inputs, job->threads, &err), &err);
    job->files = 0;
    do {
        bench_require(meros_reader_next(reader, &entry, &err), &err);
        job->files += entry.outcome == MEROS_ENTRY_READ;
    } while (entry.outcome != MEROS_ENTRY_END);
    meros_reader_close(reader);
}

int main(int argc, char **argv)
{
    meros_device *device = bench_open_device(argc, argv, 2, "CASE INPUT...");
    reading job = {.inputs = {.count = argc - 4, .paths = (const char *const *)argv + 4}, .threads = device->threads};
    const double seconds = bench_time(read_all, &job);
    bench_report("read", argv[3], device, (double)job.files, "files", seconds);
    meros_device_close(device);
    return job.files == 0;
}
