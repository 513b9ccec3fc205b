/* host/annotate/describe.h - from a batch's final pieces to its rows. */
#ifndef MEROS_DESCRIBE_H
#define MEROS_DESCRIBE_H
#include "host/annotate/pieces.h"
#include "host/work.h"

/* Appends a row for each domain, along each chain, or one for a chain that has none. The work's residues have their
 * final numbers. */
meros_status meros_describe_domains(meros_buffer *rows, const meros_work *work, const meros_pieces *pieces,
                                    const meros_database *database, meros_error *err);
void meros_describe_refusals(meros_buffer *rows, const meros_refusals *refusals);

#endif
