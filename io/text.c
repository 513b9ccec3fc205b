/* io/text.c - the one place where saved text becomes plain lines. */
#include "io/text.h"

static size_t unify_line_ends(char *text, size_t length)
{
    char *to = memchr(text, '\r', length);
    if (!to) return length;
    for (const char *from = to, *end = text + length; from < end; from++) {
        if (*from != '\r')
            *to++ = *from;
        else if (from + 1 == end || from[1] != '\n')
            *to++ = '\n';
    }
    return (size_t)(to - text);
}

meros_status meros_text_clean(meros_span *text, meros_buffer *bytes, meros_error *err)
{
    char *start = bytes->data;
    size_t length = bytes->size;
    *text = meros_span_of("");
    if (!length) return MEROS_OK;
    if (length >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        return meros_fail(err, MEROS_E_FORMAT, "is UTF-16 text; save it as UTF-8");
    while (length >= 3 && memcmp(start, "\xef\xbb\xbf", 3) == 0) start += 3, length -= 3;
    if (length && start[length - 1] == '\0') length--; /* as MMseqs2 and Foldcomp end their entries */
    if (memchr(start, '\0', length)) return meros_fail(err, MEROS_E_FORMAT, "holds binary data, not text");
    if (memchr(start, '\033', length))
        return meros_fail(err, MEROS_E_FORMAT, "holds a terminal's escape codes; save it without colours");
    *text = (meros_span){start, unify_line_ends(start, length)};
    return MEROS_OK;
}

bool meros_span_contains(meros_span span, const char *word)
{
    for (; span.length; span.at++, span.length--)
        if (meros_span_starts(span, word)) return true;
    return false;
}

bool meros_span_among(meros_span span, const char *words)
{
    while (*words) {
        const size_t length = strcspn(words, " ");
        if (length == span.length && strncasecmp(words, span.at, length) == 0) return true;
        words += length + (words[length] != '\0');
    }
    return false;
}
