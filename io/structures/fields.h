/* io/structures/fields.h - small steps with the fields of structure files. */
#ifndef MEROS_FIELDS_H
#define MEROS_FIELDS_H
#include "io/text.h"

/* These two know ASCII alone, whatever the locale. */
static inline char meros_capital(char c)
{
    return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
}

static inline bool meros_is_letter(char c)
{
    return meros_capital(c) >= 'A' && meros_capital(c) <= 'Z';
}

/* A decimal integer that may have a sign. False if the text is anything else. */
static inline bool meros_parse_integer(meros_span text, int32_t *value)
{
    const bool negative = text.length && text.at[0] == '-';
    if (text.length == negative || text.length > 9) return false;
    int32_t magnitude = 0;
    for (size_t i = negative; i < text.length; i++) {
        if (text.at[i] < '0' || text.at[i] > '9') return false;
        magnitude = 10 * magnitude + (text.at[i] - '0');
    }
    *value = negative ? -magnitude : magnitude;
    return true;
}

/* Takes the text up to one of the separators off `text`, and that separator. Both end up trimmed. */
static inline meros_span meros_take_part(meros_span *text, const char *separators)
{
    if (!text->length) return *text;
    size_t length = 0;
    while (length < text->length && !strchr(separators, text->at[length])) length++;
    const meros_span part = {text->at, length};
    length += length < text->length;
    *text = meros_span_trim((meros_span){text->at + length, text->length - length});
    return meros_span_trim(part);
}

/* As much as fits with a NUL, and in printable ASCII. */
static inline void meros_copy_text(char *to, size_t size, meros_span text)
{
    size_t i = 0;
    for (; i < text.length && i + 1 < size; i++) to[i] = text.at[i] >= ' ' && text.at[i] <= '~' ? text.at[i] : '_';
    to[i] = '\0';
}

#endif
