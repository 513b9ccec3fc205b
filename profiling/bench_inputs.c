/* profiling/bench_inputs.c - what one pass over an input costs: models, CPU seconds and peak bytes, for reading.py. */
#include <sys/resource.h>

#include "io/reader.h"
#include "profiling/bench.h"

int main(int argc, char **argv)
{
    if (argc != 4) {
        fprintf(stderr, "usage: %s THREADS SHARDS INPUT\nReads the first shard.\n", argv[0]);
        return 2;
    }
    const meros_inputs inputs = {
        .count = 1, .paths = (const char *const *)argv + 3, .shard = {1, bench_integer(argv[2])}};
    meros_reader *reader = NULL;
    meros_entry entry;
    meros_error err;
    bench_require(meros_reader_open(&reader, &inputs, bench_integer(argv[1]), &err), &err);
    long long models = 0;
    do {
        bench_require(meros_reader_next(reader, &entry, &err), &err);
        models += entry.outcome == MEROS_ENTRY_READ;
    } while (entry.outcome != MEROS_ENTRY_END);
    meros_reader_close(reader);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%lld\t%.4f\t%ld\n", models, (double)clock() / CLOCKS_PER_SEC, usage.ru_maxrss << 10);
    return models == 0;
}
