/* host/selftest/stages.c - runs every stage on each device and on a reference, and compares the two. */
#include <stdlib.h>

#include "host/search/comparisons.h"
#include "host/selftest/parts.h"

typedef struct {
    char device[128];
    int32_t domain[RESIDUES], found[CHAINS];
    float confidence[RESIDUES], embeddings[CHAINS][MEROS_DIM];
    meros_neighbour neighbours[CHAINS * NEAREST];
    meros_alignment alignments[CHAINS];
    int changed; /* numbers of the last chain that differ when it is alone */
} answers;

static meros_status scan(meros_crew *crew, const sample *given, answers *got, meros_error *err)
{
    meros_index *index = NULL;
    meros_status status = meros_index_of_rows(&index, crew, &(meros_index_rows){1, &given->rows, NULL, INT32_MAX}, err);
    if (!status) status = meros_index_scan(index, &given->asked, got->neighbours, got->found, err);
    meros_index_close(index);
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

static meros_status run_networks(meros_crew *crew, const meros_segment_options *options, meros_batch chains,
                                 answers *got, meros_error *err)
{
    const meros_batch last = meros_batch_part(chains, CHAINS - 1, 1);
    answers alone;
    if (meros_crew_segment(crew, &chains, options, got->domain, got->confidence, err) ||
        meros_crew_embed(crew, &chains, got->embeddings[0], err) ||
        meros_crew_segment(crew, &last, options, alone.domain, alone.confidence, err) ||
        meros_crew_embed(crew, &last, alone.embeddings[0], err))
        return err->status;
    got->changed = 0;
    for (int x = 0; x < MEROS_DIM; x++) got->changed += alone.embeddings[0][x] != got->embeddings[CHAINS - 1][x];
    for (int64_t i = last.offset[0]; i < RESIDUES; i++) got->changed += alone.confidence[i] != got->confidence[i];
    return MEROS_OK;
}

static meros_status answer(const meros_session *session, const char *device, const sample *given, answers *got,
                           meros_error *err)
{
    const meros_segment_config config = meros_segment_config_from(session->settings);
    const meros_segment_options options = meros_segment_options_from(&config);
    meros_crew *crew = NULL;
    if (meros_crew_open(&crew, device, &session->limits, err)) return err->status;
    snprintf(got->device, sizeof got->device, "%s", meros_crew_name(crew));
    const bool failed = meros_crew_load_segmenter(crew, &session->segmenter->weights, err) ||
                        meros_crew_load_embedder(crew, &session->embedder->weights, err) ||
                        run_networks(crew, &options, given->chains, got, err) || scan(crew, given, got, err) ||
                        align(crew, given->chains, got, err);
    meros_crew_close(crew);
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

static bool report(const char *device, const answers *tested, const answers *reference, FILE *table)
{
    bool all_agree = !tested->changed;
    for (size_t i = 0; i < sizeof checks / sizeof *checks; i++) {
        const double difference = checks[i].difference(tested, reference);
        const bool agrees = difference <= checks[i].limit;
        fprintf(table, "%s\t%s\t%s\t%s: %.2g between %s and %s, with a limit of %g\n", checks[i].stage, device,
                agrees ? "ok" : "FAILED", checks[i].measure, difference, tested->device, reference->device,
                checks[i].limit);
        all_agree &= agrees;
    }
    fprintf(table, "batching\t%s\t%s\tnumbers of a chain that change with its batch: %d\n", device,
            tested->changed ? "FAILED" : "ok", tested->changed);
    return all_agree;
}

void meros_append_device(meros_buffer *names, const meros_device_choice *choice)
{
    meros_buffer_print(names, "%s%s%s%s", names->size ? "," : "", choice->kind, *choice->variant ? ":" : "",
                       choice->variant);
}

/* A device that fails does not keep the others from being checked. */
meros_status meros_check_stages(const meros_session *session, const meros_device_list *list, const sample *given,
                                FILE *table, meros_error *err)
{
    answers tested = {0}, reference = {0};
    const bool is_host = strcmp(list->device[0].kind, "cpu") == 0;
    if (answer(session, is_host ? "cpu:generic" : "cpu", given, &reference, err)) return err->status;
    meros_status status = MEROS_OK;
    for (int d = 0; d < list->count; d++) {
        meros_buffer name = {0};
        meros_append_device(&name, &list->device[d]);
        if (name.failed) return meros_out_of_memory(err);
        meros_error own;
        if (answer(session, name.data, given, &tested, &own)) {
            fprintf(table, "run\t%s\tFAILED\t%s\n", (char *)name.data, own.message);
            status = meros_fail(err, own.status, "%s", own.message);
        } else if (!report(name.data, &tested, &reference, table)) {
            status = meros_fail(err, MEROS_E_DEVICE, "%s gives wrong answers", (char *)name.data);
        }
        free(name.data);
    }
    return status;
}
