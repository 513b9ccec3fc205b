/* io/download/http.h - one GET request, through libcurl, with its redirects. Proxies are taken from the environment
 * as curl takes them. Only http and https are reached, and nothing that https sent is followed to http. */
#ifndef MEROS_HTTP_H
#define MEROS_HTTP_H
#include "io/download/response.h"

typedef struct {
    const char *url;
    int64_t first;
    bool wants_one_byte;
    double patience; /* seconds without a byte of the body */
    /* `begin` is called once a server sends the file. Either may return false, to stop. */
    bool (*begin)(void *context, const meros_response *response);
    bool (*receive)(void *context, meros_span bytes);
    void *context;
} meros_request;

typedef enum {
    MEROS_HTTP_DONE, /* or stopped by the caller */
    MEROS_HTTP_STALLED,
    MEROS_HTTP_OUT_OF_RANGE,
    MEROS_HTTP_PASSING_FAULT,
    MEROS_HTTP_LASTING_FAULT
} meros_http_outcome;

/* Unless it is done, `cause` has a message that lacks a subject. */
meros_http_outcome meros_http_get(const meros_request *request, meros_error *cause);

bool meros_is_web_address(const char *url);

#endif
