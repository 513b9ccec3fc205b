/* host/commands/new_domains.c - a domain is known by its name and its structure together. */
#include "host/commands/new_domains.h"

#include <stdlib.h>

static meros_status compare_all(meros_likeness *likeness, const meros_chains *domains, const meros_name_index *names,
                                meros_error *err)
{
    for (int32_t d = 0; d < domains->count; d++) {
        const meros_database_about about = {.name = domains->label[d].name, .chopping = ""};
        const meros_database_trace trace = {meros_chain_length(domains, d), domains->ca + 3 * domains->offset[d],
                                            domains->sequence + domains->offset[d]};
        if (meros_name_index_find(names, &about, &trace, meros_database_count(names->database), &likeness[d], err))
            return err->status;
    }
    return MEROS_OK;
}

static bool refuse(meros_work *work, meros_session *session, int32_t domain)
{
    const meros_chain_label *chain = &work->chains.label[meros_work_origin(work, domain)->chain];
    meros_error cause;
    meros_fail(&cause, MEROS_E_FORMAT, "name_taken: %s has another structure named %s; rename the input to add it",
               session->settings->database, work->domains.label[domain].name);
    const meros_entry entry = {
        .outcome = MEROS_ENTRY_REFUSED, .file = chain->name, .cause = cause.message, .number = chain->entry};
    meros_session_note(session, &entry);
    return meros_refusals_add(&work->refusals, &entry);
}

/* False if memory ran out. */
static bool sift(meros_chains *kept, meros_work *work, meros_session *session, const meros_likeness *likeness,
                 int64_t *known)
{
    meros_origin *origin = work->origins.data;
    for (int32_t first = 0, end = 0; first < work->domains.count; first = end) {
        int32_t taken = -1;
        for (; end < work->domains.count && origin[end].chain == origin[first].chain; end++)
            if (taken < 0 && likeness[end] == MEROS_SAME_NAME) taken = end;
        if (taken >= 0 && !refuse(work, session, taken)) return false;
        for (int32_t d = first; taken < 0 && d < end; d++) {
            *known += likeness[d] != MEROS_UNLIKE;
            if (likeness[d] != MEROS_UNLIKE) continue;
            origin[kept->count] = origin[d];
            if (!meros_chains_copy(kept, &work->domains, d)) return false;
        }
    }
    work->origins.size = kept->count * sizeof *origin;
    return true;
}

meros_status meros_keep_new_domains(meros_work *work, meros_session *session, const meros_name_index *names,
                                    int64_t *known, meros_error *err)
{
    meros_likeness *likeness = calloc(work->domains.count + 1, sizeof *likeness);
    if (!likeness) return meros_out_of_memory(err);
    meros_chains kept = {0};
    meros_status status = compare_all(likeness, &work->domains, names, err);
    if (!status && !sift(&kept, work, session, likeness, known)) status = meros_out_of_memory(err);
    meros_chains_free(&work->domains);
    work->domains = kept;
    free(likeness);
    return status;
}
