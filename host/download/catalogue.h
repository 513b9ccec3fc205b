/* host/download/catalogue.h - what `meros download` knows, and where it is. */
#ifndef MEROS_CATALOGUE_H
#define MEROS_CATALOGUE_H
#include <stdio.h>

#include "base/types.h"

enum { MEROS_MOST_REMOTE_FILES = 9, MEROS_LONGEST_PROTEOME = 96 };

typedef enum {
    MEROS_WEIGHTS_ITEM,
    MEROS_CATH_ITEM, /* its files are the domains, their list and the names, from which a database is built */
    MEROS_DATABASE_ITEM,
    MEROS_PROTEOME_ITEM
} meros_item_kind;

typedef struct {
    const char *address; /* after "https://" */
    const char *name;    /* NULL for the last part of the address. If empty or dotted, it is a suffix for OUT */
    const char *blob;    /* its git hash, where that is known */
} meros_remote_file;

typedef struct {
    const char *names; /* with blanks between; the first is listed */
    meros_item_kind kind;
    const char *out; /* the default */
    const char *what, *licence;
    meros_remote_file files[MEROS_MOST_REMOTE_FILES]; /* the last is the one by which the rest are found */
} meros_item;

/* Room for a proteome that is named by its file. */
typedef struct {
    meros_item item;
    char address[2 * MEROS_LONGEST_PROTEOME];
} meros_unlisted_item;

/* NULL if there is no such thing. */
const meros_item *meros_catalogue_find(const char *name, meros_unlisted_item *room);
void meros_catalogue_print(FILE *file);

#endif
