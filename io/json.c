/* io/json.c - users' text as JSON strings. */
#include "io/json.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

json_t *meros_json_text(const char *text)
{
    errno = 0;
    json_t *value = text ? json_string(text) : json_null();
    char *ascii = value || !text || errno == ENOMEM ? NULL : strdup(text);
    if (!ascii) return value;
    for (char *c = ascii; *c; c++)
        if (*c & 0x80) *c = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *meros_json_texts(const char *const *texts, int64_t count)
{
    json_t *array = json_array();
    for (int64_t i = 0; i < count; i++) {
        if (json_array_append_new(array, meros_json_text(texts[i])) == 0) continue;
        json_decref(array);
        return NULL;
    }
    return array;
}

meros_status meros_json_write(FILE *file, const json_t *document, meros_error *err)
{
    char *text = document ? json_dumps(document, JSON_INDENT(2)) : NULL;
    if (!text) return meros_out_of_memory(err);
    fprintf(file, "%s\n", text);
    free(text);
    return MEROS_OK;
}
