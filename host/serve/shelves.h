/* host/serve/shelves.h - the server's databases and networks, all on one crew. Once they are open, any thread may read
 * them. */
#ifndef MEROS_SHELVES_H
#define MEROS_SHELVES_H
#include "host/run/session.h"

/* One operand of the command: a database, or several with commas between. */
typedef struct {
    char *name; /* what clients call it; no part of its folder */
    meros_db *db;
} meros_shelf;

/* Starts zeroed. */
typedef struct {
    int count;
    meros_shelf *shelf;
} meros_shelves;

/* Of the session's inputs. It also opens the session's segmenter and devices. The caller closes the shelves, also
 * on failure. */
meros_status meros_shelves_open(meros_shelves *shelves, meros_session *session, meros_error *err);
/* NULL if none has the name. */
const meros_shelf *meros_shelves_find(const meros_shelves *shelves, const char *name);
void meros_shelves_close(meros_shelves *shelves);

#endif
