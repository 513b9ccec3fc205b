/* host/run/identity.c - a flat object, whose keys can stand in a message. */
#include "host/run/identity.h"

#include <xxhash.h>

#include "io/json.h"

static bool set_option(json_t *identity, const char *name, json_t *value)
{
    char key[64];
    snprintf(key, sizeof key, "--%s", name);
    return json_object_set_new(identity, key, value) == 0;
}

static json_t *digest_of(const meros_model *model)
{
    return meros_json_digest(model ? model->weights.digest : 0);
}

json_t *meros_identity_of(const meros_session *session)
{
    json_t *identity = json_pack("{s:s, s:s, s:o, s:o, s:o}", "the version of meros", MEROS_VERSION, "the command",
                                 session->command, "the segmenter", digest_of(session->segmenter), "the embedder",
                                 digest_of(session->embedder), "the database or its filter",
                                 meros_json_digest(session->database ? meros_database_digest(session->database) : 0));
    json_t *options = session->deciding_options;
    for (void *at = json_object_iter(options); at; at = json_object_iter_next(options, at)) {
        if (set_option(identity, json_object_iter_key(at), json_incref(json_object_iter_value(at)))) continue;
        json_decref(identity);
        return NULL;
    }
    return identity;
}

bool meros_identity_add(json_t *identity, const char *option, const void *content, size_t size)
{
    return set_option(identity, option, size ? meros_json_digest(XXH3_64bits(content, size)) : json_null());
}

static const char *first_unmatched(json_t *object, const json_t *other)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (!json_equal(json_object_iter_value(at), json_object_get(other, json_object_iter_key(at))))
            return json_object_iter_key(at);
    return NULL;
}

const char *meros_identity_difference(json_t *one, json_t *other)
{
    const char *key = first_unmatched(one, other);
    return key ? key : first_unmatched(other, one);
}
