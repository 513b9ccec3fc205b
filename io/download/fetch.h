/* io/download/fetch.h - brings one file into PATH.partial, over any number of connections and runs. Beside it,
 * PATH.partial.version says which state of the file those bytes belong to. The caller makes the file appear, by
 * committing its output. One thread at a time may use a fetcher. */
#ifndef MEROS_FETCH_H
#define MEROS_FETCH_H
#include "io/download/http.h"
#include "io/output.h"

/* Starts zeroed but for the first three fields. */
typedef struct {
    void (*on_bytes)(void *context);
    void (*on_retry)(void *context, const char *url, const char *cause);
    void *context;
    int stalls;
    double seconds_worked; /* in attempts that brought something new */
} meros_fetcher;

/* Starts zeroed but for the first three fields, which it borrows. */
typedef struct {
    const char *url;
    const char *blob; /* the file's git hash, or NULL */
    meros_output *output;
    meros_remote_version version;
    int64_t bytes; /* on disk */
} meros_fetch;

/* Asks the server for the file's version. */
meros_status meros_fetch_ask(meros_fetch *fetch, meros_fetcher *fetcher, meros_error *err);
/* After that: opens the output, and keeps what an earlier run fetched of the same version. */
meros_status meros_fetch_open(meros_fetch *fetch, const char *path, meros_error *err);
/* Fetches the rest, and checks it. */
meros_status meros_fetch_finish(meros_fetch *fetch, meros_fetcher *fetcher, meros_error *err);
/* Closes the output. What it holds stays for the next run, unless it was committed. */
void meros_fetch_close(meros_fetch *fetch);

#endif
