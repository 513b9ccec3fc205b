/* io/download/response.c - a part is taken only if its place is beyond doubt, since most files have no hash that would
 * show a mistake. */
#include "io/download/response.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_DIGITS = 18 /* which cannot overflow */ };

static void keep(char to[MEROS_TAG_BYTES], meros_span value)
{
    snprintf(to, MEROS_TAG_BYTES, "%.*s", (int)value.length, value.at);
}

void meros_headers_add(meros_headers *headers, meros_span line)
{
    if (meros_span_starts(line, "HTTP/")) *headers = (meros_headers){0};
    const char *colon = memchr(line.at, ':', line.length);
    if (!colon) return;
    const meros_span name = {line.at, colon - line.at};
    const meros_span value = meros_span_trim((meros_span){colon + 1, line.length - name.length - 1});
    /* A weak ETag does not promise the same bytes. */
    if (meros_span_is(name, "etag") && !meros_span_starts(value, "W/")) keep(headers->etag, value);
    if (meros_span_is(name, "last-modified")) keep(headers->date, value);
    if (meros_span_is(name, "content-range")) keep(headers->range, value);
    headers->is_chunked |= meros_span_is(name, "transfer-encoding") && meros_span_contains(value, "chunked");
    headers->is_web_page |= meros_span_is(name, "content-type") && meros_span_starts(value, "text/html");
}

/* Digits, and then `end`. */
static bool take_number(int64_t *number, const char **text, char end)
{
    const size_t digits = strspn(*text, "0123456789");
    if (!digits || digits > MOST_DIGITS || (*text)[digits] != end) return false;
    *number = strtoll(*text, NULL, 10);
    *text += digits + 1;
    return true;
}

/* "bytes FIRST-LAST/SIZE". Without the size, the end of a part could not be told from the end of the file. */
static bool read_range(meros_response *response, const char *range, int64_t length)
{
    if (!meros_span_starts(meros_span_of(range), "bytes ")) return false;
    range += strlen("bytes ");
    int64_t last = 0;
    return take_number(&response->first, &range, '-') && take_number(&last, &range, '/') &&
           take_number(&response->version.size, &range, 0) && response->first <= last &&
           last < response->version.size && (length < 0 || length == last - response->first + 1);
}

const char *meros_response_read(meros_response *response, const meros_headers *headers, int64_t length, bool is_part)
{
    *response = (meros_response){.version.size = length, .has_its_end = length >= 0 || headers->is_chunked};
    keep(response->version.tag, meros_span_of(*headers->etag ? headers->etag : headers->date));
    if (headers->is_web_page) return "the server sent a web page, not the file";
    if (is_part && !read_range(response, headers->range, length))
        return "the server sent a part, and did not say which";
    return NULL;
}
