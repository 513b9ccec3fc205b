/* io/download/fetch.c - resuming and retrying. A stall is given up on quickly at first, as resuming is cheap, and
 * later if stalls recur. An outage is waited out for about as long as the run has worked: a wrong address fails in
 * seconds, and a terabyte survives a server's restart. */
#include "io/download/fetch.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "io/download/blob.h"

#define VERSION_SUFFIX ".partial.version"

static const double FIRST_PATIENCE = 5, MOST_PATIENCE = 80, FIRST_PAUSE = 0.1, LONGEST_PAUSE = 60, LONGEST_OUTAGE = 900;
enum { LEAST_ATTEMPTS = 5, MOST_CHANGES = 3 };

typedef struct {
    meros_fetch *fetch;
    meros_fetcher *fetcher;
    bool has_changed;
    const char *fault; /* why the attempt was stopped, if another may do better */
    meros_error *err;
    meros_status status; /* set if none may */
} attempt;

static void print_version(char line[2 * MEROS_TAG_BYTES], const meros_remote_version *version)
{
    snprintf(line, 2 * MEROS_TAG_BYTES, "%lld %s\n", (long long)version->size, version->tag);
}

static meros_status cut(meros_fetch *fetch, int64_t bytes, meros_error *err)
{
    fetch->bytes = bytes;
    return meros_output_cut(fetch->output, bytes, err);
}

/* The old bytes go first, so that they can never pass for the new version's. */
static meros_status start_over(meros_fetch *fetch, meros_error *err)
{
    char line[2 * MEROS_TAG_BYTES];
    print_version(line, &fetch->version);
    meros_output note = {0};
    meros_status status = cut(fetch, 0, err);
    if (!status) status = meros_outputs_sync(fetch->output, 1, err);
    if (!status) status = meros_output_open(&note, fetch->output->path, VERSION_SUFFIX, err);
    if (!status) {
        fputs(line, note.file);
        status = meros_outputs_commit(&note, 1, err);
    }
    meros_outputs_close(&note, 1);
    return status;
}

meros_status meros_fetch_open(meros_fetch *fetch, const char *path, meros_error *err)
{
    if (meros_output_reopen(fetch->output, path, "", err)) return err->status;
    char note_path[PATH_MAX], noted[2 * MEROS_TAG_BYTES] = "", current[2 * MEROS_TAG_BYTES];
    snprintf(note_path, sizeof note_path, "%s" VERSION_SUFFIX, path);
    FILE *note = fopen(note_path, "re");
    if (note && !fgets(noted, sizeof noted, note)) *noted = '\0';
    if (note) fclose(note);
    print_version(current, &fetch->version);
    fetch->bytes = ftello(fetch->output->file);
    const bool would_show_change = *fetch->version.tag || fetch->blob;
    const bool is_same = would_show_change && strcmp(noted, current) == 0 && fetch->bytes <= fetch->version.size;
    return is_same ? MEROS_OK : start_over(fetch, err);
}

void meros_fetch_close(meros_fetch *fetch)
{
    meros_output *output = fetch->output;
    output->is_kept = fetch->bytes > 0;
    if (output->file && (!output->partial || !output->is_kept)) {
        char note_path[PATH_MAX];
        snprintf(note_path, sizeof note_path, "%s" VERSION_SUFFIX, output->path);
        unlink(note_path);
    }
    meros_outputs_close(output, 1);
}

/* A mirror's address may hold a password, which is for no log, even if a / in it has spoiled the address. */
static void hide_password(char shown[PATH_MAX], const char *url)
{
    const char *host = strstr(url, "//") + 2, *at = strrchr(host, '@');
    snprintf(shown, PATH_MAX, "%.*s%s", (int)(host - url), url, at ? at + 1 : host);
}

static meros_status refuse(const meros_fetch *fetch, const char *cause, meros_error *err)
{
    char shown[PATH_MAX];
    hide_password(shown, fetch->url);
    return meros_fail(err, MEROS_E_IO, "%s: %s%s", shown, cause,
                      fetch->bytes ? "; the same command goes on from here" : "");
}

static bool note_version(void *context, const meros_response *response)
{
    ((attempt *)context)->fetch->version = response->version;
    return false;
}

static bool begin_writing(void *context, const meros_response *response)
{
    attempt *a = context;
    meros_fetch *fetch = a->fetch;
    const meros_remote_version *sent = &response->version;
    if (strcmp(sent->tag, fetch->version.tag) != 0 || (sent->size >= 0 && sent->size != fetch->version.size)) {
        fetch->version = *sent;
        a->has_changed = true;
        a->status = start_over(fetch, a->err);
    }
    if (a->status) return false;
    if (!response->has_its_end && fetch->version.size < 0 && !fetch->blob)
        a->status = refuse(fetch, "the server does not say where the file ends", a->err);
    else if (response->first > fetch->bytes)
        a->fault = "the file has changed on the server";
    else
        a->status = cut(fetch, response->first, a->err); /* a server may ignore the range */
    return !a->status && !a->fault;
}

static bool write_bytes(void *context, meros_span bytes)
{
    attempt *a = context;
    meros_fetch *fetch = a->fetch;
    if (fetch->version.size >= 0 && (int64_t)bytes.length > fetch->version.size - fetch->bytes) {
        a->fault = "the server sent more than the file's size";
        a->status = start_over(fetch, a->err);
        return false;
    }
    fetch->bytes += (int64_t)fwrite(bytes.at, 1, bytes.length, fetch->output->file);
    a->status = meros_outputs_check(fetch->output, 1, a->err);
    a->fetcher->on_bytes(a->fetcher->context);
    return !a->status;
}

static void pause_for(double seconds)
{
    nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

static meros_status persist(meros_fetch *fetch, meros_fetcher *fetcher, bool is_asking, meros_error *err)
{
    int64_t most_bytes = fetch->bytes;
    time_t fruitful_at = time(NULL);
    for (int fruitless = 0, changes = 0;;) {
        attempt a = {.fetch = fetch, .fetcher = fetcher, .err = err};
        const meros_request request = {.url = fetch->url,
                                       .first = fetch->bytes,
                                       .wants_one_byte = is_asking,
                                       .patience = fmin(ldexp(FIRST_PATIENCE, fetcher->stalls), MOST_PATIENCE),
                                       .begin = is_asking ? note_version : begin_writing,
                                       .receive = write_bytes,
                                       .context = &a};
        meros_error cause;
        const time_t start = time(NULL);
        const meros_http_outcome outcome = meros_http_get(&request, &cause);
        if (a.status) return a.status;
        if (outcome == MEROS_HTTP_DONE) {
            if (!a.fault && (is_asking || fetch->bytes >= fetch->version.size)) {
                fetcher->seconds_worked += difftime(time(NULL), start);
                return MEROS_OK;
            }
            meros_fail(&cause, MEROS_E_IO, "%s", a.fault ? a.fault : "the server sent only a part");
        }
        if (outcome == MEROS_HTTP_OUT_OF_RANGE && !is_asking && start_over(fetch, err)) return err->status;
        fetcher->stalls += outcome == MEROS_HTTP_STALLED;
        fruitless++;
        if (a.has_changed && ++changes <= MOST_CHANGES) most_bytes = 0;
        if (fetch->bytes > most_bytes) {
            most_bytes = fetch->bytes;
            fruitful_at = time(NULL);
            fetcher->seconds_worked += difftime(fruitful_at, start);
            fruitless = 0;
        }
        const bool has_waited = difftime(time(NULL), fruitful_at) >= fmin(fetcher->seconds_worked, LONGEST_OUTAGE);
        if (outcome == MEROS_HTTP_LASTING_FAULT || (fruitless >= LEAST_ATTEMPTS && has_waited))
            return refuse(fetch, cause.message, err);
        char shown[PATH_MAX];
        hide_password(shown, fetch->url);
        fetcher->on_retry(fetcher->context, shown, cause.message);
        if (fruitless) pause_for(fmin(ldexp(FIRST_PAUSE, fruitless), LONGEST_PAUSE));
    }
}

/* With a GET for one byte: the signed addresses that servers redirect to often refuse a HEAD. */
meros_status meros_fetch_ask(meros_fetch *fetch, meros_fetcher *fetcher, meros_error *err)
{
    return persist(fetch, fetcher, true, err);
}

meros_status meros_fetch_finish(meros_fetch *fetch, meros_fetcher *fetcher, meros_error *err)
{
    /* If the hash is wrong, what an earlier run left may be to blame. */
    for (int tries = 1 + (fetch->bytes > 0); tries > 0; tries--) {
        if (fetch->bytes != fetch->version.size && persist(fetch, fetcher, false, err)) return err->status;
        bool is_right = true;
        if (fetch->blob && meros_blob_matches_file(&is_right, fetch->output->partial, fetch->blob, err))
            return err->status;
        if (is_right) return MEROS_OK;
        if (start_over(fetch, err)) return err->status;
    }
    return refuse(fetch, "its hash is not that of the published file, so it was not kept", err);
}
