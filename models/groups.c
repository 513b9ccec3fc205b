/* models/groups.c - sequences of like length share a group, so a recurrent layer's steps are rarely idle. */
#include "models/groups.h"

#include <stdlib.h>
#include <sys/param.h>

/* A larger group is no faster, and would only take memory. */
enum { MOST_ROWS = 1 << 20 };

static int longest_first(const void *a, const void *b, void *offsets)
{
    const int32_t i = *(const int32_t *)a, j = *(const int32_t *)b;
    const int64_t *offset = offsets;
    const int64_t excess = (offset[j + 1] - offset[j]) - (offset[i + 1] - offset[i]);
    return excess ? (excess > 0) - (excess < 0) : i - j;
}

void meros_run_groups(meros_device *device, meros_grouping grouping)
{
    meros_arena lists = {.device = device}, work = {.device = device};
    int32_t *order = meros_arena_host(&lists, sizeof *order * (2 * (size_t)grouping.count + 1));
    if (!order) return;
    int32_t *offset = order + grouping.count;
    for (int32_t s = 0; s < grouping.count; s++) order[s] = s;
    qsort_r(order, grouping.count, sizeof *order, longest_first, (void *)grouping.offset);

    const int64_t affordable = (int64_t)(device->batch_bytes / grouping.row_bytes);
    const int64_t most_rows = MIN(affordable, grouping.most_rows ? grouping.most_rows : MOST_ROWS);
    for (int32_t first = 0, count = 0; first < grouping.count && !meros_device_failed(device); first += count) {
        for (count = 0; first + count < grouping.count; count++) {
            const int32_t s = order[first + count];
            const int64_t end = offset[count] + grouping.offset[s + 1] - grouping.offset[s];
            if (count > 0 && end + (int64_t)(count + 1) * grouping.extra_rows > most_rows) break;
            offset[count + 1] = (int32_t)end;
        }
        const meros_ragged sequences = {count, meros_arena_upload(&work, offset, sizeof *offset * (count + 1)), offset};
        grouping.run(grouping.context, &(meros_group){sequences, order + first, offset[count], &work});
        meros_arena_release(&work);
    }
    meros_arena_release(&lists);
}
