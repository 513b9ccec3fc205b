/* host/commands/cluster.c - `cluster`. It needs no network, since the database has every embedding. */
#include <stdlib.h>

#include "host/cluster/cluster.h"
#include "host/commands/commands.h"
#include "host/weights/database_weights.h"

enum { LAST = -1 };

/* `next` leads from a representative through its members. */
static meros_status write_cluster(FILE *file, const meros_database *database, const meros_clustering *clustering,
                                  const int32_t *next, int32_t first, meros_error *err)
{
    meros_database_about representative, member;
    if (meros_database_get_about(database, first, &representative, err)) return err->status;
    for (int32_t row = first; row != LAST; row = next[row]) {
        if (meros_database_get_about(database, row, &member, err)) return err->status;
        meros_write_cell(file, representative.name);
        fputc('\t', file);
        meros_write_cell(file, member.name);
        fprintf(file, "\t%.4f\t%.4f\n", (double)clustering->rows[row].q_tm / MEROS_TM_UNIT,
                (double)clustering->rows[row].t_tm / MEROS_TM_UNIT);
    }
    return MEROS_OK;
}

static meros_status write_table(FILE *file, const meros_database *database, const meros_clustering *clustering,
                                meros_error *err)
{
    int32_t *next = malloc(clustering->count * sizeof *next);
    if (!next) return meros_out_of_memory(err);
    for (int32_t row = 0; row < clustering->count; row++) next[row] = LAST;
    for (int32_t row = clustering->count - 1; row >= 0; row--) {
        const int32_t first = clustering->rows[row].representative;
        if (first == row) continue;
        next[row] = next[first];
        next[first] = row;
    }
    fputs("representative\tmember\tq_tm\tt_tm\n", file);
    meros_status status = MEROS_OK;
    for (int32_t row = 0; !status && row < clustering->count; row++)
        if (clustering->rows[row].representative == row)
            status = write_cluster(file, database, clustering, next, row, err);
    free(next);
    return status;
}

static meros_status cluster(meros_session *session, const meros_database *database, meros_output *output,
                            meros_clustering *clustering, meros_error *err)
{
    const meros_settings *settings = session->settings;
    if (meros_output_open(output, settings->prefix, "_cluster.tsv", err) || meros_session_devices(session, err))
        return err->status;
    const meros_clusterer clusterer = {.crew = session->crew,
                                       .database = database,
                                       .candidates = settings->candidates,
                                       .min_cosine = isnan(settings->min_cosine) ? -1 : settings->min_cosine,
                                       .min_tm = settings->min_tm,
                                       .min_coverage = settings->min_coverage,
                                       .fast = settings->fast,
                                       .memory = session->limits.memory / 8,
                                       .show_progress = session->show_progress};
    if (meros_cluster(&clusterer, clustering, err) || write_table(output->file, database, clustering, err) ||
        meros_outputs_commit(output, 1, err))
        return err->status;
    meros_say(session, "clusters in %s: %d, of %d domains, from %lld alignments", output->path, clustering->clusters,
              clustering->count, (long long)clustering->alignments);
    return MEROS_OK;
}

meros_status meros_run_cluster(meros_session *session, meros_error *err)
{
    meros_database *database; /* not the session's, which would put all its rows on the devices */
    if (meros_database_open(&database, session->settings->database, err)) return err->status;
    meros_output output = {0};
    meros_clustering clustering = {0};
    meros_weights embedder = {0}; /* only to check that several databases share one */
    meros_status status = meros_database_members(database) > 1
                              ? meros_database_weights(&embedder, database, session->settings->weights, err)
                              : MEROS_OK;
    if (!status) status = cluster(session, database, &output, &clustering, err);
    meros_weights_free(&embedder);
    free(clustering.rows);
    meros_outputs_close(&output, 1);
    meros_database_close(database);
    return status;
}
