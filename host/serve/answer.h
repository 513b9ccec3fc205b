/* host/serve/answer.h - the files that a guest has written, under the names that the API gives them, and as JSON. */
#ifndef MEROS_ANSWER_H
#define MEROS_ANSWER_H
#include "host/run/guest.h"

#define MEROS_REPORT_FILE "report.html"

typedef struct {
    const char *command, *database, *name; /* the second may be NULL */
} meros_asked;

/* search.tsv, for PREFIX_search.tsv. NULL for a file that is not one of the results. */
const char *meros_answer_name(const meros_guest_file *file);
/* NULL if there is none of that name. */
const meros_guest_file *meros_answer_find(const meros_guest *guest, const char *name);
/* Writes the JSON of docs/serve.md as one more of the guest's files. */
meros_status meros_answer_write(const meros_guest_file **out, meros_guest *guest, const meros_asked *asked,
                                meros_error *err);

#endif
