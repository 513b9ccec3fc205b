/* host/run/record.c - merging shards sums their counts and seconds, so those hold nothing else. */
#include "host/run/record.h"

#include <time.h>

#include "host/run/identity.h"
#include "io/json.h"

static json_t *describe_weights(const meros_model *model)
{
    if (!model) return json_null();
    return json_pack("{s:o, s:o}", "source", meros_json_text(model->weights.source), "digest",
                     meros_json_digest(model->weights.digest));
}

static json_t *describe_database(const meros_session *session)
{
    const meros_database *database = session->database;
    if (!database) return json_null();
    return json_pack("{s:o, s:I, s:I, s:o}", "path", meros_json_text(session->settings->database), "domains",
                     (json_int_t)meros_database_count(database), "domains_searched",
                     (json_int_t)meros_database_allowed_count(database), "digest",
                     meros_json_digest(meros_database_digest(database)));
}

static json_t *describe_shard(const meros_session *session)
{
    const meros_shard shard = session->settings->shard;
    if (!shard.count) return json_null();
    return json_pack("{s:i, s:i, s:o}", "number", shard.number, "count", shard.count, "listing",
                     meros_json_digest(session->listing));
}

json_t *meros_record_new(const meros_session *session, json_t *identity)
{
    const meros_settings *settings = session->settings;
    char now[32];
    struct tm utc;
    strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    return json_pack(
        "{s:s, s:s, s:s, s:s, s:o, s:O, s:{s:o, s:o}, s:o, s:s, s:i, s:o, s:{s:I, s:I, s:I}, s:{s:f}, s:o}", "format",
        MEROS_RECORD_FORMAT, "version", MEROS_VERSION, "command", session->command, "finished", now, "inputs",
        meros_json_texts(settings->inputs, settings->input_count), "options", session->options, "weights", "segmenter",
        describe_weights(session->segmenter), "embedder", describe_weights(session->embedder), "database",
        describe_database(session), "devices", meros_crew_name(session->crew), "threads", session->limits.threads,
        "shard", describe_shard(session), "counts", "chains", (json_int_t)session->chains_read, "refused",
        (json_int_t)session->refused, "copies", (json_int_t)session->copies, "seconds", "total",
        omp_get_wtime() - session->start_time, "identity",
        identity ? json_incref(identity) : meros_identity_of(session));
}
