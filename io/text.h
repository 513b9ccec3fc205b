/* io/text.h - spans of text, and the lines of a text file however it was saved. */
#ifndef MEROS_TEXT_H
#define MEROS_TEXT_H
#include <string.h>
#include <strings.h>

#include "io/buffer.h"

/* Borrowed, and not ended by a NUL. */
typedef struct {
    const char *at;
    size_t length;
} meros_span;

/* The text in `bytes`, which it rewrites or replaces: UTF-16 as UTF-8, no byte-order mark, and every line ended by LF
 * alone. Refuses binary data and escape codes, with a message that lacks a subject ("holds binary data"). */
meros_status meros_text_clean(meros_span *text, meros_buffer *bytes, meros_error *err);

/* The length of the start that is valid UTF-8, without control characters or Unicode's line separators. */
size_t meros_plain_length(meros_span text);

/* Takes the first line, without its LF, off `text`. False at the end. */
static inline bool meros_next_line(meros_span *text, meros_span *line)
{
    if (!text->length) return false;
    const char *end = memchr(text->at, '\n', text->length);
    *line = (meros_span){text->at, end ? (size_t)(end - text->at) : text->length};
    const size_t taken = line->length + (end != NULL);
    *text = (meros_span){text->at + taken, text->length - taken};
    return true;
}

static inline meros_span meros_span_of(const char *string)
{
    return (meros_span){string, strlen(string)};
}

static inline meros_span meros_span_trim(meros_span span)
{
    while (span.length && (unsigned char)span.at[0] <= ' ') span.at++, span.length--;
    while (span.length && (unsigned char)span.at[span.length - 1] <= ' ') span.length--;
    return span;
}

/* The same for what a person saved, also trimming no-break and zero-width spaces, and the byte-order marks of files
 * that were joined end to end. */
meros_span meros_span_trim_unseen(meros_span span);

static inline meros_span meros_span_after(meros_span span, size_t length)
{
    return (meros_span){span.at + length, span.length - length};
}

static inline bool meros_spans_equal(meros_span a, meros_span b)
{
    if (a.length != b.length) return false;
    for (size_t i = 0; i < a.length; i++) /* spans are short, so this beats a call */
        if (a.at[i] != b.at[i]) return false;
    return true;
}

/* These three ignore letter case. */
static inline bool meros_span_starts(meros_span span, const char *prefix)
{
    return span.length >= strlen(prefix) && strncasecmp(span.at, prefix, strlen(prefix)) == 0;
}

static inline bool meros_span_is(meros_span span, const char *word)
{
    return span.length == strlen(word) && meros_span_starts(span, word);
}

bool meros_span_contains(meros_span span, const char *word);

/* Whether the span is one of the blank-separated words, in any letter case. */
bool meros_span_among(meros_span span, const char *words);

#endif
