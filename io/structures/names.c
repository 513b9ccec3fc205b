/* io/structures/names.c - suffixes count in any letter case. */
#include "io/structures/names.h"

static const char COMPRESSIONS[] = "gz bgz zst xz bz2 lz4 Z", FORMATS[] = "pdb ent cif mmcif pdbx";

meros_span meros_last_component(meros_span path)
{
    const char *slash = memrchr(path.at, '/', path.length);
    return slash ? (meros_span){slash + 1, (size_t)(path.at + path.length - slash - 1)} : path;
}

static meros_span without_suffix(meros_span path, const char *suffixes)
{
    const meros_span name = meros_last_component(path);
    const char *dot = memrchr(name.at, '.', name.length);
    if (!dot || meros_span_among((meros_span){name.at, (size_t)(dot - name.at + 1)}, ". .. ...")) return path;
    const meros_span suffix = {dot + 1, (size_t)(name.at + name.length - dot - 1)};
    return meros_span_among(suffix, suffixes) ? (meros_span){path.at, (size_t)(dot - path.at)} : path;
}

meros_span meros_path_stem(meros_span path)
{
    return without_suffix(without_suffix(path, COMPRESSIONS), FORMATS);
}

uint32_t meros_suffix_capitals(meros_span path)
{
    uint32_t capitals = 0;
    for (size_t i = meros_path_stem(path).length, bit = 0; i < path.length; i++, bit++)
        capitals |= (uint32_t)(path.at[i] >= 'A' && path.at[i] < 'Z') << bit; /* compress always writes .Z */
    return capitals;
}

void meros_append_path(meros_buffer *to, meros_span path)
{
    for (const char *at = path.at, *end = path.at + path.length; at < end;) {
        const char *slash = memchr(at, '/', (size_t)(end - at));
        const meros_span part = {at, (size_t)((slash ? slash : end) - at)};
        if (part.length && !meros_span_is(part, ".")) {
            if (to->size || *path.at == '/') meros_buffer_append(to, "/", 1);
            meros_buffer_append(to, part.at, part.length);
        }
        at += part.length + (slash != NULL);
    }
}

/* Perhaps under that of a compression. */
static bool has_suffix(meros_span path, const char *suffixes)
{
    const meros_span plain = without_suffix(path, COMPRESSIONS);
    return without_suffix(plain, suffixes).length < plain.length;
}

bool meros_has_structure_suffix(meros_span path)
{
    return has_suffix(path, FORMATS);
}

bool meros_has_mmcif_suffix(meros_span path)
{
    return has_suffix(path, "cif mmcif pdbx");
}

bool meros_name_promises_structures(meros_span path)
{
    return meros_has_structure_suffix(path) || has_suffix(path, "tar tgz zip bcif mmtf fcz");
}

bool meros_name_promises_other_data(meros_span path)
{
    return has_suffix(path, "pkl npy npz pt h5 a3m sto fasta dcd xtc trr nc map mrc");
}

bool meros_is_side_file(meros_span path)
{
    return meros_span_starts(meros_last_component(path), ".") || has_suffix(path, "json");
}
