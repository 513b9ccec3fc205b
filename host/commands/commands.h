/* host/commands/commands.h - the commands of docs/commands.md. Each takes a new session, which the caller closes.
 * A command that refuses some inputs and does the rest succeeds; the session has the count. */
#ifndef MEROS_COMMANDS_H
#define MEROS_COMMANDS_H
#include "host/run/session.h"

typedef meros_status meros_command(meros_session *session, meros_error *err);

meros_command meros_run_annotate, meros_run_segment, meros_run_createdb, meros_run_search, meros_run_easy_search,
    meros_run_classify, meros_run_cluster, meros_run_boundaries, meros_run_align, meros_run_embed, meros_run_inspect,
    meros_run_serve, meros_run_merge, meros_merge_databases, meros_run_download, meros_run_index, meros_run_selftest;

#endif
