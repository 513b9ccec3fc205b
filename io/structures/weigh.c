/* io/structures/weigh.c - samples each list of paths. Structures and the rest are sampled apart, since one archive or
 * directory may outweigh thousands of structures beside it. */
#include "io/structures/weigh.h"

#include <dirent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "io/map.h"
#include "io/structures/directory.h"
#include "io/structures/names.h"

enum { SAMPLE = 512, DEEPEST = 8, KINDS = 2 };

typedef struct {
    int64_t seen;
    char *name[SAMPLE];
} sample;

/* Every name that was offered is as likely to be kept. */
static void offer(sample samples[KINDS], const char *name, int size)
{
    sample *to = &samples[meros_has_structure_suffix(meros_span_of(name))];
    const int64_t seen = to->seen++;
    const uint64_t slot = seen < size ? (uint64_t)seen : XXH3_64bits(&seen, sizeof seen) % (uint64_t)(seen + 1);
    if (slot >= (uint64_t)size) return;
    free(to->name[slot]);
    to->name[slot] = strdup(name);
} /* NOLINT(clang-analyzer-unix.Malloc): it loses track of a slot that a hash chose */

static double weigh_path(meros_map *entered, const char *path, int size, int depth);

/* Empties the samples. `directory` is NULL where they hold whole paths. */
static double weigh_samples(meros_map *entered, sample samples[KINDS], const char *directory, int size, int depth)
{
    double bytes = 0;
    for (sample *from = samples; from < samples + KINDS; from++) {
        const int kept = from->seen < size ? (int)from->seen : size;
        for (int i = 0; i < kept; i++) {
            char *name = from->name[i], *path = name && directory ? meros_join_path(directory, name) : name;
            if (path) bytes += weigh_path(entered, path, size / kept, depth) * (double)from->seen / kept;
            if (path != name) free(path);
            free(name);
        }
    }
    return bytes;
}

static double weigh_path(meros_map *entered, const char *path, int size, int depth)
{
    struct stat about;
    if (stat(path, &about) != 0) return 0;
    if (!S_ISDIR(about.st_mode)) return (double)about.st_size;
    const uint64_t key[] = {about.st_dev, about.st_ino};
    int64_t *visits = meros_map_slot(entered, key, sizeof key);
    DIR *stream = visits && !(*visits)++ && depth < DEEPEST ? opendir(path) : NULL;
    if (!stream) return 0;
    sample samples[KINDS] = {0};
    for (const struct dirent *entry; (entry = readdir(stream));)
        if (!meros_is_side_file(meros_span_of(entry->d_name))) offer(samples, entry->d_name, size);
    closedir(stream);
    return weigh_samples(entered, samples, path, size, depth + 1);
}

double meros_weigh(const char *const *paths, int64_t count)
{
    sample samples[KINDS] = {0};
    for (int64_t i = 0; i < count; i++) offer(samples, paths[i], SAMPLE);
    meros_map entered = {0};
    const double bytes = weigh_samples(&entered, samples, NULL, SAMPLE, 0);
    free(entered.entries);
    return bytes;
}
