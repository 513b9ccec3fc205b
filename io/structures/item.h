/* io/structures/item.h - one model on its way to the reader: a file or member, and the copies that came beside it. */
#ifndef MEROS_ITEM_H
#define MEROS_ITEM_H
#include "io/structures/unpack.h"

enum { MEROS_MOST_COPIES = 4 }; /* further ones make another item, which is a repeat */

/* Starts zeroed. */
typedef struct {
    int count;
    meros_input input[MEROS_MOST_COPIES]; /* the cheapest to parse comes first */
    int64_t number;                       /* of the first one's entry */
    meros_buffer name;
    meros_buffer key; /* the stem of the whole path, a NUL, its variant and the wanted chain */
    bool is_repeat;   /* of an earlier item's key: it is parsed only if that one turns out to be bad */

    meros_chains chains; /* of the first input that is not refused */
    bool failed;         /* memory ran out */
} meros_item;

/* Parses the inputs in turn until one is good. Any number of threads may parse items of their own at once. */
void meros_item_parse(meros_item *item, meros_workspace *workspace);
/* The memory that it holds, roughly. */
size_t meros_item_bytes(const meros_item *item);
/* Leaves the item as new. */
void meros_item_free(meros_item *item);

#endif
