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
    if (!dot || dot == name.at) return path;
    const meros_span suffix = {dot + 1, (size_t)(name.at + name.length - dot - 1)};
    return meros_span_among(suffix, suffixes) ? (meros_span){path.at, (size_t)(dot - path.at)} : path;
}

meros_span meros_path_stem(meros_span path)
{
    return without_suffix(without_suffix(path, COMPRESSIONS), FORMATS);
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

bool meros_is_side_file(meros_span path)
{
    return meros_span_starts(meros_last_component(path), ".") || has_suffix(path, "json");
}
