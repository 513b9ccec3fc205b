/* io/download/response.h - what the headers of a server's response say about the file that it sends. */
#ifndef MEROS_RESPONSE_H
#define MEROS_RESPONSE_H
#include "io/text.h"

enum { MEROS_TAG_BYTES = 256 };

/* What tells one state of a file on a server from another. */
typedef struct {
    int64_t size;              /* -1 if the server does not say */
    char tag[MEROS_TAG_BYTES]; /* its ETag, else its date, else empty */
} meros_remote_version;

typedef struct {
    meros_remote_version version;
    int64_t first;    /* where in the file the body starts */
    bool has_its_end; /* the body could not be cut short unnoticed */
} meros_response;

/* Starts zeroed. */
typedef struct {
    char etag[MEROS_TAG_BYTES], date[MEROS_TAG_BYTES], range[MEROS_TAG_BYTES];
    bool is_chunked, is_web_page;
} meros_headers;

/* A status line starts them anew. */
void meros_headers_add(meros_headers *headers, meros_span line);
/* `length` is that of the body, or -1; `is_part` is for status 206. Returns why the body is not the file, or NULL. */
const char *meros_response_read(meros_response *response, const meros_headers *headers, int64_t length, bool is_part);

#endif
