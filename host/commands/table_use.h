/* host/commands/table_use.h - once all inputs are read: did a table of the user's apply to them? One that matches
 * nothing is a mistake, and would give results that only look right. */
#ifndef MEROS_TABLE_USE_H
#define MEROS_TABLE_USE_H
#include "host/run/session.h"

/* `missed` of `count` things had no row. Fails if that is all of them, unless the run is one of several shards, which
 * cannot tell. Else says how many, with the table's path between `before` and `after`. An empty table passes. */
meros_status meros_check_table_use(meros_session *session, const meros_table *table, int64_t missed, int64_t count,
                                   const char *before, const char *after, meros_error *err);

static inline meros_status meros_check_choppings_use(meros_session *session, const meros_table *choppings,
                                                     int64_t unlisted, meros_error *err)
{
    return meros_check_table_use(session, choppings, unlisted, session->chains_read, "chains that",
                                 " does not list, and that stay whole", err);
}

#endif
