/* host/weights/database_weights.h - the embedder that goes with a database. */
#ifndef MEROS_DATABASE_WEIGHTS_H
#define MEROS_DATABASE_WEIGHTS_H
#include "host/weights/weights.h"
#include "io/database.h"

/* The database's own copy; for one of Merizo-search, the published embedder, unless `choice` (of --weights) names
 * another. Fails unless all members share it, and sets it in the database. The caller frees the weights, also on
 * failure, and keeps the database open while they are used. */
meros_status meros_database_weights(meros_weights *weights, meros_database *database, const char *choice,
                                    meros_error *err);

/* What a new database says of the weights. Borrowed from them. */
meros_database_embedder meros_embedder_of(const meros_weights *weights);

#endif
