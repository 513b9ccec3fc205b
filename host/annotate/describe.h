/* host/annotate/describe.h - from a batch's final pieces to its rows. */
#ifndef MEROS_DESCRIBE_H
#define MEROS_DESCRIBE_H
#include "host/annotate/pieces.h"
#include "host/report/report.h"

/* Writes a row for each domain, along each chain, or one for a chain that has none, and leaves those domains in
 * work->domain. The work's residues have their final numbers. `report` is NULL unless one is wanted. */
meros_status meros_describe_domains(FILE *rows, meros_work *work, const meros_pieces *pieces,
                                    const meros_database *database, const meros_report *report, meros_error *err);
void meros_describe_refusals(FILE *rows, const meros_refusals *refusals);

#endif
