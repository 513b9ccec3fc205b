/* io/json.h - JSON for what jansson does not take as it is. Each value is new, or NULL if memory ran out. */
#ifndef MEROS_JSON_H
#define MEROS_JSON_H
#include <jansson.h>

#include "base/types.h"

/* Null for NULL. A path need not be UTF-8: if it is not, its bytes beyond ASCII become '?'. */
json_t *meros_json_text(const char *text);
json_t *meros_json_texts(const char *const *texts, int64_t count);

/* Writes a document for people to read too. A NULL one is taken for a lack of memory. */
meros_status meros_json_write(FILE *file, const json_t *document, meros_error *err);

/* In hexadecimal, since many readers of JSON round a number to 53 bits. */
static inline json_t *meros_json_digest(uint64_t digest)
{
    return json_sprintf("%016llx", (unsigned long long)digest);
}

#endif
