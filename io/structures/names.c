/* io/structures/names.c - the first file to want a name gets it; later ones add their directories, then a number. */
#include "io/structures/names.h"

#include <xxhash.h>

static const char COMPRESSIONS[] = "gz bgz zst xz bz2 lz4 Z", FORMATS[] = "pdb ent cif mmcif pdbx";

static meros_span last_component(meros_span path)
{
    const char *slash = memrchr(path.at, '/', path.length);
    return slash ? (meros_span){slash + 1, (size_t)(path.at + path.length - slash - 1)} : path;
}

static meros_span without_suffix(meros_span path, const char *suffixes)
{
    const meros_span name = last_component(path);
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

bool meros_has_archive_suffix(meros_span path)
{
    return has_suffix(path, "tar tgz zip");
}

bool meros_name_promises_structures(meros_span path)
{
    return meros_has_structure_suffix(path) || meros_has_archive_suffix(path) || has_suffix(path, "bcif mmtf fcz");
}

bool meros_is_side_file(meros_span path)
{
    return meros_span_starts(last_component(path), ".") || has_suffix(path, "json");
}

/* A name must fit in a table's cell and in a file's name. */
static void append_plain(meros_buffer *name, meros_span text)
{
    char *room = meros_buffer_extend(name, text.length);
    for (size_t i = 0; room && i < text.length; i++)
        room[i] = (unsigned char)text.at[i] < ' ' || text.at[i] == '\x7f' || text.at[i] == '/' ? '_' : text.at[i];
}

/* A taken name's value is its owner, which is positive. The same key with a NUL added counts its numbered forms. */
static bool claim(meros_map *taken, meros_buffer *name, int64_t owner)
{
    int64_t *slot = name->failed ? NULL : meros_map_slot(taken, name->data, name->size);
    name->failed = !slot;
    if (slot && !*slot) *slot = owner;
    return !slot || *slot == owner;
}

static void claim_with_number(meros_map *taken, meros_buffer *name, int64_t owner)
{
    const size_t bare = name->size;
    while (!claim(taken, name, owner)) {
        name->size = bare;
        meros_buffer_append(name, "", 1);
        int64_t *clashes = name->failed ? NULL : meros_map_slot(taken, name->data, name->size);
        name->failed = !clashes;
        name->size = bare;
        if (clashes) meros_buffer_print(name, "_%lld", (long long)++*clashes + 1);
    }
}

static void claim_file_name(meros_map *taken, meros_buffer *name, meros_span stem, int64_t owner)
{
    for (meros_span part = last_component(stem);;) {
        name->size = 0;
        append_plain(name, (meros_span){part.at, (size_t)(stem.at + stem.length - part.at)});
        if (claim(taken, name, owner) || part.at == stem.at) break;
        part = last_component((meros_span){stem.at, (size_t)(part.at - stem.at - 1)});
        if (!part.length || meros_span_is(part, "..")) break;
    }
    claim_with_number(taken, name, owner);
}

static int64_t owner_of(meros_span text, uint64_t seed)
{
    return (int64_t)(XXH3_64bits_withSeed(text.at, text.length, seed) >> 1 | 1);
}

bool meros_name_chains(meros_map *taken, meros_span stem, meros_chains *chains, const char *wanted)
{
    meros_buffer file_name = {0}, name = {0};
    const int64_t file = owner_of(stem, 0);
    claim_file_name(taken, &file_name, stem, file);
    bool ok = !file_name.failed;
    for (int32_t c = 0; ok && c < chains->count; c++) {
        meros_chain_label *label = &chains->label[c];
        if (wanted && strcmp(label->id, wanted) != 0) continue;
        name.size = 0;
        meros_buffer_append(&name, file_name.data, file_name.size);
        if (chains->count > 1) {
            meros_buffer_append(&name, "_", 1);
            append_plain(&name, meros_span_of(label->id));
            claim_with_number(taken, &name, owner_of(meros_span_of(label->id), (uint64_t)file));
        }
        ok = !name.failed && (label->name = strndup(name.data, name.size));
    }
    meros_buffer_free(&file_name);
    meros_buffer_free(&name);
    return ok;
}
