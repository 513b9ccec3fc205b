/* host/devices/relay.h - stand-ins for a crew and an index, which pass their work on and do none themselves. That is
 * how several commands at once can use devices that serve one thread at a time. Each is closed as a real one is. */
#ifndef MEROS_RELAY_H
#define MEROS_RELAY_H
#include "host/scan/index.h"

/* As the functions of host/devices/crew.h and host/scan/index.h. */
typedef struct meros_relay meros_relay;
struct meros_relay {
    meros_status (*segment)(meros_relay *relay, const meros_batch *batch, const meros_segment_options *options,
                            int32_t *domain, float *confidence, meros_error *err);
    meros_status (*embed)(meros_relay *relay, const meros_batch *batch, float *embeddings, meros_error *err);
    meros_status (*scan)(meros_relay *relay, const meros_scan_queries *queries, meros_neighbour *neighbours,
                         int32_t *found, meros_error *err);
    meros_status (*align)(meros_relay *relay, const meros_align_job *job, meros_error *err);
};

/* Both may be called while the real one is at work, and give NULL if memory ran out. The limits are those of the
 * caller's own share of the host. */
meros_crew *meros_crew_stand_in(const meros_crew *real, const meros_limits *limits, meros_relay *relay);
meros_index *meros_index_stand_in(const meros_index *real, meros_crew *stand_in);

#endif
