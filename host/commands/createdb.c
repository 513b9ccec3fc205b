/* host/commands/createdb.c - a database of whole chains, or of their domains, with labels if there are any. */
#include <stdlib.h>

#include "host/commands/commands.h"
#include "host/commands/new_domains.h"
#include "host/commands/table_use.h"
#include "host/run/identity.h"
#include "host/run/pipeline.h"
#include "host/scan/scan.h"
#include "host/weights/database_weights.h"
#include "io/cath_names.h"
#include "io/database/metadata.h"
#include "io/json.h"

enum { DOMAINS, UNLABELLED, UNLISTED_CHAINS, KNOWN_DOMAINS, COUNTS };

typedef struct {
    meros_session *session;
    meros_table labels, choppings;
    meros_cath_names cath_names;
    meros_database *earlier; /* that is added to */
    meros_name_index earlier_names;
    meros_database_writer *writer;
    meros_journal journal;
    int64_t counts[COUNTS]; /* counted while writing */
} createdb_job;

static meros_status start(void *job, meros_error *err)
{
    return meros_database_start(((createdb_job *)job)->writer, err);
}

/* Counts are the writer's, so that the journal has them as of its last write. */
typedef struct {
    meros_task task;
    int64_t count;
} known_domains;

static meros_status count_known(void *job, meros_task *task, meros_error *err)
{
    (void)err;
    ((createdb_job *)job)->counts[KNOWN_DOMAINS] += ((known_domains *)task)->count;
    return MEROS_OK;
}

static void free_known(meros_task *task)
{
    free(task);
}

static meros_status drop_known(createdb_job *job, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    int64_t count = 0;
    if (meros_keep_new_domains(work, job->session, &job->earlier_names, &count, err)) return err->status;
    known_domains *known = malloc(sizeof *known);
    if (!known) return meros_out_of_memory(err);
    *known = (known_domains){{count_known, free_known}, count};
    return meros_pipeline_hand_over(pipeline, &known->task, err);
}

static meros_status compute(void *context, meros_work *work, meros_pipeline *pipeline, meros_error *err)
{
    createdb_job *job = context;
    meros_session *session = job->session;
    const meros_status status = session->settings->segment
                                    ? meros_work_segment_and_cut(work, session, err)
                                    : meros_work_cut_as_listed(work, session, &job->choppings, err);
    if (status || (job->earlier && drop_known(job, work, pipeline, err))) return err->status;
    return meros_work_embed(work, session, &work->domains, err);
}

/* Item `number` of a comma-separated list that has exactly `count`; else empty. */
static meros_span list_item(const char *list, int32_t number, int32_t count)
{
    meros_span found = meros_span_of("");
    int32_t seen = 0;
    for (meros_span rest = meros_span_of(list), item; meros_next_item(&rest, &item);)
        if (++seen == number) found = item;
    return seen == count ? found : meros_span_of("");
}

/* The domain's own label. Failing that, its chain's may list one for each domain, unless the segmenter found
 * several, whose order the table cannot know. */
static meros_status find_label(createdb_job *job, const meros_work *work, int32_t d, json_t **code, meros_error *err)
{
    const meros_origin *origin = meros_work_origin(work, d);
    const int64_t own = meros_table_find(&job->labels, work->domains.label[d].name);
    const int64_t listed = own >= 0 ? own : meros_table_find(&job->labels, work->chains.label[origin->chain].name);
    if (listed < 0 || (own < 0 && job->session->settings->segment && origin->chain_domains > 1)) return MEROS_OK;
    const meros_table_row *row = &job->labels.rows[listed];
    const meros_span label =
        own >= 0 ? meros_span_of(row->value) : list_item(row->value, origin->number, origin->chain_domains);
    if (!meros_is_label(label)) return MEROS_OK;
    json_error_t problem;
    if ((*code = json_pack_ex(&problem, 0, "s%", label.at, label.length))) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: line %ld: %s", job->labels.path, row->line, problem.text);
}

/* Takes over `code`, which may be NULL. Every value is a string, as in TED. NULL if memory ran out. */
static char *make_metadata(json_t *code, const meros_protein *protein)
{
    json_t *object = json_pack("{s:o*}", MEROS_CODE_FIELD, code);
    const bool failed =
        (protein->taxon && json_object_set_new(object, MEROS_TAXON_FIELD, json_sprintf("%d", protein->taxon))) ||
        (*protein->accession && json_object_set_new(object, "accession", meros_json_text(protein->accession))) ||
        (*protein->gene && json_object_set_new(object, "gene", meros_json_text(protein->gene)));
    char *text = failed || !object ? NULL : json_object_size(object) ? json_dumps(object, 0) : strdup("");
    json_decref(object);
    return text;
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
    const meros_database_rows row = {
        .count = 1, .unit = unit, .coarse = coarse, .rounding = (const float[]){rounding.step, rounding.error}};
    const meros_database_about about = {.name = domains->label[d].name,
                                        .chain = chain,
                                        .chopping = meros_work_text(work, origin->chopping),
                                        .positions = meros_work_text(work, origin->positions),
                                        .chain_length =
                                            origin->number ? meros_chain_length(&work->chains, origin->chain) : 0,
                                        .metadata = meros_span_of(metadata)};
    meros_database_add(job->writer, &row, &trace, &about, work->chains.label[origin->chain].entry);
}

static meros_status write_rows(void *context, const meros_work *work, meros_error *err)
{
    createdb_job *job = context;
    const bool inputs_are_chains = job->session->settings->segment || job->session->settings->choppings;
    for (int32_t d = 0; d < work->domains.count; d++) {
        json_t *code = NULL;
        if (find_label(job, work, d, &code, err)) return err->status;
        job->counts[DOMAINS]++;
        job->counts[UNLABELLED] += !code;
        const meros_chain_label *input = &work->chains.label[meros_work_origin(work, d)->chain];
        const meros_span name = meros_span_of(input->name);
        char *chain = strndup(name.at, inputs_are_chains ? name.length : meros_chain_name_length(name));
        char *metadata = make_metadata(code, &input->protein);
        const bool is_whole = chain && metadata;
        if (is_whole) add_row(job, work, d, chain, metadata);
        free(chain);
        free(metadata);
        if (!is_whole) return meros_out_of_memory(err);
    }
    job->counts[UNLISTED_CHAINS] += work->unlisted;
    return meros_database_check(job->writer, err);
}

static meros_status check_counts(const createdb_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const int64_t *counts = job->counts;
    /* The labels may all be those of domains that were there already. */
    if (meros_check_choppings_use(session, &job->choppings, counts[UNLISTED_CHAINS], err) ||
        meros_check_table_use(session, &job->labels, counts[UNLABELLED], counts[DOMAINS] + counts[KNOWN_DOMAINS],
                              "domains without a label in", "", err))
        return err->status;
    if (counts[DOMAINS] || job->earlier || session->settings->shard.count) return MEROS_OK;
    return meros_fail(err, MEROS_E_FORMAT, "%s: not written, as there is no domain", session->settings->database);
}

static meros_status read_tables(createdb_job *job, meros_error *err)
{
    const meros_settings *settings = job->session->settings;
    if (settings->segment && settings->choppings)
        return meros_fail(err, MEROS_E_USAGE, "give --segment or --choppings, not both");
    const bool failed =
        (settings->labels && meros_table_read(&job->labels, settings->labels, MEROS_LABELS, err)) ||
        (settings->choppings && meros_table_read(&job->choppings, settings->choppings, MEROS_CHOPPINGS, err)) ||
        (settings->cath_names && meros_cath_names_read(&job->cath_names, settings->cath_names, err));
    return failed ? err->status : MEROS_OK;
}

/* The writer comes first, since its lock keeps a database that is added to from changing. */
static meros_status open_database(createdb_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const meros_settings *settings = session->settings;
    const meros_database_plan plan = {
        .appends = settings->append, .shard_number = settings->shard.number, .shard_count = settings->shard.count};
    if (meros_database_create(&job->writer, settings->database, &plan, err)) return err->status;
    if (!meros_database_is_appending(job->writer)) {
        if (settings->append) meros_say(session, "%s is not there yet, so it is made", settings->database);
        return meros_session_embedder(session, err);
    }
    if (meros_session_stored(session, &settings->database, 1, err)) return err->status;
    job->earlier = session->db->database;
    return meros_name_index_make(&job->earlier_names, job->earlier, session->limits.memory / 2, err);
}

static meros_status open_journal(createdb_job *job, meros_error *err)
{
    meros_journal *journal = &job->journal;
    *journal = (meros_journal){.prefix = meros_database_prefix(job->writer),
                               .identity = meros_identity_of(job->session),
                               .counts = job->counts,
                               .count_count = COUNTS};
    journal->outputs = meros_database_outputs(job->writer, &journal->output_count);
    const meros_buffer *labels = &job->labels.storage, *choppings = &job->choppings.storage;
    const uint64_t earlier = job->earlier ? meros_database_digest(job->earlier) : 0;
    const bool is_whole =
        (!job->earlier || meros_identity_add(journal->identity, "append", &earlier, sizeof earlier)) &&
        meros_identity_add(journal->identity, "labels", labels->data, labels->size) &&
        meros_identity_add(journal->identity, "choppings", choppings->data, choppings->size) &&
        meros_identity_add(journal->identity, "cath-names", job->cath_names.text.data, job->cath_names.text.size);
    return is_whole ? MEROS_OK : meros_out_of_memory(err);
}

static meros_status commit(createdb_job *job, meros_error *err)
{
    meros_session *session = job->session;
    const char *name = session->settings->database;
    const meros_database_extras extras = {.embedder = job->earlier ? meros_database_get_embedder(job->earlier)
                                                                   : meros_embedder_of(&session->embedder->weights),
                                          .embedder_is_published = session->embedder->weights.is_published,
                                          .cath_names = {job->cath_names.text.data, job->cath_names.text.size},
                                          .listing = session->listing,
                                          .identity = job->journal.identity};
    const meros_status status = check_counts(job, err);
    if (!status && meros_database_commit(job->writer, &extras, err)) return err->status;
    meros_journal_discard(&job->journal);
    if (status) return status;
    const long long added = job->counts[DOMAINS], known = job->counts[KNOWN_DOMAINS];
    if (known)
        meros_say(session, "domains that %s has already, and keeps with the labels that they had: %lld", name, known);
    if (job->earlier)
        meros_say(session, "domains in %s: %lld, of which %lld are new", name,
                  meros_database_count(job->earlier) + added, added);
    else
        meros_say(session, "domains in %s: %lld", name, added);
    return MEROS_OK;
}

meros_status meros_run_createdb(meros_session *session, meros_error *err)
{
    createdb_job job = {.session = session};
    const meros_stages stages = {
        .job = &job, .start = start, .compute = compute, .write = write_rows, .journal = &job.journal};
    const bool failed = read_tables(&job, err) ||
                        (session->settings->segment && meros_session_segmenter(session, err)) ||
                        open_database(&job, err) || open_journal(&job, err) ||
                        meros_pipeline_run(session, &stages, err) || commit(&job, err);
    meros_database_writer_close(job.writer);
    json_decref(job.journal.identity);
    free(job.earlier_names.keys);
    meros_table_free(&job.labels);
    meros_table_free(&job.choppings);
    meros_cath_names_free(&job.cath_names);
    return failed ? err->status : MEROS_OK;
}
