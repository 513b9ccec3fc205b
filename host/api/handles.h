/* host/api/handles.h - what lies behind the handles of meros.h, for the library and for a command's session. But for
 * meros_devices_take, the functions here take no lock: their caller holds that of the devices, or is the only one to
 * use them. */
#ifndef MEROS_HANDLES_H
#define MEROS_HANDLES_H
#include <pthread.h>
#include <stdatomic.h>

#include "host/search/search.h"
#include "host/weights/weights.h"

struct meros_devices {
    meros_crew *crew;
    pthread_mutex_t lock; /* on the crew, and on the index of each database that lies on it */
    atomic_int holders;   /* whoever opened them, and those databases */
    int generation;       /* of the process that did: how many forks lie behind it */
};

struct meros_model {
    meros_network network;
    meros_weights weights;
};

struct meros_db {
    meros_database *database;
    meros_model embedder;
    _Atomic(meros_devices *) devices; /* those that have the index, or are making it */
    meros_index *index;
};

static inline const char *meros_network_name(meros_network network)
{
    return network == MEROS_EMBEDDER ? "embedder" : "segmenter";
}

/* As meros_model_open, with meros_weights_find_or's fallback unless that is NULL. */
meros_status meros_model_open_or(meros_model **out, meros_network network, const char *weights, const char *fallback,
                                 meros_error *err);
/* Takes over the crew, which may be a stand-in. NULL if it is NULL, or if memory ran out. */
meros_devices *meros_devices_of(meros_crew *crew);
/* Waits for the devices' lock, which meros_devices_leave gives back. Fails if a parent process opened them. */
meros_status meros_devices_take(meros_devices *devices, meros_error *err);
void meros_devices_leave(meros_devices *devices);
/* meros_embed, of a batch that has been checked. */
meros_status meros_devices_embed(meros_devices *devices, const meros_model *embedder, const meros_batch *batch,
                                 float *embeddings, meros_error *err);
meros_segment_options meros_segment_options_from(const meros_segment_config *config);

/* Takes over the database, also on failure. `weights` is the value of --weights. */
meros_status meros_db_adopt(meros_db **out, meros_database *database, const char *weights, meros_error *err);
/* Fills db->index, unless it has been. After a failure the database is free to go onto other devices. */
meros_status meros_db_place(meros_db *db, meros_devices *devices, meros_error *err);

#endif
