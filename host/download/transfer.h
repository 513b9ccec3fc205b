/* host/download/transfer.h - fetches an item's files, which appear together, in order, once all are whole. */
#ifndef MEROS_TRANSFER_H
#define MEROS_TRANSFER_H
#include "host/download/catalogue.h"
#include "host/run/session.h"

/* Starts zeroed. The owner frees each buffer. */
typedef struct {
    int count;
    meros_buffer paths[MEROS_MOST_REMOTE_FILES];
    bool may_replace; /* a file there that differs; else that is an error */
} meros_destinations;

/* The destinations lie in one folder, which is made if need be. */
meros_status meros_transfer(meros_session *session, const meros_item *item, const meros_destinations *to,
                            meros_error *err);

#endif
