/* host/run/work.h - one batch of chains, and what the stages add to it on its way through the pipeline. */
#ifndef MEROS_WORK_H
#define MEROS_WORK_H
#include "host/run/refusals.h"
#include "host/run/session.h"

enum { MEROS_REFUSED_CHAIN = -1 }; /* in place of its first residue's domain */

typedef struct {
    int32_t chain;                 /* its index in the batch */
    int32_t number, chain_domains; /* counted from 1, of so many; 0 of 0 for a chain that was kept whole */
    size_t chopping, positions;    /* where these start in the work's text */
    double confidence;
} meros_origin;

/* Starts zeroed but for the first two fields. */
typedef struct {
    meros_chains chains;
    meros_refusals refusals;

    int32_t *domain; /* as meros_segmenter_run fills them */
    float *confidence;
    double segment_seconds;

    meros_chains domains;
    meros_buffer origins, text; /* an origin for each of `domains` */

    int32_t unlisted; /* chains that a table of choppings left whole */

    float *embeddings;
} meros_work;

meros_status meros_work_segment(meros_work *work, meros_session *session, meros_error *err);
/* Adds a chain's domains to work->domains. `domain` is the chain's own part of an array such as work->domain, or
 * NULL to keep the chain whole. False if memory ran out. */
bool meros_work_cut(meros_work *work, int32_t chain, const int32_t *domain);
/* Segments every chain, and cuts it. */
meros_status meros_work_segment_and_cut(meros_work *work, meros_session *session, meros_error *err);
/* Cuts every chain as the table says. One that it omits stays whole, and one that it does not fit is refused. */
meros_status meros_work_cut_as_listed(meros_work *work, meros_session *session, const meros_table *choppings,
                                      meros_error *err);
/* `which` is the work's chains or its domains. */
meros_status meros_work_embed(meros_work *work, meros_session *session, const meros_chains *which, meros_error *err);
void meros_work_free(meros_work *work);

int32_t meros_count_domains(const int32_t *domain, int32_t length);

static inline const meros_origin *meros_work_origin(const meros_work *work, int32_t domain)
{
    return (const meros_origin *)work->origins.data + domain;
}

static inline const char *meros_work_text(const meros_work *work, size_t start)
{
    return (const char *)work->text.data + start;
}

#endif
