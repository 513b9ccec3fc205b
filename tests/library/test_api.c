/* tests/library/test_api.c - libmeros's promises about bad arguments, configs, lifetimes and threads, where the
 * sanitizers can watch. test_python.py compares its results with the command line's. */
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/check.h"
#include "tests/scarce_memory.h"

enum { COUNT = 3, RESIDUES = 3 + 40 + 57, THREADS = 4 };

static const int64_t offset[COUNT + 1] = {0, 3, 43, RESIDUES};
static float ca[RESIDUES][3];
static char sequence[RESIDUES];
static const meros_batch batch = {COUNT, offset, &ca[0][0], sequence, NULL};

/* What programs that were built with version 0.1 rely on. Fields may follow the last ones here, */
#define LIES_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #type " has moved " #field)
LIES_AT(meros_read_config, skip_refused, 21);
LIES_AT(meros_devices_config, max_gpu_memory, 32);
LIES_AT(meros_segment_config, min_fragment_size, 24);
LIES_AT(meros_align_config, rate, 10);
LIES_AT(meros_db_config, threads, 44);
LIES_AT(meros_search_config, keep_partners, 49);
LIES_AT(meros_structures, refusal, 80);
LIES_AT(meros_domains, chopping, 56);
LIES_AT(meros_hits, cath, 96);
_Static_assert(sizeof(meros_error) == 1028 && sizeof(meros_batch) == 40 && sizeof(meros_residue_id) == 8 &&
                   sizeof(meros_pair) == 8 && sizeof(meros_alignment) == 116 && MEROS_E_DEVICE == 5,
               "these can never change");

static meros_error err;
static meros_devices *devices;
static meros_model *segmenter, *embedder;
static meros_db *db;

#define MUST(call) require(call, &err)
#define REFUSED(call, words)                                                                                           \
    CHECK((call) == MEROS_E_USAGE && strstr(err.message, words), "wanted '%s', got '%s'", words, err.message)

static void make_helices(void)
{
    for (int i = 0; i < RESIDUES; i++) {
        const float turn = 1.745f * (float)i, along = (float)i;
        memcpy(ca[i], (float[]){2.3f * cosf(turn) + 0.004f * along * along, 2.3f * sinf(turn), 1.5f * along},
               sizeof ca[i]);
        sequence[i] = 'A';
    }
}

/* In the current folder, of the two longer helices. */
static void make_database(void)
{
    FILE *file = fopen("two.pdb", "w");
    for (int i = 3; file && i < RESIDUES; i++)
        fprintf(file, "ATOM  %5d  CA  ALA %c%4d    %8.3f%8.3f%8.3f  1.00  0.00\n", i, i < offset[2] ? 'A' : 'B', i,
                ca[i][0], ca[i][1], ca[i][2]);
    if (!file || fclose(file) || system("\"$MEROS\" createdb -d cpu two.pdb db")) exit(1);
}

/* Every call that takes a batch must refuse it. */
static void check_refused(meros_batch bad, const char *words)
{
    int32_t domain[RESIDUES] = {0};
    float numbers[COUNT * MEROS_DIM];
    meros_hits *hits = (meros_hits *)numbers;
    meros_domains *domains = (meros_domains *)numbers;
    REFUSED(meros_segment(devices, segmenter, &bad, NULL, domain, numbers, &err), words);
    REFUSED(meros_cut_domains(&domains, &bad, domain, NULL, &err), words);
    REFUSED(meros_align(&hits, devices, &batch, &bad, NULL, 0, NULL, &err), words);
    REFUSED(meros_align(&hits, devices, &bad, &batch, NULL, 0, NULL, &err), words);
    REFUSED(meros_search(&hits, devices, db, &bad, NULL, &err), words);
    CHECK(!hits && !domains, "a failure left a result");
    if (bad.sequence == sequence && sequence[9] == 'A')
        REFUSED(meros_embed(devices, embedder, &bad, numbers, &err), words);
}

static void test_bad_batches(void)
{
    check_refused((meros_batch){-1, offset, ca[0], sequence, NULL}, "count is negative");
    check_refused((meros_batch){1, NULL, ca[0], sequence, NULL}, "offset is NULL");
    check_refused((meros_batch){1, offset, NULL, sequence, NULL}, "ca is NULL");
    check_refused((meros_batch){1, offset, ca[0], NULL, NULL}, "sequence is NULL");
    check_refused((meros_batch){1, (int64_t[]){-3, 3}, ca[0], sequence, NULL}, "negative");
    check_refused((meros_batch){2, (int64_t[]){0, 9, INT64_MIN}, ca[0], sequence, NULL}, "offset[2] is less");
    check_refused((meros_batch){2, (int64_t[]){0, 9, 11}, ca[0], sequence, NULL}, "structure 1 has 2 residues");
    check_refused((meros_batch){1, (int64_t[]){0, (1LL << 32) + 5}, ca[0], sequence, NULL}, "has 4294967301 residues");
    const float odd[] = {NAN, INFINITY, 1e6f};
    for (int i = 0; i < 3; i++) {
        ca[RESIDUES - 1][2] = odd[i];
        check_refused(batch, "structure 2 has a coordinate");
    }
    make_helices();
    sequence[9] = 'a';
    check_refused(batch, "residue 6 of structure 1");
    make_helices();
}

static void test_bad_arguments(void)
{
    float embeddings[COUNT * MEROS_DIM];
    int32_t domain[RESIDUES] = {[5] = 41};
    meros_hits *hits;
    meros_domains *domains;
    meros_structures *rows;
    meros_model *model;
    REFUSED(meros_embed(NULL, embedder, &batch, embeddings, &err), "devices is NULL");
    REFUSED(meros_embed(devices, segmenter, &batch, embeddings, &err), "the segmenter was given");
    REFUSED(meros_embed(devices, embedder, NULL, embeddings, &err), "batch is NULL");
    REFUSED(meros_embed(devices, embedder, &batch, NULL, &err), "embeddings is NULL");
    REFUSED(meros_model_open(&model, 2, NULL, &err), "network is 2");
    REFUSED(meros_cut_domains(&domains, &batch, domain, NULL, &err), "domain[5] is 41");
    REFUSED(meros_align(NULL, devices, &batch, &batch, NULL, 0, NULL, &err), "out is NULL");
    REFUSED(meros_align(&hits, devices, &batch, &batch, NULL, 1, NULL, &err), "pairs is NULL");
    REFUSED(meros_align(&hits, devices, &batch, &batch, &(meros_pair){0, COUNT}, 1, NULL, &err), "pair 0 is (0, 3)");
    REFUSED(meros_db_fetch(&rows, db, (int64_t[]){0, 2}, 2, &err), "a row is 2");
    REFUSED(meros_read(&rows, (const char *[]){NULL}, 1, NULL, &err), "paths[0] is NULL");
    CHECK(meros_read(&rows, (const char *[]){"two.pdb", "absent"}, 2, NULL, NULL) == MEROS_E_IO && !rows, "read");
    CHECK(meros_read(&rows, NULL, 0, NULL, NULL) == MEROS_E_FORMAT, "no paths gave chains");
}

static int64_t count_hits(const meros_search_config *config)
{
    meros_hits *hits;
    meros_error own;
    require(meros_search(&hits, devices, db, &(meros_batch){2, offset + 1, ca[0], sequence, NULL}, config, &own), &own);
    const int64_t count = hits->count;
    meros_hits_free(hits);
    return count;
}

static void test_configs(void)
{
    meros_hits *hits;
    meros_search_config config = {0};
    REFUSED(meros_search(&hits, devices, db, &batch, &config, &err), "did not start from its defaults");
    meros_search_defaults(&config, sizeof config);
    config.min_tm = NAN;
    REFUSED(meros_search(&hits, devices, db, &batch, &config, &err), "min_tm is nan");

    meros_search_defaults(&config, sizeof config);
    config.top_k = config.candidates = INT32_MAX;
    config.min_tm = config.min_coverage = config.min_cosine = 0;
    config.max_evalue = INFINITY;
    CHECK(count_hits(&config) == 4, "the widest search did not give every pair");
    config.min_tm = NAN;

    meros_structures *chains;
    MUST(meros_read(&chains, (const char *[]){"two.pdb"}, 1,
                    &(meros_read_config){sizeof(meros_read_config), .threads = -8}, &err));
    meros_structures_free(chains);

    /* A program from before min_tm and what follows it. */
    meros_search_defaults(&config, offsetof(meros_search_config, min_tm));
    CHECK(isnan(config.min_tm) && config.top_k == 1, "the defaults ignored the size");
    CHECK(count_hits(&config) == 2, "an older config was not completed");

    struct {
        meros_search_config known;
        double later;
    } newer;
    meros_search_defaults(&newer.known, sizeof newer);
    REFUSED(meros_search(&hits, devices, db, &batch, &newer.known, &err), "of a version after");
}

static void test_parts_and_nothing(void)
{
    float whole[COUNT][MEROS_DIM], last[MEROS_DIM], confidence[RESIDUES] = {-1};
    int32_t domain[RESIDUES] = {-1};
    const meros_batch part = {1, offset + 2, ca[0], sequence, NULL}, nothing = {0};
    MUST(meros_embed(devices, embedder, &batch, whole[0], &err));
    MUST(meros_embed(devices, embedder, &(meros_batch){1, offset + 2, ca[0], NULL, NULL}, last, &err));
    for (int i = 0; i < MEROS_DIM; i++) CHECK(last[i] == whole[2][i], "a part embeds differently");
    MUST(meros_segment(devices, segmenter, &part, NULL, domain, confidence, &err));
    CHECK(domain[0] == -1 && confidence[0] == -1, "wrote outside the part");
    MUST(meros_segment(devices, segmenter, &batch, NULL, domain, confidence, &err));

    for (int i = 0; i < 57; i++) domain[43 + i] = i < 5 || i >= 50 ? 1 : i < 7 ? 2 : 4;
    meros_domains *domains;
    MUST(meros_cut_domains(&domains, &part, domain, NULL, &err));
    CHECK(domains->batch.count == 2 && domains->batch.offset[1] == 12 && domains->number[1] == 4, "wrong domains");
    CHECK(strcmp(domains->chopping[0], "1-5_51-57") == 0, "the chopping is %s", domains->chopping[0]);
    CHECK(domains->batch.ca[15] == ca[93][0], "wrong residues");
    meros_domains_free(domains);

    meros_hits *hits[3];
    MUST(meros_embed(devices, embedder, &nothing, NULL, &err));
    MUST(meros_segment(devices, segmenter, &nothing, NULL, NULL, NULL, &err));
    MUST(meros_cut_domains(&domains, &nothing, NULL, NULL, &err));
    MUST(meros_align(&hits[0], devices, &batch, &nothing, NULL, 0, NULL, &err));
    MUST(meros_search(&hits[1], devices, db, &nothing, NULL, &err));
    const meros_align_config all = {sizeof all, .keep_partners = true, .rate = true};
    MUST(meros_align(&hits[2], devices, &batch, &batch, NULL, 0, &all, &err));
    meros_structures *rows;
    MUST(meros_db_fetch(&rows, db, NULL, 0, &err));
    CHECK(rows->batch.offset[0] == 0 && domains->batch.offset[0] == 0, "an empty batch lacks its offset");
    meros_structures_free(rows);
    CHECK(!domains->batch.count && !hits[0]->count && !hits[1]->count, "something came of nothing");
    CHECK(hits[2]->count == 9 && hits[2]->partner_offset[9] == 3 * RESIDUES && hits[2]->lddt[8] > 0.99f, "wrong pairs");
    meros_domains_free(domains);
    for (int i = 0; i < 3; i++) meros_hits_free(hits[i]);
}

static void *search_often(void *found)
{
    for (int i = 0; i < 3; i++) *(int64_t *)found += count_hits(NULL);
    return NULL;
}

static void test_threads(void)
{
    pthread_t thread[THREADS];
    int64_t found[THREADS] = {0};
    for (int t = 0; t < THREADS; t++) pthread_create(&thread[t], NULL, search_often, &found[t]);
    for (int t = 0; t < THREADS; t++) pthread_join(thread[t], NULL);
    for (int t = 0; t < THREADS; t++) CHECK(found[t] == 6, "thread %d found %lld hits", t, (long long)found[t]);
}

/* Calls most of the library, and sums up the results in one number. */
static meros_status use_all(double *sum, meros_db *searched)
{
    const meros_align_config all = {sizeof all, .keep_partners = true, .rate = true};
    int32_t domain[RESIDUES];
    float confidence[RESIDUES];
    meros_structures *chains = NULL, *rows = NULL;
    meros_domains *domains = NULL;
    meros_hits *hits = NULL, *pairs = NULL;
    const meros_batch first = {1, offset + 1, ca[0], sequence, NULL};
    const bool failed = meros_search(&hits, devices, searched, &first, NULL, &err) ||
                        meros_db_fetch(&rows, searched, hits->target, (int32_t)hits->count, &err) ||
                        meros_read(&chains, (const char *[]){"two.pdb"}, 1, NULL, &err) ||
                        meros_segment(devices, segmenter, &first, NULL, domain, confidence, &err) ||
                        meros_cut_domains(&domains, &first, domain, NULL, &err) ||
                        meros_align(&pairs, devices, &first, &rows->batch, NULL, 0, &all, &err);
    if (!failed)
        *sum = hits->evalue[0] + rows->name[0][4] + chains->name[1][4] + confidence[3] + domains->batch.count +
               pairs->lddt[0] + pairs->partner[39];
    meros_structures_free(chains);
    meros_structures_free(rows);
    meros_domains_free(domains);
    meros_hits_free(hits);
    meros_hits_free(pairs);
    return failed ? err.status : MEROS_OK;
}

static void test_each_allocation_failing(const meros_devices_config *config)
{
    double whole = 0;
    MUST(use_all(&whole, db));
    long n = 0;
    for (bool has_failed = true; has_failed;) {
        double sum = 0;
        countdown = ++n;
        const meros_status status = use_all(&sum, db);
        has_failed = allocation_has_failed();
        CHECK(status ? has_failed && status == MEROS_E_MEMORY : sum == whole, "allocation %ld: %s", n,
              status ? err.message : "another result");
    }
    if (n == 1) return; /* none can be failed in this build */

    /* The first search's own first allocation is for its hits, and the next for the database's place. */
    meros_db *unplaced;
    meros_devices *others;
    meros_hits *hits;
    MUST(meros_db_open(&unplaced, "db", NULL, &err));
    MUST(meros_devices_open(&others, config, &err));
    countdown = 2;
    CHECK(meros_search(&hits, others, unplaced, &batch, NULL, &err) == MEROS_E_MEMORY, "it was placed");
    meros_devices_close(others);
    MUST(use_all(&whole, unplaced));
    meros_db_close(unplaced);
}

static void test_closing_in_any_order(const meros_devices_config *config)
{
    meros_model_close(embedder);
    meros_model_close(segmenter);
    CHECK(count_hits(NULL) == 2, "a search needs a closed model");
    meros_devices *others;
    meros_hits *hits;
    MUST(meros_devices_open(&others, config, &err));
    REFUSED(meros_search(&hits, others, db, &batch, NULL, &err), "other devices");
    meros_devices_close(others);
    meros_devices_close(devices);
    meros_structures *rows;
    MUST(meros_db_fetch(&rows, db, (int64_t[]){1}, 1, &err));
    meros_db_close(db);
    CHECK(strcmp(rows->name[0], "two_B") == 0 && rows->batch.offset[1] == 57, "fetched %s", rows->name[0]);
    meros_structures_free(rows);
}

int main(void)
{
    char folder[] = "/tmp/meros-api-XXXXXX", command[64];
    if (!mkdtemp(folder) || chdir(folder)) return 1;
    make_helices();
    make_database();
    meros_devices_config config;
    meros_devices_defaults(&config, sizeof config);
    config.names = "cpu";
    config.threads = 2;
    MUST(meros_devices_open(&devices, &config, &err));
    MUST(meros_model_open(&segmenter, MEROS_SEGMENTER, NULL, &err));
    MUST(meros_model_open(&embedder, MEROS_EMBEDDER, "bundled", &err));
    MUST(meros_db_open(&db, "db", NULL, &err));
    test_bad_batches();
    test_bad_arguments();
    test_threads();
    test_configs();
    test_parts_and_nothing();
    test_each_allocation_failing(&config);
    test_closing_in_any_order(&config);
    snprintf(command, sizeof command, "rm -r %s", folder);
    return system(command) || check_failures;
}
