/* host/annotate/publish.h - from the rows that a run has gathered to its tables. */
#ifndef MEROS_PUBLISH_H
#define MEROS_PUBLISH_H
#include "host/report/page.h"

/* Of the page's results. */
meros_status meros_annotation_open(meros_page *page, meros_error *err);
/* Reads `rows` from its start, and adds what it wrote to the record's counts. */
meros_status meros_annotation_write(meros_page *page, const meros_output *rows, const meros_cath_names *names,
                                    json_t *record, meros_error *err);

#endif
