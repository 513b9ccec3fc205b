/* host/run/refusals.c - a list that is kept sorted. Nearly all come in order, from the reader. */
#include "host/run/refusals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool meros_refusals_add(meros_refusals *refusals, const meros_entry *entry)
{
    meros_refusal added = {.entry = entry->number};
    if (asprintf(&added.file, "%s%c%s%c%s", entry->file, 0, entry->member ? entry->member : "", 0, entry->cause) < 0)
        return false;
    added.member = strchr(added.file, 0) + 1;
    added.cause = strchr(added.member, 0) + 1;
    meros_refusal *place = meros_buffer_extend(&refusals->list, sizeof added);
    if (!place) {
        free(added.file);
        return false;
    }
    for (; place != refusals->list.data && place[-1].entry > added.entry; place--) *place = place[-1];
    *place = added;
    return true;
}

void meros_refusals_free(meros_refusals *refusals)
{
    for (int64_t i = 0; i < meros_refusals_count(refusals); i++) free(meros_refusals_at(refusals, i)->file);
    meros_buffer_free(&refusals->list);
}
