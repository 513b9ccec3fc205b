/* io/cath_names.h - the names of CATH's nodes, from its own cath-names.txt or from a table of code and name.
 * Any number of threads may look up at once. */
#ifndef MEROS_CATH_NAMES_H
#define MEROS_CATH_NAMES_H
#include "io/map.h"
#include "io/text.h"

/* Starts zeroed. */
typedef struct {
    meros_buffer text; /* a line for each name: code, tab, name. This is the form that a database keeps */
    meros_map start_of;
} meros_cath_names;

/* The caller frees the names, also on failure. */
meros_status meros_cath_names_read(meros_cath_names *names, const char *path, meros_error *err);
/* The same from the text that a database kept. `source` is for messages. */
meros_status meros_cath_names_parse(meros_cath_names *names, meros_span text, const char *source, meros_error *err);
/* Empty if the code has no name. */
meros_span meros_cath_name(const meros_cath_names *names, const char *code);
void meros_cath_names_free(meros_cath_names *names);

#endif
