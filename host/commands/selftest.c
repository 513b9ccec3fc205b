/* host/commands/selftest.c - runs every stage on made-up helix bundles, on the chosen device and on a reference,
 * and compares the two. Given a database, it also checks that against its checksums. */
#include <stdlib.h>

#include "base/random.h"
#include "host/commands/commands.h"
#include "host/comparisons.h"
#include "host/scan.h"
#include "io/database.h"
#include "io/output.h"

enum { CHAINS = 4, RESIDUES = 240, HELIX = 18, ROWS = 600, NEAREST = 8 };

static const int64_t offsets[CHAINS + 1] = {0, 70, 134, 193, RESIDUES};

typedef struct {
    float ca[RESIDUES][3];
    char sequence[RESIDUES];
    float queries[CHAINS][MEROS_DIM], unit[ROWS][MEROS_DIM];
    int8_t coarse[ROWS][MEROS_DIM];
    meros_rounding rounding[ROWS];
    int32_t length[ROWS];
} sample;

typedef struct {
    int32_t domain[RESIDUES], found[CHAINS];
    float confidence[RESIDUES], embeddings[CHAINS][MEROS_DIM];
    meros_neighbour neighbours[CHAINS * NEAREST];
    meros_alignment alignments[CHAINS];
} answers;

/* Ideal helices that run up and down around a square, with a little noise. */
static void make_bundle(float (*ca)[3], char *sequence, int32_t length, uint64_t *seed)
{
    static const float axis[4][2] = {{0, 0}, {9.5F, 0}, {9.5F, 9.5F}, {0, 9.5F}};
    const float radius = 2.3F, rise = 1.5F, turn = 1.745F;
    for (int32_t i = 0; i < length; i++) {
        const int32_t helix = i / HELIX, step = helix % 2 ? HELIX - 1 - i % HELIX : i % HELIX;
        ca[i][0] = axis[helix][0] + radius * cosf(turn * step + helix);
        ca[i][1] = axis[helix][1] + radius * sinf(turn * step + helix);
        ca[i][2] = rise * step;
        for (int x = 0; x < 3; x++) ca[i][x] += 0.2F * meros_random_signed(seed);
        sequence[i] = "AELKLIVRQAFM"[meros_random(seed) % 12];
    }
}

static void make_sample(sample *made)
{
    uint64_t seed = 1;
    for (int c = 0; c < CHAINS; c++) {
        make_bundle(made->ca + offsets[c], made->sequence + offsets[c], (int32_t)(offsets[c + 1] - offsets[c]), &seed);
        for (int x = 0; x < MEROS_DIM; x++) made->queries[c][x] = meros_random_signed(&seed);
    }
    for (int r = 0; r < ROWS; r++) {
        float row[MEROS_DIM];
        for (int x = 0; x < MEROS_DIM; x++) row[x] = meros_random_signed(&seed);
        meros_make_row(made->unit[r], made->coarse[r], &made->rounding[r], row);
        made->length[r] = HELIX;
    }
}

static meros_status scan(meros_device *device, const sample *given, answers *got, meros_error *err)
{
    const meros_rows rows = {ROWS, given->unit[0], given->coarse[0], given->rounding, given->length};
    const meros_scan_queries queries = {
        .count = CHAINS, .embeddings = given->queries[0], .min_cosine = -1, .k = NEAREST};
    meros_scanner *scanner = NULL;
    meros_status status = meros_scanner_open(&scanner, device, &rows, err);
    if (!status) status = meros_scan(scanner, &queries, got->neighbours, got->found, err);
    meros_scanner_close(scanner);
    return status;
}

static meros_status align(meros_crew *crew, meros_batch chains, answers *got, meros_error *err)
{
    meros_comparisons comparisons = {0};
    for (int32_t c = 0; c < CHAINS; c++) meros_comparisons_add(&comparisons, (meros_pair){c, (c + 1) % CHAINS}, 0);
    const meros_status status = meros_comparisons_run(&comparisons, crew, chains, chains, false, err);
    if (!status) memcpy(got->alignments, comparisons.results, sizeof got->alignments);
    meros_comparisons_free(&comparisons);
    return status;
}

static meros_status answer(meros_session *session, const sample *given, answers *got, meros_error *err)
{
    const meros_batch chains = {CHAINS, offsets, (const float *)given->ca, given->sequence, NULL};
    const meros_segment_options options = meros_segment_options_from(session->settings);
    const bool failed = meros_session_segmenter(session, err) || meros_session_embedder(session, err) ||
                        meros_session_devices(session, err) ||
                        meros_crew_segment(session->crew, &chains, &options, got->domain, got->confidence, err) ||
                        meros_crew_embed(session->crew, &chains, (float *)got->embeddings, err) ||
                        scan(meros_crew_first(session->crew), given, got, err) ||
                        align(session->crew, chains, got, err);
    return failed ? err->status : MEROS_OK;
}

/* Unlike fmax, it lets a NaN win. */
static double worse(double so_far, double difference)
{
    return isnan(so_far) || difference <= so_far ? so_far : difference;
}

static double segment_difference(const answers *a, const answers *b)
{
    double sum = 0;
    for (int i = 0; i < RESIDUES; i++)
        sum += a->domain[i] != b->domain[i] ? 1 : fabsf(a->confidence[i] - b->confidence[i]);
    return sum / RESIDUES;
}

static double embed_difference(const answers *a, const answers *b)
{
    double worst = 0;
    for (int c = 0; c < CHAINS; c++) {
        double ab = 0, aa = 0, bb = 0;
        for (int x = 0; x < MEROS_DIM; x++) {
            const double u = a->embeddings[c][x], v = b->embeddings[c][x];
            ab += u * v, aa += u * u, bb += v * v;
        }
        worst = worse(worst, 1 - ab / sqrt(aa * bb));
    }
    return worst;
}

static double scan_difference(const answers *a, const answers *b)
{
    int wrong = 0;
    for (int n = 0; n < CHAINS * NEAREST; n++)
        wrong += a->found[n / NEAREST] != NEAREST || a->neighbours[n].row != b->neighbours[n].row;
    return wrong;
}

static double align_difference(const answers *a, const answers *b)
{
    double worst = 0;
    for (int c = 0; c < CHAINS; c++) {
        worst = worse(worst, fabsf(a->alignments[c].q_tm - b->alignments[c].q_tm));
        worst = worse(worst, fabsf(a->alignments[c].t_tm - b->alignments[c].t_tm));
    }
    return worst;
}

static const struct {
    const char *stage, *measure;
    double (*difference)(const answers *a, const answers *b), limit;
} checks[] = {
    {"segment", "mean difference in domain or confidence", segment_difference, 0.02},
    {"embed", "largest 1 - cosine", embed_difference, 0.0005},
    {"scan", "neighbours that differ", scan_difference, 0},
    {"align", "largest difference in TM-score", align_difference, 0.01},
};

static void say_nothing(const char *line)
{
    (void)line;
}

static meros_status compare_devices(meros_session *session, FILE *table, meros_error *err)
{
    struct {
        sample given;
        answers tested, reference;
    } *data = calloc(1, sizeof *data);
    if (!data) return meros_out_of_memory(err);
    make_sample(&data->given);
    meros_settings settings = *session->settings;
    meros_session reference = {.settings = &settings, .say = say_nothing, .limits = session->limits};
    meros_status status = answer(session, &data->given, &data->tested, err);
    if (!status) {
        settings.devices = meros_crew_first(session->crew)->is_host ? "cpu:generic" : "cpu";
        status = answer(&reference, &data->given, &data->reference, err);
    }
    const bool has_answers = !status;
    for (size_t i = 0; has_answers && i < sizeof checks / sizeof *checks; i++) {
        const double difference = checks[i].difference(&data->tested, &data->reference);
        const bool agrees = difference <= checks[i].limit;
        fprintf(table, "%s\t%s\t%s: %.2g against %s, with a limit of %g\n", checks[i].stage, agrees ? "ok" : "FAILED",
                checks[i].measure, difference, meros_crew_name(reference.crew), checks[i].limit);
        if (!agrees)
            status = meros_fail(err, MEROS_E_DEVICE, "%s disagrees with %s", meros_crew_name(session->crew),
                                meros_crew_name(reference.crew));
    }
    meros_session_close(&reference);
    free(data);
    return status;
}

static meros_status verify_database(const char *path, FILE *table, meros_error *err)
{
    meros_database *database = NULL;
    meros_status status = meros_database_open(&database, path, err);
    if (!status) status = meros_database_verify(database, err);
    fprintf(table, "database\t%s\tevery file against its checksum\n", status ? "FAILED" : "ok");
    meros_database_close(database);
    return status;
}

meros_status meros_run_selftest(meros_session *session, meros_error *err)
{
    meros_output table = meros_standard_output();
    const char *database = session->settings->database;
    fputs("stage\tresult\tdetail\n", table.file);
    if ((database && verify_database(database, table.file, err)) || compare_devices(session, table.file, err))
        return err->status;
    return meros_outputs_check(&table, 1, err);
}
