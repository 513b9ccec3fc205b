/* host/commands/createdb.c - a database of whole chains, or of their domains, with labels if there are any. */
#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/pipeline.h"
#include "host/scan.h"
#include "io/database.h"

/* No cut-off. Relatives often have a low cosine under our embedders, and --candidates already bounds the work. */
static const double DEFAULT_MIN_COSINE = -1;

typedef struct {
    meros_session *session;
    meros_table labels, choppings;
    meros_database_writer *writer;
    int64_t unlisted_chains, domains, unlabelled; /* counted while writing */
} createdb_job;

static meros_status compute(void *context, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    (void)pipeline;
    createdb_job *job = context;
    meros_session *session = job->session;
    const meros_status status = session->settings->segment
                                    ? meros_work_segment_and_cut(work, session, err)
                                    : meros_work_cut_as_listed(work, session, &job->choppings, err);
    return status ? status : meros_work_embed(work, session, &work->domains, err);
}

/* Item `number` of a comma-separated list that has exactly `count`; else empty. */
static meros_span list_item(const char *list, int32_t number, int32_t count)
{
    meros_span item = meros_span_of("");
    int32_t seen = 0;
    for (const char *at = list; at; at = strchr(at, ',') ? strchr(at, ',') + 1 : NULL)
        if (++seen == number) item = meros_span_trim((meros_span){at, strcspn(at, ",")});
    return seen == count ? item : meros_span_of("");
}

/* The domain's own label. Failing that, its chain's may list one for each domain, unless the segmenter found
 * several, whose order the table cannot know. */
static meros_status find_metadata(const createdb_job *job, const meros_work *work, int32_t d, char **metadata,
                                  meros_error *err)
{
    const meros_origin *origin = meros_work_origin(work, d);
    const int64_t own = meros_table_find(&job->labels, work->domains.label[d].name);
    const int64_t listed = own >= 0 ? own : meros_table_find(&job->labels, work->chains.label[origin->chain].name);
    if (listed < 0 || (own < 0 && job->session->settings->segment && origin->chain_domains > 1)) return MEROS_OK;
    const meros_table_row *row = &job->labels.rows[listed];
    const meros_span label =
        own >= 0 ? meros_span_of(row->value) : list_item(row->value, origin->number, origin->chain_domains);
    if (!label.length) return MEROS_OK;
    json_error_t problem;
    json_t *object = json_pack_ex(&problem, 0, "{s:s%}", "cath", label.at, label.length);
    if (!object) return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld: %s", job->labels.path, row->line, problem.text);
    *metadata = json_dumps(object, 0);
    json_decref(object);
    return *metadata ? MEROS_OK : meros_out_of_memory(err);
}

/* Domains that come as files are named after their chain: 1cukA01 after 1cukA, AF-P1-F1_TED02 after AF-P1-F1. */
static size_t chain_name_length(const char *name)
{
    size_t length = strlen(name);
    if (length <= 2 || !isdigit((unsigned char)name[length - 1]) || !isdigit((unsigned char)name[length - 2]))
        return length;
    length -= 2;
    if (length > 4 && strncmp(name + length - 4, "_TED", 4) == 0) return length - 4;
    return length > 1 && name[length - 1] == '_' ? length - 1 : length;
}

static void add_row(createdb_job *job, const meros_work *work, int32_t d, const char *chain, const char *metadata)
{
    const meros_chains *domains = &work->domains;
    const meros_origin *origin = meros_work_origin(work, d);
    const meros_database_trace trace = {meros_chain_length(domains, d), domains->ca + 3 * domains->offset[d],
                                        domains->sequence + domains->offset[d]};
    float unit[MEROS_DIM];
    int8_t coarse[MEROS_DIM];
    meros_rounding rounding;
    meros_make_row(unit, coarse, &rounding, work->embeddings + (int64_t)d * MEROS_DIM);
    const meros_database_rows row = {1, unit, coarse, (const float[]){rounding.step, rounding.error}, &trace.length};
    const meros_database_about about = {.name = domains->label[d].name,
                                        .chain = chain,
                                        .chopping = meros_work_text(work, origin->chopping),
                                        .positions = meros_work_text(work, origin->positions),
                                        .chain_length =
                                            origin->number ? meros_chain_length(&work->chains, origin->chain) : 0,
                                        .metadata = meros_span_of(metadata ? metadata : "")};
    meros_database_add(job->writer, &row, &trace, &about);
    job->domains++;
    job->unlabelled += !metadata;
}

static meros_status write_rows(void *context, const meros_work *work, meros_error *err)
{
    createdb_job *job = context;
    const bool inputs_are_chains = job->session->settings->segment || job->session->settings->choppings;
    for (int32_t d = 0; d < work->domains.count; d++) {
        const char *input = work->chains.label[meros_work_origin(work, d)->chain].name;
        char *chain = strndup(input, inputs_are_chains ? strlen(input) : chain_name_length(input)), *metadata = NULL;
        const meros_status status = chain ? find_metadata(job, work, d, &metadata, err) : meros_out_of_memory(err);
        if (!status) add_row(job, work, d, chain, metadata);
        free(chain);
        free(metadata);
        if (status) return status;
    }
    job->unlisted_chains += work->unlisted;
    return meros_database_check(job->writer, err);
}

/* A table that matches nothing is a mistake, and would give a database that only looks right. */
static meros_status check_tables(const createdb_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_table *unmatched = NULL;
    if (job->labels.count && job->domains && job->unlabelled == job->domains) unmatched = &job->labels;
    if (job->choppings.count && job->unlisted_chains == session->chains_read) unmatched = &job->choppings;
    if (unmatched)
        return meros_fail(err, MEROS_E_FORMAT, "%s: no row applies to any input; its first name is '%s', on line %ld",
                          unmatched->path, unmatched->rows[0].key, unmatched->rows[0].line);
    if (job->choppings.count && job->unlisted_chains)
        meros_say(session, "chains that %s does not list, and that stay whole: %lld", job->choppings.path,
                  (long long)job->unlisted_chains);
    if (job->labels.count && job->unlabelled)
        meros_say(session, "domains without a label in %s: %lld", job->labels.path, (long long)job->unlabelled);
    return MEROS_OK;
}

static meros_status build(createdb_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    if (settings->segment && settings->choppings)
        return meros_fail(err, MEROS_E_USAGE, "give --segment or --choppings, not both");
    if (settings->labels && meros_table_read(&job->labels, settings->labels, MEROS_LABELS, err)) return err->status;
    if (settings->choppings && meros_table_read(&job->choppings, settings->choppings, MEROS_CHOPPINGS, err))
        return err->status;
    const meros_stages stages = {.job = job, .compute = compute, .write = write_rows};
    if ((settings->segment && meros_session_segmenter(session, err)) || meros_session_embedder(session, err) ||
        meros_database_create(&job->writer, settings->database, err) || meros_pipeline_run(session, &stages, err) ||
        check_tables(job, err))
        return err->status;
    const meros_weights *weights = &session->embedder;
    const meros_database_embedder embedder = {weights->bytes, weights->source, DEFAULT_MIN_COSINE};
    if (meros_database_commit(job->writer, &embedder, err)) return err->status;
    meros_say(session, "domains in %s: %lld", settings->database, (long long)job->domains);
    return MEROS_OK;
}

meros_status meros_run_createdb(meros_session *session, meros_error *err)
{
    createdb_job job = {.session = session};
    const meros_status status = build(&job, err);
    meros_database_writer_close(job.writer);
    meros_table_free(&job.labels);
    meros_table_free(&job.choppings);
    return status;
}
