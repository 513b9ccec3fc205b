/* io/database/metadata.c - a field is found by its quoted name, which no string of valid JSON can hold. */
#include "io/database/metadata.h"

#include <ctype.h>
#include <jansson.h>

#include "io/database.h"

enum { CODE_LEVELS = 4 };

static const char *after_blanks(const char *at, const char *end)
{
    while (at < end && (unsigned char)*at <= ' ') at++;
    return at;
}

/* The quote that ends a string value: the first that the next field, or the object's end, follows. */
static const char *closing_quote(const char *at, const char *end)
{
    for (; at < end; at += 1 + (*at == '\\' && at + 1 < end)) {
        if (*at != '"') continue;
        const char *next = after_blanks(at + 1, end);
        if (next == end || *next == '}') return at;
        const char *field = after_blanks(next + 1, end);
        if (*next == ',' && field < end && *field == '"') return at;
    }
    return end;
}

/* `text` lies between its quotes. */
static meros_span unescaped(meros_span text, char storage[MEROS_FIELD_BYTES])
{
    if (!memchr(text.at, '\\', text.length) || text.length > MEROS_FIELD_BYTES) return text;
    json_t *string = json_loadb(text.at - 1, text.length + 2, JSON_DECODE_ANY, NULL);
    if (!string) return text;
    text.length = json_string_length(string);
    text.at = memcpy(storage, json_string_value(string), text.length);
    json_decref(string);
    return text;
}

/* Where the field's value starts, or NULL. */
static const char *find_value(meros_span metadata, const char *field)
{
    const char *end = metadata.at + metadata.length;
    const size_t length = strlen(field);
    for (const char *at = metadata.at; (at = memmem(at, (size_t)(end - at), field, length)); at++) {
        if (at == metadata.at || at[-1] != '"' || at + length == end || at[length] != '"') continue;
        const char *colon = after_blanks(at + length + 1, end);
        if (colon < end && *colon == ':') return after_blanks(colon + 1, end);
    }
    return NULL;
}

bool meros_metadata_field(meros_span metadata, const char *field, char storage[MEROS_FIELD_BYTES], meros_span *value)
{
    const char *start = find_value(metadata, field), *end = metadata.at + metadata.length, *stop = start;
    if (!start || start == end) return false;
    if (*start == '"') {
        stop = closing_quote(start + 1, end);
        if (stop >= end) return false;
        *value = unescaped((meros_span){start + 1, (size_t)(stop - start - 1)}, storage);
        return true;
    }
    while (stop < end && *stop != ',' && *stop != '}') stop++;
    *value = meros_span_trim((meros_span){start, (size_t)(stop - start)});
    return true;
}

static bool is_json(meros_span text)
{
    json_t *document = json_loadb(text.at, text.length, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, NULL);
    const bool is_valid = document;
    json_decref(document);
    return is_valid;
}

meros_span meros_metadata_mended(meros_span metadata, char *storage, size_t size)
{
    metadata = meros_span_trim(metadata);
    const bool has_bare_quotes = !is_json(metadata);
    const char *end = metadata.at + metadata.length, *value_end = metadata.at;
    char *to = storage, last = 0;
    for (const char *at = metadata.at; at < end; at++) {
        if (to + 2 > storage + size) return metadata;
        if (has_bare_quotes && *at == '"') {
            if (at < value_end && last != '\\')
                *to++ = '\\';
            else if (at > value_end && last == ':')
                value_end = closing_quote(at + 1, end);
        }
        const bool is_blank = (unsigned char)*at <= ' ';
        *to++ = (char)(is_blank ? ' ' : *at);
        if (!is_blank) last = *at;
    }
    return (meros_span){storage, (size_t)(to - storage)};
}

bool meros_next_item(meros_span *list, meros_span *item)
{
    if (!list->at) return false;
    const char *comma = memchr(list->at, ',', list->length);
    const size_t length = comma ? (size_t)(comma - list->at) : list->length;
    *item = meros_span_trim((meros_span){list->at, length});
    *list = comma ? (meros_span){comma + 1, list->length - length - 1} : (meros_span){0};
    return true;
}

bool meros_is_label(meros_span text)
{
    return text.length && !meros_span_among(text, "- na n/a nan none null");
}

int32_t meros_pack_taxon(meros_span text)
{
    int64_t number = 0;
    for (size_t i = 0; i < text.length; i++) {
        number = 10 * number + (text.at[i] - '0');
        if (text.at[i] < '0' || text.at[i] > '9' || !number || number > INT32_MAX) return MEROS_SEE_METADATA;
    }
    return number ? (int32_t)number : MEROS_SEE_METADATA;
}

uint64_t meros_pack_code(meros_span text)
{
    uint64_t code = 0;
    for (int level = 1; level <= CODE_LEVELS; level++) {
        const char *dot = memchr(text.at, '.', text.length);
        const size_t length = dot ? (size_t)(dot - text.at) : text.length;
        const int32_t number = meros_pack_taxon((meros_span){text.at, length});
        if (number < 0 || number >= UINT16_MAX) break;
        code |= (uint64_t)number << MEROS_LEVEL_BITS * (CODE_LEVELS - level);
        if (!dot) return code;
        text = (meros_span){dot + 1, text.length - length - 1};
    }
    return (uint64_t)MEROS_SEE_METADATA;
}

static bool may_hold_number(meros_span value)
{
    value = meros_span_trim(value);
    return value.length && (isdigit((unsigned char)*value.at) || memchr(value.at, ',', value.length));
}

void meros_metadata_pack(meros_span metadata, int32_t *taxon, uint64_t *code)
{
    char storage[MEROS_FIELD_BYTES];
    meros_span value = {"", 0};
    *taxon = MEROS_NO_FIELD;
    *code = MEROS_NO_FIELD;
    if (meros_metadata_field(metadata, MEROS_TAXON_FIELD, storage, &value))
        *taxon = may_hold_number(value) ? meros_pack_taxon(value) : MEROS_OTHER_TAXON;
    if (meros_metadata_field(metadata, MEROS_CODE_FIELD, storage, &value))
        *code = may_hold_number(value) ? meros_pack_code(value) : MEROS_OTHER_CODE;
}
