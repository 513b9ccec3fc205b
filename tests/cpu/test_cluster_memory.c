/* tests/cpu/test_cluster_memory.c - memory so tight that every scan is cut into pieces changes no cluster. */
#include <ftw.h>

#include "base/random.h"
#include "host/cluster/cluster.h"
#include "host/scan/scan.h"
#include "tests/check.h"

enum { FAMILIES = 120, ROWS = 500, LONGEST = 20 };

/* Embeddings say little of the family, so which few candidates a row gets decides its cluster. Some are equal. */
static void add_row(meros_database_writer *writer, int32_t row)
{
    uint64_t family = row % FAMILIES, own = FAMILIES + row / 2;
    float ca[LONGEST][3] = {{0}}, embedding[MEROS_DIM], unit[MEROS_DIM];
    for (int i = 3; i < 3 * LONGEST; i++) ca[i / 3][i % 3] = ca[i / 3 - 1][i % 3] + 4 * meros_random_signed(&family);
    for (int i = 0; i < MEROS_DIM; i++) embedding[i] = meros_random_signed(&family) + 2 * meros_random_signed(&own);
    if (row % 5 == 0)
        for (int i = 0; i < MEROS_DIM; i++) embedding[i] = 1;
    int8_t coarse[MEROS_DIM];
    meros_rounding rounding;
    meros_make_row(unit, coarse, &rounding, embedding);
    const meros_database_trace trace = {LONGEST - row % 7, ca[0], "AAAAAAAAAAAAAAAAAAAA"};
    const meros_database_rows rows = {.count = 1,
                                      .unit = unit,
                                      .coarse = coarse,
                                      .rounding = (const float[]){rounding.step, rounding.error},
                                      .length = &trace.length};
    const meros_database_about about = {
        .name = "row", .chain = "row", .chopping = "", .positions = "", .metadata = meros_span_of("")};
    meros_database_add(writer, &rows, &trace, &about, row);
}

static meros_database *make_database(const char *path)
{
    meros_error err;
    meros_database_writer *writer;
    require(meros_database_create(&writer, path, &(meros_database_plan){0}, &err), &err);
    require(meros_database_start(writer, &err), &err);
    for (int32_t row = 0; row < ROWS; row++) add_row(writer, row);
    const meros_database_extras extras = {.embedder = {.bytes = meros_span_of("none"), .source = "none"}};
    require(meros_database_commit(writer, &extras, &err), &err);
    meros_database_writer_close(writer);
    meros_database *database;
    require(meros_database_open(&database, path, &err), &err);
    return database;
}

static void check_progress(const meros_progress *progress)
{
    CHECK(progress->share >= 0 && progress->share <= 1, "progress is %g", progress->share);
}

static meros_clustering cluster(const meros_database *database, int threads, size_t memory)
{
    meros_error err;
    meros_clusterer clusterer = {.database = database,
                                 .candidates = 6,
                                 .min_cosine = -1,
                                 .min_tm = 0.6,
                                 .min_coverage = 0.7,
                                 .memory = memory,
                                 .show_progress = check_progress};
    require(meros_crew_open(&clusterer.crew, "cpu", &(meros_limits){.threads = threads, .memory = 1 << 30}, &err),
            &err);
    meros_clustering clustering = {0};
    require(meros_cluster(&clusterer, &clustering, &err), &err);
    meros_crew_close(clusterer.crew);
    return clustering;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    char folder[] = "cluster_memory.XXXXXX", path[64];
    if (!mkdtemp(folder)) return 1;
    snprintf(path, sizeof path, "%s/db", folder);
    meros_database *database = make_database(path);
    const meros_clustering ample = cluster(database, 1, 1 << 28), tight = cluster(database, 2, 12000);
    CHECK(ample.clusters > FAMILIES && ample.clusters < ROWS - 100, "%d clusters", ample.clusters);
    for (int32_t row = 0; row < ROWS; row++)
        CHECK(tight.rows[row].representative == ample.rows[row].representative, "row %d joins %d, and not %d", row,
              tight.rows[row].representative, ample.rows[row].representative);
    free(ample.rows);
    free(tight.rows);
    meros_database_close(database);
    nftw(folder, remove_entry, 1, FTW_DEPTH);
    return check_failures != 0;
}
