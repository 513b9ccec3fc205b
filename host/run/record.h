/* host/run/record.h - what a finished run was, as docs/annotate.md describes PREFIX_run.json. */
#ifndef MEROS_RECORD_H
#define MEROS_RECORD_H
#include "host/run/session.h"

#define MEROS_RECORD_FORMAT "meros-run"

/* A new object, to whose "counts" and "seconds" a command may add. `identity` is NULL for the session's own.
 * NULL if memory ran out. */
json_t *meros_record_new(const meros_session *session, json_t *identity);

#endif
