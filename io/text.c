/* io/text.c - the one place where saved text becomes plain lines. */
#include "io/text.h"

#include <errno.h>
#include <iconv.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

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

static meros_status convert_utf16(meros_buffer *bytes, meros_error *err)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return errno == ENOMEM ? meros_out_of_memory(err)
                               : meros_fail(err, MEROS_E_FORMAT, "is UTF-16 text; save it as UTF-8");
    meros_buffer converted = {0};
    size_t left = bytes->size, room = left / 2 * 3;
    char *from = bytes->data, *to = meros_buffer_reserve(&converted, room);
    if (to) iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (!to) return meros_out_of_memory(err);
    converted.size = (size_t)(to - (char *)converted.data);
    meros_buffer_free(bytes);
    *bytes = converted;
    return left ? meros_fail(err, MEROS_E_FORMAT, "is UTF-16 text that is cut short or damaged") : MEROS_OK;
}

static bool has_mark(meros_span text, const char *mark)
{
    return text.length >= strlen(mark) && memcmp(text.at, mark, strlen(mark)) == 0;
}

static long line_of(meros_span text, const char *at)
{
    long number = 0;
    for (meros_span line; text.at <= at && meros_next_line(&text, &line);) number++;
    return number;
}

meros_status meros_text_clean(meros_span *text, meros_buffer *bytes, meros_error *err)
{
    *text = meros_span_of("");
    meros_span all = {bytes->data, bytes->size};
    if (!all.length) return MEROS_OK;
    if (has_mark(all, "PK\3\4") || has_mark(all, "\xd0\xcf\x11\xe0"))
        return meros_fail(err, MEROS_E_FORMAT, "is a zip or a spreadsheet's workbook, not text");
    if ((has_mark(all, "\xff\xfe") || has_mark(all, "\xfe\xff")) && convert_utf16(bytes, err)) return err->status;
    all = (meros_span){bytes->data, bytes->size};
    while (has_mark(all, BYTE_ORDER_MARK)) all = meros_span_after(all, strlen(BYTE_ORDER_MARK));
    if (all.length && all.at[all.length - 1] == '\0') all.length--; /* as MMseqs2 and Foldcomp end their entries */
    all.length = unify_line_ends((char *)all.at, all.length);
    const char *odd = memchr(all.at, '\0', all.length);
    if (odd) return meros_fail(err, MEROS_E_FORMAT, "holds binary data, not text, on line %ld", line_of(all, odd));
    if ((odd = memchr(all.at, '\033', all.length)))
        return meros_fail(err, MEROS_E_FORMAT, "holds a terminal's escape codes on line %ld; save it without colours",
                          line_of(all, odd));
    *text = all;
    return MEROS_OK;
}

/* Of the first character, which is not ASCII; 0 unless it is plain. */
static size_t wide_length(meros_span text)
{
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    const unsigned char *byte = (const unsigned char *)text.at;
    const size_t length = *byte >= 0xf0 ? 4 : *byte >= 0xe0 ? 3 : 2;
    if (*byte < 0xc0 || *byte >= 0xf8 || length > text.length) return 0;
    uint32_t point = *byte & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((byte[i] & 0xc0) != 0x80) return 0;
        point = point << 6 | (byte[i] & 0x3f);
    }
    const bool is_surrogate = point >= 0xd800 && point < 0xe000, ends_line = point == 0x2028 || point == 0x2029;
    return point < least[length] || point > 0x10ffff || is_surrogate || ends_line ? 0 : length;
}

size_t meros_plain_length(meros_span text)
{
    size_t length = 0;
    for (size_t step = 1; step && length < text.length; length += step)
        step = text.at[length] >= ' ' && text.at[length] <= '~' ? 1 : wide_length(meros_span_after(text, length));
    return length;
}

meros_span meros_span_trim_unseen(meros_span span)
{
    static const char *const unseen[] = {BYTE_ORDER_MARK, "\xc2\xa0", "\xe2\x80\x8b"};
    for (size_t before = SIZE_MAX; span.length < before;) {
        span = meros_span_trim(span);
        before = span.length;
        if (!before || !((span.at[0] | span.at[before - 1]) & 0x80)) break;
        for (size_t i = 0; i < sizeof unseen / sizeof *unseen; i++) {
            const size_t length = strlen(unseen[i]);
            if (has_mark(span, unseen[i])) span = meros_span_after(span, length);
            if (span.length >= length && has_mark(meros_span_after(span, span.length - length), unseen[i]))
                span.length -= length;
        }
    }
    return span;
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
