/* host/download/transfer.c - asks about every file before it fetches any, so that a missing file or a small disk
 * shows at once. */
#include "host/download/transfer.h"

#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "io/download/blob.h"
#include "io/download/fetch.h"
#include "io/save/folder.h"

static const double MEGABYTE = 1e6, GIGABYTE = 1e9, PROGRESS_SECONDS = 0.25;

typedef struct {
    meros_session *session;
    const meros_destinations *to;
    const char *folder;
    meros_fetcher fetcher;
    meros_buffer urls[MEROS_MOST_REMOTE_FILES];
    meros_fetch fetches[MEROS_MOST_REMOTE_FILES];
    meros_output outputs[MEROS_MOST_REMOTE_FILES]; /* closed for a file that is there already */
    meros_meter meter;
    double shown_at;
} transfer;

typedef struct {
    double had, total;
} tally;

static tally count_bytes(const transfer *t)
{
    tally bytes = {0};
    for (const meros_fetch *fetch = t->fetches; fetch < t->fetches + t->to->count; fetch++) {
        if (!fetch->output->file) continue;
        bytes.had += (double)fetch->bytes;
        bytes.total += fmax((double)fetch->version.size, (double)fetch->bytes);
    }
    return bytes;
}

static void show_progress(void *context)
{
    transfer *t = context;
    if (omp_get_wtime() - t->shown_at < PROGRESS_SECONDS) return;
    t->shown_at = omp_get_wtime();
    const tally bytes = count_bytes(t);
    const meros_progress progress =
        meros_meter_read(&t->meter, (int64_t)(bytes.had / MEGABYTE), bytes.had / fmax(bytes.total, 1));
    t->session->show_progress(&progress);
}

static void tell_of_retry(void *context, const char *url, const char *cause)
{
    meros_say(((transfer *)context)->session, "%s: %s; trying again", url, cause);
}

/* A file that is there already counts if it has the right hash or, where none is known, the right size. */
static meros_status prepare(transfer *t, meros_fetch *fetch, const char *path, meros_error *err)
{
    struct stat about;
    const bool exists = stat(path, &about) == 0;
    bool is_right = false;
    if (exists && fetch->blob && meros_blob_matches_file(&is_right, path, fetch->blob, err)) return err->status;
    if (!is_right && meros_fetch_ask(fetch, &t->fetcher, err)) return err->status;
    if (is_right || (exists && !fetch->blob && about.st_size == fetch->version.size)) {
        meros_say(t->session, "%s is there already", path);
        return MEROS_OK;
    }
    if (exists && !t->to->may_replace)
        return meros_fail(err, MEROS_E_IO, "%s: exists, and %s; remove it, or give another OUT", path,
                          fetch->blob || fetch->version.size >= 0 ? "is not the file that the server has"
                                                                  : "the server gives no size to compare it with");
    meros_folder made;
    if (meros_folder_open(&made, t->folder, err) || meros_folder_close(&made, err)) return err->status;
    return meros_fetch_open(fetch, path, err);
}

static void print_size(char text[32], double bytes)
{
    snprintf(text, 32, "%.1f %s", bytes / (bytes < GIGABYTE ? MEGABYTE : GIGABYTE), bytes < GIGABYTE ? "MB" : "GB");
}

static meros_status check_space(transfer *t, meros_error *err)
{
    const tally bytes = count_bytes(t);
    if (bytes.total == 0) return MEROS_OK;
    const char *folder = t->folder;
    char needed[32], other[32];
    print_size(needed, bytes.total - bytes.had);
    struct statvfs disk;
    /* Some network file systems report no size. */
    const double room =
        statvfs(folder, &disk) == 0 && disk.f_blocks ? (double)disk.f_bavail * (double)disk.f_frsize : INFINITY;
    if (bytes.total - bytes.had > room) {
        print_size(other, room);
        return meros_fail(err, MEROS_E_IO, "%s: has %s of free space, and %s is needed", folder, other, needed);
    }
    print_size(other, bytes.had);
    if (bytes.had > 0)
        meros_say(t->session, "fetching %s into %s, after the %s of an earlier run", needed, folder, other);
    else
        meros_say(t->session, "fetching %s into %s", needed, folder);
    return MEROS_OK;
}

static meros_status fetch_all(transfer *t, meros_error *err)
{
    const int count = t->to->count;
    for (int i = 0; i < count; i++) {
        if (t->urls[i].failed) return meros_out_of_memory(err);
        if (prepare(t, &t->fetches[i], t->to->paths[i].data, err)) return err->status;
    }
    if (check_space(t, err)) return err->status;
    const tally bytes = count_bytes(t);
    t->meter = meros_meter_start("MB", (int64_t)(bytes.had / MEGABYTE), bytes.had / fmax(bytes.total, 1));
    t->shown_at = t->meter.time;
    for (int i = 0; i < count; i++)
        if (t->outputs[i].file && meros_fetch_finish(&t->fetches[i], &t->fetcher, err)) return err->status;
    return meros_outputs_commit(t->outputs, count, err);
}

meros_status meros_transfer(meros_session *session, const meros_item *item, const meros_destinations *to,
                            meros_error *err)
{
    const char *mirror = session->settings->mirror;
    if (mirror && !meros_is_web_address(mirror))
        return meros_fail(err, MEROS_E_USAGE, "--mirror must start with http:// or https://");
    char first[PATH_MAX];
    snprintf(first, sizeof first, "%s", (const char *)to->paths[0].data);
    transfer t = {.session = session, .to = to, .folder = dirname(first)};
    t.fetcher = (meros_fetcher){.on_bytes = show_progress, .on_retry = tell_of_retry, .context = &t};
    for (int i = 0; i < to->count; i++) {
        meros_buffer_print(&t.urls[i], "%s%s%s", mirror ? mirror : "https://",
                           mirror && mirror[strlen(mirror) - 1] != '/' ? "/" : "", item->files[i].address);
        t.fetches[i] = (meros_fetch){.url = t.urls[i].data, .blob = item->files[i].blob, .output = &t.outputs[i]};
    }
    const meros_status status = fetch_all(&t, err);
    for (int i = 0; i < to->count; i++) {
        meros_fetch_close(&t.fetches[i]);
        meros_buffer_free(&t.urls[i]);
    }
    return status;
}
