/* tests/devices/test_scan.c - the scan gives a brute-force search's neighbours, bit for bit, on awkward databases. */
#include "tests/scan_check.h"

static meros_device *device;
static bool small;

static void sizes_around_tiles(void)
{
    static const int32_t row_counts[] = {0, 1, 2, 7, 8, 9, 63, 64, 65, 127, 128, 129, 511, 512, 513, 1025};
    static const int32_t query_counts[] = {0,  1,  3,  4,  5,   7,   8,   9,   31,   32,
                                           33, 63, 64, 65, 191, 192, 193, 513, 1025, 8193};
    float *embeddings = make_embeddings(8193, SCATTERED, 1);
    for (size_t i = 0; i < sizeof row_counts / sizeof *row_counts; i++) {
        made_rows rows = make_rows(row_counts[i], SCATTERED, 2);
        check_scan("row count", device, &rows, &(meros_scan_queries){3, embeddings, NULL, -2, 10});
        check_scan("k beyond the rows", device, &rows, &(meros_scan_queries){2, embeddings, NULL, -2, 1500});
        free_rows(&rows);
    }
    made_rows rows = make_rows(70, SCATTERED, 3);
    for (size_t i = 0; i < sizeof query_counts / sizeof *query_counts; i++)
        if (!small || query_counts[i] <= 65 || query_counts[i] == 513)
            check_scan("query count", device, &rows, &(meros_scan_queries){query_counts[i], embeddings, NULL, -2, 3});
    free_rows(&rows);
    free(embeddings);
}

static void every_kind_of_rows(void)
{
    static const int32_t ks[] = {1, 100, 300, 2000};
    for (row_kind kind = 0; kind < ROW_KINDS; kind++) {
        made_rows rows = make_rows(small ? 3000 : 10000, kind, 4);
        float *embeddings = make_embeddings(3, kind, 5);
        for (size_t i = 0; i < sizeof ks / sizeof *ks; i++)
            check_scan(kind_names[kind], device, &rows,
                       &(meros_scan_queries){small ? 2 : 3, embeddings, NULL, -2, ks[i]});
        free(embeddings);
        free_rows(&rows);
    }
}

static void filters(void)
{
    const int32_t max_length[] = {INT32_MAX, 300, SHORTEST_ROW + 5, SHORTEST_ROW, SHORTEST_ROW - 1, 0, -1};
    static const float min_cosines[] = {-INFINITY, -0.1F, 0, 0.25F, 0.9F, 1, 1.01F, INFINITY};
    made_rows rows = make_rows(small ? 1500 : 10000, CLUSTERED, 6);
    float *embeddings = make_embeddings(7, CLUSTERED, 7);
    memcpy(embeddings, rows.unit + 77 * MEROS_DIM, MEROS_DIM * sizeof *embeddings);
    for (size_t i = 0; i < sizeof min_cosines / sizeof *min_cosines; i++)
        check_scan("filters", device, &rows, &(meros_scan_queries){7, embeddings, max_length, min_cosines[i], 200});

    /* The least cosine is itself allowed. */
    meros_neighbour best[20] = {{0}};
    brute_force(&rows.rows, &(meros_scan_queries){1, embeddings, NULL, -2, 20}, 0, best);
    check_scan("min_cosine at a row", device, &rows, &(meros_scan_queries){1, embeddings, NULL, best[19].cosine, 50});
    free(embeddings);
    free_rows(&rows);
}

static void embeddings_without_direction(void)
{
    enum { COUNT = 200 };
    float *embeddings = make_embeddings(COUNT, SCATTERED, 8);
    for (int i = 0; i < MEROS_DIM; i++) {
        embeddings[i] = 0;
        embeddings[4 * MEROS_DIM + i] *= 1e37F;
        embeddings[5 * MEROS_DIM + i] *= 1e-41F;
    }
    embeddings[1 * MEROS_DIM + 5] = NAN;
    embeddings[2 * MEROS_DIM + 127] = INFINITY;
    embeddings[3 * MEROS_DIM] = -INFINITY;
    made_rows rows = rows_from(embeddings, COUNT);
    check_scan("no direction", device, &rows, &(meros_scan_queries){8, embeddings, NULL, -2, COUNT});
    /* Another program's unit rows may hold NaN. */
    rows.unit[1 * MEROS_DIM + 5] = NAN;
    check_scan("NaN in a unit row", device, &rows, &(meros_scan_queries){8, embeddings, NULL, -2, COUNT / 2 + 20});
    free_rows(&rows);
    free(embeddings);
}

static void thread_counts(void)
{
    made_rows rows = make_rows(small ? 500 : 1500, CLUSTERED, 9);
    float *embeddings = make_embeddings(200, CLUSTERED, 10);
    const int threads = device->threads;
    for (device->threads = 1; device->threads <= 7; device->threads += 3)
        check_scan("threads", device, &rows, &(meros_scan_queries){small ? 9 : 200, embeddings, NULL, -2, 30});
    device->threads = threads;
    free(embeddings);
    free_rows(&rows);
}

static void many_rows(void)
{
    made_rows rows = make_rows(270000, RISING, 11);
    float *embeddings = make_embeddings(2, RISING, 12);
    check_scan("many rows", device, &rows, &(meros_scan_queries){2, embeddings, NULL, -2, 10000});
    free(embeddings);
    free_rows(&rows);
}

static void bad_requests(void)
{
    lone_scanner scanner;
    meros_error err;
    made_rows rows = make_rows(0, SCATTERED, 13);
    require(open_scanner(&scanner, device, &rows.rows, &err), &err);
    CHECK(scan_with(&scanner, &(meros_scan_queries){.k = -1}, NULL, NULL, &err) == MEROS_E_USAGE, "k = -1 passed");
    CHECK(scan_with(&scanner, &(meros_scan_queries){.min_cosine = NAN}, NULL, NULL, &err) == MEROS_E_USAGE,
          "min_cosine = NaN passed");
    close_scanner(&scanner);
    free_rows(&rows);
}

int main(int argc, char **argv)
{
    device = open_test_device(argc, argv);
    small = is_emulated(device);
    sizes_around_tiles();
    every_kind_of_rows();
    filters();
    embeddings_without_direction();
    thread_counts();
    if (!small) many_rows();
    bad_requests();
    meros_device_close(device);
    return check_failures != 0;
}
