/* host/commands/table_use.c - the first row's name usually shows why nothing matched. */
#include "host/commands/table_use.h"

meros_status meros_check_table_use(meros_session *session, const meros_table *table, int64_t missed, int64_t count,
                                   const char *before, const char *after, meros_error *err)
{
    if (!table->count || !missed) return MEROS_OK;
    if (missed == count && session->settings->shard.count <= 1)
        return meros_fail(err, MEROS_E_FORMAT, "%s: no row applies to any input; its first name is '%s', on line %ld",
                          table->path, table->rows[0].key, table->rows[0].line);
    meros_say(session, "%s %s%s: %lld", before, table->path, after, (long long)missed);
    return MEROS_OK;
}
