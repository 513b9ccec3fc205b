/* host/serve/guard.h - keeps other sites' pages, in a user's browser, away from the server. */
#ifndef MEROS_GUARD_H
#define MEROS_GUARD_H
#include "host/run/settings.h"
#include "host/serve/problems.h"

/* A request's headers; NULL where it has none. */
typedef struct {
    const char *host, *origin, *fetch_site, *fetch_mode;
} meros_provenance;

/* Refuses a name that is not the server's, and what another site's page sends. A link from there may open the page. */
void meros_guard(meros_problem *problem, const meros_settings *settings, const meros_provenance *from, bool only_reads);

#endif
