/* host/weights/database_weights.c - two embedders are the same if their layers are, whatever files they came in. */
#include "host/weights/database_weights.h"

/* The published embedder keeps the cut-off that its authors chose. Under ours, relatives often have a low cosine, and
 * --candidates already bounds the work; so any other has none. */
meros_database_embedder meros_embedder_of(const meros_weights *weights)
{
    return (meros_database_embedder){weights->bytes, weights->source, weights->is_published ? 0.5 : -1};
}

static meros_status load(meros_weights *weights, const meros_database_member *member, const char *choice,
                         meros_error *err)
{
    if (!member->embedder.bytes.length) {
        meros_error cause;
        const bool is_chosen = strcmp(choice, "bundled") != 0;
        if (!meros_weights_find_or(weights, MEROS_EMBEDDER, is_chosen ? choice : "published", "published", &cause))
            return MEROS_OK;
        return meros_fail(err, cause.status, "%s is Merizo-search's, and carries no embedder: %s", member->path,
                          cause.message);
    }
    char source[1024];
    snprintf(source, sizeof source, "%s, from the copy in %s", member->embedder.source, member->path);
    return meros_weights_from(weights, member->embedder.bytes, source, err);
}

static meros_status check_member(const meros_weights *weights, const meros_database_member *first,
                                 const meros_database_member *member, const char *choice, meros_error *err)
{
    const meros_span one = first->embedder.bytes, other = member->embedder.bytes;
    if (one.length == other.length && memcmp(one.at, other.at, one.length) == 0) return MEROS_OK;
    const bool needs_published = !other.length && strcmp(choice, "bundled") == 0;
    meros_weights own = {0};
    meros_status status = needs_published ? MEROS_OK : load(&own, member, choice, err);
    if (!status && (needs_published ? !weights->is_published : own.digest != weights->digest))
        status =
            meros_fail(err, MEROS_E_FORMAT, "%s and %s have different embedders (%s; %s), so they cannot be joined",
                       first->path, member->path, weights->source, needs_published ? "published" : own.source);
    meros_weights_free(&own);
    return status;
}

meros_status meros_database_weights(meros_weights *weights, meros_database *database, const char *choice,
                                    meros_error *err)
{
    const int32_t count = meros_database_members(database);
    const meros_database_member *first = meros_database_get_member(database, 0);
    for (int32_t m = 1; m < count && !first->embedder.bytes.length; m++) first = meros_database_get_member(database, m);
    if (load(weights, first, choice, err)) return err->status;
    for (int32_t m = 0; m < count; m++)
        if (check_member(weights, first, meros_database_get_member(database, m), choice, err)) return err->status;
    const meros_database_embedder embedder =
        first->embedder.bytes.length ? first->embedder : meros_embedder_of(weights);
    meros_database_set_embedder(database, &embedder);
    return MEROS_OK;
}
