/* host/devices/sharing.h - how a crew's own stages, and the index, get work onto its devices. A device is started when
 * it first has work. Work that runs out of memory is tried again with smaller batches. */
#ifndef MEROS_SHARING_H
#define MEROS_SHARING_H
#include "host/devices/relay.h"

/* A stream of work on a device, and the networks that it has loaded. */
typedef struct {
    int number; /* of the device in the crew */
    meros_device *device;
    meros_segmenter *segmenter;
    meros_embedder *embedders[MEROS_MOST_EMBEDDERS];
} meros_hand;

struct meros_crew {
    meros_limits limits;
    meros_device_list list;
    char name[256];
    const meros_checkpoint *segmenter, *embedder; /* those in use */
    uint64_t segmenter_digest, embedder_digests[MEROS_MOST_EMBEDDERS];
    int slot, next_slot; /* among each hand's embedders: of the one in use; for a new one */
    meros_relay *relay;  /* in a stand-in, which borrows the first device to know its kind */
    meros_hand hands[MEROS_MOST_DEVICES], second_hands[MEROS_MOST_DEVICES];
};

typedef enum {
    MEROS_ALL_DEVICES,  /* for work that has the same bits on any */
    MEROS_LIKE_DEVICES, /* those of the first one's model */
    MEROS_TWO_STREAMS   /* of each of those, for work in which the host and the card take turns */
} meros_helpers;

/* Items that do not depend on each other. */
typedef struct {
    meros_helpers helpers;
    int64_t count;
    double (*cost)(const void *context, int64_t item); /* where aligning a pair of domains is 1 */
    meros_status (*run)(void *context, meros_hand *hand, int64_t first, int64_t count, meros_error *err);
    void *context;
} meros_chore;

/* Cuts the items into runs of like cost, which each device takes as it comes free. */
meros_status meros_crew_share(meros_crew *crew, const meros_chore *chore, meros_error *err);

/* Calls `run` for each of the first `count` devices, at once. */
meros_status meros_crew_each(meros_crew *crew, int count,
                             meros_status (*run)(void *context, const meros_hand *hand, meros_error *err),
                             void *context, meros_error *err);
/* Calls `run`, which drives the first `count` devices. They have been started. */
meros_status meros_crew_as_one(meros_crew *crew, int count, meros_status (*run)(void *context, meros_error *err),
                               void *context, meros_error *err);

/* Starts the device, unless it has been. One that fails to start is tried again by the next call. */
meros_status meros_crew_start(meros_crew *crew, int number, meros_error *err);
/* The same for all at once, and lists them. */
meros_status meros_crew_start_all(meros_crew *crew, meros_device **devices, meros_error *err);
/* How many devices are of the first one's model. */
int meros_crew_like_devices(const meros_crew *crew);

#endif
