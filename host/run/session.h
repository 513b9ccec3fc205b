/* host/run/session.h - what one command's run holds: its inputs, weights, database and devices, and what it tells the
 * user. Messages and counts are safe from any thread; the rest belongs to the thread that runs the command. */
#ifndef MEROS_SESSION_H
#define MEROS_SESSION_H
#include <jansson.h>
#include <stdatomic.h>

#include "host/api/handles.h"
#include "host/run/guest.h"
#include "host/run/progress.h"
#include "host/run/settings.h"
#include "io/table.h"

/* Starts zeroed but for the first six fields. */
typedef struct {
    const meros_settings *settings;
    void (*say)(const char *line); /* from any thread, as is the next */
    void (*show_progress)(const meros_progress *progress);
    const char *command;
    json_t *options, *deciding_options; /* owned: all in force; those whose text bears on the results */

    double start_time;
    meros_limits limits;
    atomic_llong chains_read, refused, copies;

    meros_inputs inputs;
    uint64_t listing; /* as in meros_entry, once all is read */
    meros_table list;
    meros_buffer paths, chain_text, chain_ids;

    /* The library's handles, or NULL. Where there is a db, the embedder is its own. */
    meros_model *embedder, *segmenter;
    meros_db *db;
    meros_devices *devices;
    /* Borrowed from those, for commands that work below the library's calls. */
    meros_database *database;
    meros_crew *crew;
    meros_index *index;
    meros_guest *guest; /* or NULL. Whoever sets it fills the five fields above, and takes them back */
} meros_session;

meros_status meros_session_start(meros_session *session, meros_error *err);
void meros_session_close(meros_session *session);

void meros_say(meros_session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Counts an entry, and names it unless it was read or is a copy. */
void meros_session_note(meros_session *session, const meros_entry *entry);

/* Each of these fills the field of its name, unless that was lent. None needs a device, so they come first, and fail
 * early. */
meros_status meros_session_segmenter(meros_session *session, meros_error *err);
meros_status meros_session_embedder(meros_session *session, meros_error *err);
/* With its filters applied. Also takes the embedder that goes with it. */
meros_status meros_session_database(meros_session *session, meros_error *err);
/* Fills only `db` and `embedder`, for a command that copies or extends databases and does not search them. */
meros_status meros_session_stored(meros_session *session, const char *const *paths, int32_t count, meros_error *err);
/* After the segmenter, whose needs bear on what is read. */
meros_status meros_session_inputs(meros_session *session, meros_error *err);

/* Opens the devices, and puts on them whichever networks and database the session has. */
meros_status meros_session_devices(meros_session *session, meros_error *err);

/* Starts the run's file with this suffix: by `open` under the prefix, or for a guest in memory. */
meros_status meros_session_output(meros_session *session, meros_output *output, const char *suffix,
                                  meros_output_opener *open, meros_error *err);

/* The most residues that one batch may have, within the pipeline's share of memory. */
int64_t meros_affordable_residues(const meros_session *session);
/* Of a session whose devices are open, with the options of its settings. */
meros_searcher meros_searcher_of(const meros_session *session);

#endif
