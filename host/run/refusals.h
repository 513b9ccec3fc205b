/* host/run/refusals.h - the inputs of a batch that were refused, with their causes. */
#ifndef MEROS_REFUSALS_H
#define MEROS_REFUSALS_H
#include "io/buffer.h"
#include "io/reader.h"

typedef struct {
    int64_t entry;
    char *file; /* owns the other two */
    const char *member, *cause;
} meros_refusal;

/* In the order of their entries. Starts zeroed. */
typedef struct {
    meros_buffer list;
} meros_refusals;

/* Keeps copies of the entry's texts. False if memory ran out. */
bool meros_refusals_add(meros_refusals *refusals, const meros_entry *entry);
void meros_refusals_free(meros_refusals *refusals);

static inline int64_t meros_refusals_count(const meros_refusals *refusals)
{
    return (int64_t)(refusals->list.size / sizeof(meros_refusal));
}

static inline const meros_refusal *meros_refusals_at(const meros_refusals *refusals, int64_t index)
{
    return (const meros_refusal *)refusals->list.data + index;
}

#endif
