/* host/session.h - what one command's run holds: its inputs, device and networks, and what it tells the user.
 * Messages and counts are safe from any thread; the rest belongs to the thread that runs the command. */
#ifndef MEROS_SESSION_H
#define MEROS_SESSION_H
#include <stdatomic.h>

#include "host/settings.h"
#include "host/weights.h"
#include "io/reader.h"
#include "io/table.h"
#include "models/embedder.h"
#include "models/segmenter.h"

/* Starts zeroed but for the first two fields. */
typedef struct {
    const meros_settings *settings;
    void (*say)(const char *line); /* gets progress and refusals, from any thread */
    atomic_llong chains_read, refused, copies;

    meros_inputs inputs;
    meros_table list;
    meros_buffer paths, chain_text, chain_ids;

    meros_device *device;
    meros_weights embedder_weights, segmenter_weights;
    meros_embedder *embedder;
    meros_segmenter *segmenter;
} meros_session;

void meros_session_close(meros_session *session);

void meros_say(meros_session *session, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Counts an entry, and names it unless it was read or is a copy. */
void meros_session_note(meros_session *session, const meros_entry *entry);

/* Each of these fills the field of its name, and opens the device if it needs to. */
meros_status meros_session_inputs(meros_session *session, meros_error *err);
meros_status meros_session_device(meros_session *session, meros_error *err);
meros_status meros_session_segmenter(meros_session *session, meros_error *err);
/* That of --weights. */
meros_status meros_session_embedder(meros_session *session, meros_error *err);
/* That of a safetensors file's bytes. */
meros_status meros_session_embedder_from(meros_session *session, meros_span bytes, const char *source,
                                         meros_error *err);

meros_segment_options meros_segment_options_from(const meros_settings *settings);

#endif
