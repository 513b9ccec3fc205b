/* host/commands/new_domains.h - which of a batch's domains `createdb --append` adds. */
#ifndef MEROS_NEW_DOMAINS_H
#define MEROS_NEW_DOMAINS_H
#include "host/run/work.h"
#include "io/database/names.h"

/* Takes out of a work that has been cut, but not embedded, the domains that the database has, and counts them in
 * *known. A chain is refused whole if the database has another structure under the name of one of its domains. */
meros_status meros_keep_new_domains(meros_work *work, meros_session *session, const meros_name_index *names,
                                    int64_t *known, meros_error *err);

#endif
