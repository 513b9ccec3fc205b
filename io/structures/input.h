/* io/structures/input.h - one file or archive member that a walk has found, and where its bytes lie. */
#ifndef MEROS_INPUT_H
#define MEROS_INPUT_H
#include <stdlib.h>

#include "io/text.h"

typedef enum {
    MEROS_IN_FILE,   /* the whole of `file`, which may be a pipe */
    MEROS_IN_TAR,    /* `size` bytes from `offset` of `file`, which any thread can fetch */
    MEROS_IN_STREAM, /* only the walk can get them, into `bytes`, and only before it goes on */
    MEROS_IS_ARCHIVE /* it stands for an archive's own error */
} meros_place;

/* Starts zeroed, and owns what it points to, but for the wanted chain. */
typedef struct {
    char *file, *member;
    size_t below;             /* where the part of `file` starts that does not depend on where the inputs lie */
    const char *wanted_chain; /* or NULL for all */
    bool must_be_read;        /* the user gave this very path, or it is an archive that broke off */
    meros_place place;
    int64_t offset, size;
    int64_t namesakes; /* earlier members of its archive that have the same path */
    meros_buffer bytes;
    double share; /* as in meros_entry */
    char *cause;  /* why it is refused; NULL while it is not */
} meros_input;

static inline meros_span meros_input_path(const meros_input *input)
{
    return meros_span_of(input->member ? input->member : input->file);
}

/* Fails if memory ran out, now or in `why`: that is no fault of the input's. */
static inline meros_status meros_input_refuse(meros_input *input, const meros_error *why, meros_error *err)
{
    return why->status != MEROS_E_MEMORY && (input->cause = strdup(why->message)) ? MEROS_OK : meros_out_of_memory(err);
}

/* For the cause in errno. */
static inline meros_status meros_input_refuse_unopened(meros_input *input, meros_error *err)
{
    meros_error why;
    meros_fail(&why, MEROS_E_IO, "unreadable: cannot open: %m");
    return meros_input_refuse(input, &why, err);
}

/* Leaves it as new. */
static inline void meros_input_free(meros_input *input)
{
    free(input->file);
    free(input->member);
    free(input->bytes.data);
    free(input->cause);
    *input = (meros_input){0};
}

#endif
