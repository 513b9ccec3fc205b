/* host/commands/segment_table.h - PREFIX_segment.tsv, and the files that are saved for each chain, which `segment` and
 * `easy-search` both write. */
#ifndef MEROS_SEGMENT_TABLE_H
#define MEROS_SEGMENT_TABLE_H
#include "host/run/results.h"
#include "host/run/work.h"

#define MEROS_SEGMENT_SUFFIX "_segment.tsv"

meros_status meros_segment_table_start(meros_results *results, int table, meros_error *err);
meros_status meros_segment_table_write(meros_results *results, int table, const meros_work *work, meros_error *err);

#endif
