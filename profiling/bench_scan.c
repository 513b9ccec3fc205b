/* profiling/bench_scan.c - times meros_index_scan, and checks a sample of its answers against brute force.
 *
 *     bench_scan DEVICES THREADS SOURCE ROWS QUERIES:K[:MAX_LENGTH]...
 *
 * SOURCE is a kind of made-up rows from tests/scan_reference.h, or a file of float32 embeddings, which then gives the
 * queries too. Rows are 30 to 529 residues long. Beyond BLOCK_ROWS, one block is mapped again and again, so that
 * 365 M rows need 3 GB of the host's memory. A card holds every copy. */
#include <sys/mman.h>
#include <unistd.h>

#include "host/devices/sharing.h"
#include "host/scan/index.h"
#include "profiling/bench.h"
#include "tests/scan_reference.h"

enum {
    BLOCK_ROWS = 255 << 14, /* whole pages of every array, on any processor */
    SAMPLE = 4              /* queries that are checked */
};

typedef struct {
    const char *name;
    row_kind kind; /* ROW_KINDS for a file */
    float *embeddings;
    int64_t count;
} row_source;

typedef struct {
    meros_index *index;
    meros_scan_queries queries;
    meros_neighbour *neighbours;
    int32_t *found;
} scan_job;

static void require_that(bool condition, const char *problem)
{
    if (condition) return;
    fprintf(stderr, "%s\n", problem);
    exit(1);
}

static row_source open_source(const char *name)
{
    row_source source = {.name = basename(name)};
    while (source.kind < ROW_KINDS && strcmp(name, kind_names[source.kind]) != 0) source.kind++;
    if (source.kind < ROW_KINDS) return source;
    size_t size = 0;
    source.embeddings = (float *)bench_read(name, &size);
    source.count = (int64_t)(size / (MEROS_DIM * sizeof(float)));
    require_that(source.count > 0, "the file holds no embedding");
    return source;
}

/* A file's rows come round again with noise, as close relatives of themselves. */
static void draw(float *embedding, const row_source *source, uint64_t seed, int64_t index, int64_t count)
{
    make_embedding(embedding, source->embeddings ? SCATTERED : source->kind, seed, index, count);
    if (!source->embeddings) return;
    const float *original = source->embeddings + index % source->count * MEROS_DIM;
    float square = 0;
    for (int i = 0; i < MEROS_DIM; i++) square += original[i] * original[i];
    const float noise = index < source->count ? 0 : 0.3F * sqrtf(square / MEROS_DIM);
    for (int i = 0; i < MEROS_DIM; i++) embedding[i] = original[i] + noise * embedding[i];
}

static void *map_repeated(int64_t rows, size_t row_bytes)
{
    const size_t block = BLOCK_ROWS * row_bytes, size = (rows / BLOCK_ROWS + 1) * block;
    const int file = memfd_create("rows", 0);
    char *memory = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    bool mapped = file >= 0 && memory != MAP_FAILED && ftruncate(file, (off_t)block) == 0;
    for (size_t at = 0; mapped && at < size; at += block)
        mapped = mmap(memory + at, block, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
    require_that(mapped, "cannot map the rows");
    close(file);
    return memory;
}

static meros_rows make_database(const row_source *source, int64_t count)
{
    float *unit = map_repeated(count, MEROS_DIM * sizeof *unit);
    int8_t *coarse = map_repeated(count, MEROS_DIM);
    meros_rounding *rounding = map_repeated(count, sizeof *rounding);
    int32_t *length = map_repeated(count, sizeof *length);
    const int64_t distinct = count < BLOCK_ROWS ? count : BLOCK_ROWS;
#pragma omp parallel for
    for (int64_t i = 0; i < distinct; i++) {
        float embedding[MEROS_DIM];
        draw(embedding, source, 1, i, distinct);
        meros_make_row(unit + i * MEROS_DIM, coarse + i * MEROS_DIM, &rounding[i], embedding);
        length[i] = made_length(i);
    }
    return (meros_rows){count, unit, coarse, rounding, length};
}

/* The best k of the whole are among the copies of the best k of one block. */
static bool is_exact(const scan_job *job, meros_rows block, int32_t q)
{
    const int64_t rows = block.count, k = job->queries.k;
    if (block.count > BLOCK_ROWS) block.count = BLOCK_ROWS;
    meros_neighbour *want = bench_allocate(k * (rows / BLOCK_ROWS + 1), sizeof *want);
    int64_t count = brute_force(&block, &job->queries, q, want);
    for (int64_t i = 0; i < count; i++)
        if (want[i].row + BLOCK_ROWS < rows)
            want[count++] = (meros_neighbour){want[i].row + BLOCK_ROWS, want[i].cosine};
    qsort(want, count, sizeof *want, better_first);
    bool exact = job->found[q] == (count < k ? count : k);
    for (int64_t i = 0; exact && i < job->found[q]; i++)
        exact = better_first(&want[i], &job->neighbours[q * k + i]) == 0;
    free(want);
    return exact;
}

static void run_scan(void *context)
{
    scan_job *job = context;
    meros_error err;
    bench_require(meros_index_scan(job->index, &job->queries, job->neighbours, job->found, &err), &err);
}

typedef struct {
    meros_crew *crew;
    meros_database_rows rows;
    meros_index *index;
} opening;

static void reopen(void *context)
{
    opening *o = context;
    meros_error err;
    meros_index_close(o->index);
    bench_require(meros_index_of_rows(&o->index, o->crew, &(meros_index_rows){1, &o->rows, NULL, INT32_MAX}, &err),
                  &err);
}

static void measure(meros_index *index, const meros_device *device, const row_source *source, const meros_rows *rows,
                    const char *request)
{
    char *rest = NULL;
    const int32_t count = (int32_t)strtol(request, &rest, 10),
                  k = *rest == ':' ? (int32_t)strtol(rest + 1, &rest, 10) : 0;
    require_that(count > 0 && k > 0, "a case is QUERIES:K or QUERIES:K:MAX_LENGTH");
    float *embeddings = bench_allocate(count, MEROS_DIM * sizeof *embeddings);
    int32_t *max_length = bench_allocate(count, sizeof *max_length);
    for (int64_t q = 0; q < count; q++) {
        draw(embeddings + q * MEROS_DIM, source, 2, q, count);
        max_length[q] = *rest == ':' ? bench_integer(rest + 1) : INT32_MAX;
    }
    scan_job job = {index,
                    {count, embeddings, max_length, -1, k},
                    bench_allocate((size_t)count * k, sizeof *job.neighbours),
                    bench_allocate(count, sizeof *job.found)};
    const double seconds = bench_time(run_scan, &job);

    int wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
    for (int i = 0; i < SAMPLE; i++) wrong += !is_exact(&job, *rows, (int32_t)((count - 1LL) * i / (SAMPLE - 1)));
    require_that(wrong == 0, "the scan differs from brute force");
    char name[256];
    snprintf(name, sizeof name, "%lld %s rows, %d queries, k = %d%s%s", (long long)rows->count, source->name, count, k,
             *rest ? ", length <= " : "", *rest ? rest + 1 : "");
    bench_report("scan", name, device, (double)rows->count * count, "scores", seconds);
    free(embeddings);
    free(max_length);
    free(job.neighbours);
    free(job.found);
}

int main(int argc, char **argv)
{
    require_that(argc > 5, "usage: bench_scan DEVICES THREADS SOURCE ROWS QUERIES:K[:MAX_LENGTH]...");
    meros_error err;
    meros_limits limits = {.threads = bench_integer(argv[2])};
    bench_require(meros_limits_complete(&limits, &err), &err);
    const row_source source = open_source(argv[3]);
    const int64_t count = strtoll(argv[4], NULL, 10);
    require_that(count > 0, "ROWS must be a positive number");
    const meros_rows rows = make_database(&source, count);
    limits.memory += 16 * count * MEROS_DIM * sizeof(float); /* the repeats take none */
    opening opened = {.rows = {.count = count,
                               .unit = rows.unit,
                               .coarse = rows.coarse,
                               .rounding = (const float *)rows.rounding,
                               .length = rows.length}};
    bench_require(meros_crew_open(&opened.crew, argv[1], &limits, &err), &err);
    const double seconds = bench_time(reopen, &opened);
    fprintf(stderr, "opening %lld rows, %s, takes %.3g s\n", (long long)count, meros_index_placement(opened.index),
            seconds);
    for (int i = 5; i < argc; i++) measure(opened.index, opened.crew->hands[0].device, &source, &rows, argv[i]);
    meros_index_close(opened.index);
    meros_crew_close(opened.crew);
    free(source.embeddings);
    return 0;
}
