/* host/report/repeats.c - a proteome's hits name the same few thousand targets again and again. */
#include "host/report/repeats.h"

#include <xxhash.h>

#include "host/report/lines.h"

static bool is_repeat(meros_repeats *repeats, meros_span line)
{
    if (!line.length || *line.at != MEROS_SHARED_LINE) return false;
    const uint64_t hash = XXH3_64bits(line.at, line.length);
    uint64_t *slot = &repeats->hash[hash % (sizeof repeats->hash / sizeof hash)];
    const bool is_known = *slot == hash;
    *slot = hash;
    return is_known;
}

void meros_write_once(meros_repeats *repeats, FILE *file, meros_span lines)
{
    if (!lines.length) return;
    const char *unwritten = lines.at, *const end = lines.at + lines.length;
    for (meros_span line; repeats && meros_next_line(&lines, &line);) {
        if (!is_repeat(repeats, line)) continue;
        fwrite(unwritten, 1, line.at - unwritten, file);
        unwritten = lines.at;
    }
    fwrite(unwritten, 1, end - unwritten, file);
}
