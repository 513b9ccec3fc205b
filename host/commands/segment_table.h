/* host/commands/segment_table.h - PREFIX_segment.tsv, which `segment` and `easy-search` both write. */
#ifndef MEROS_SEGMENT_TABLE_H
#define MEROS_SEGMENT_TABLE_H
#include "host/work.h"
#include "io/output.h"

meros_status meros_segment_table_open(meros_output *table, const meros_settings *settings, meros_error *err);
/* A row for each chain of a work that has been segmented. */
meros_status meros_segment_table_write(meros_output *table, const meros_work *work, meros_error *err);

#endif
