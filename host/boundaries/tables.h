/* host/boundaries/tables.h - what 'meros boundaries' writes, as docs/boundaries.md describes it. One thread at a time
 * may write. */
#ifndef MEROS_BOUNDARIES_TABLES_H
#define MEROS_BOUNDARIES_TABLES_H
#include "host/boundaries/predictor.h"
#include "io/output.h"

/* The last one appears last. */
enum { MEROS_RESIDUE_TABLE, MEROS_TEMPLATE_TABLE, MEROS_PIECES, MEROS_PLOTS, MEROS_CUT_TABLE, MEROS_BOUNDARY_FILES };

/* Starts zeroed but for the first field. The caller commits and closes `output`. */
typedef struct {
    const meros_library *library; /* or NULL */
    meros_output output[MEROS_BOUNDARY_FILES];
} meros_boundary_tables;

meros_status meros_boundary_tables_open(meros_boundary_tables *tables, const char *prefix, bool wants_pieces,
                                        bool wants_plots, meros_error *err);
meros_status meros_boundary_tables_write(meros_boundary_tables *tables, meros_span name,
                                         const meros_prediction *prediction, meros_error *err);

#endif
