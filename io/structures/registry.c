/* io/structures/registry.c - the first file to want a name gets it; later ones add their directories, then a number. */
#include "io/structures/registry.h"

#include <stdlib.h>
#include <xxhash.h>

#include "io/structures/names.h"

typedef struct meros_claims table;

/* Never 0, which marks a free slot. */
static uint64_t hash_of(meros_span name)
{
    const uint64_t hash = XXH3_64bits(name.at, name.length);
    return hash + !hash;
}

static meros_claim *probe(const table *in, uint64_t name)
{
    size_t at = name / MEROS_REGISTRY_TABLES % in->capacity;
    while (in->slots[at].name && in->slots[at].name != name) at = at + 1 == in->capacity ? 0 : at + 1;
    return &in->slots[at];
}

static bool grow(table *small)
{
    table larger = {.count = small->count, .capacity = small->capacity + small->capacity / 4 + 16};
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots))) return false;
    for (size_t i = 0; i < small->capacity; i++)
        if (small->slots[i].name) *probe(&larger, small->slots[i].name) = small->slots[i];
    free(small->slots);
    *small = larger;
    return true;
}

static meros_span text_of(const meros_buffer *name)
{
    return (meros_span){name->data, name->size};
}

const meros_claim *meros_registry_find(const meros_registry *registry, meros_span name)
{
    const uint64_t hash = hash_of(name);
    const table *in = &registry->table[hash % MEROS_REGISTRY_TABLES];
    const meros_claim *claim = in->count ? probe(in, hash) : NULL;
    return claim && claim->name ? claim : NULL;
}

/* NULL if the name is another file's, or if memory ran out, which fails `name`. */
static meros_claim *try_name(meros_registry *registry, meros_buffer *name, uint64_t owner)
{
    if (name->failed) return NULL;
    const meros_claim wanted = {.name = hash_of(text_of(name)), .owner = owner >> MEROS_SHARD_BITS};
    table *in = &registry->table[wanted.name % MEROS_REGISTRY_TABLES];
    name->failed = 10 * (in->count + 1) > 9 * in->capacity && !grow(in);
    meros_claim *claim = name->failed ? NULL : probe(in, wanted.name);
    if (claim && !claim->name) {
        *claim = wanted;
        in->count++;
    }
    return claim && claim->owner == wanted.owner ? claim : NULL;
}

/* A name must fit in a table's cell and in a file's name. */
static void append_plain(meros_buffer *name, meros_span text)
{
    char *room = meros_buffer_extend(name, text.length);
    for (size_t i = 0, plain_end = 0; room && i < text.length; i++) {
        if (i >= plain_end) plain_end = i + meros_plain_length(meros_span_after(text, i));
        room[i] = i < plain_end && text.at[i] != '/' ? text.at[i] : '_';
    }
}

static meros_claim *try_numbers(meros_registry *registry, meros_buffer *name, uint64_t owner)
{
    const size_t bare = name->size;
    int64_t *number = meros_map_slot(&registry->numbers, &owner, sizeof owner);
    int64_t *clashes = meros_map_slot(&registry->clashes, name->data, bare);
    meros_claim *claim = NULL;
    for (bool is_new = number && !*number; number && clashes && !claim && !name->failed; is_new = true) {
        if (is_new) *number = ++*clashes + 1;
        name->size = bare;
        meros_buffer_print(name, "_%lld", (long long)*number);
        claim = try_name(registry, name, owner);
    }
    return claim;
}

meros_claim *meros_registry_claim(meros_registry *registry, meros_span stem, uint64_t variant, meros_buffer *name)
{
    const uint64_t owner = XXH3_64bits_withSeed(stem.at, stem.length, variant);
    meros_claim *claim = NULL;
    for (meros_span part = meros_last_component(stem);;) {
        name->size = 0;
        append_plain(name, (meros_span){part.at, (size_t)(stem.at + stem.length - part.at)});
        if ((claim = try_name(registry, name, owner)) || part.at == stem.at) break;
        part = meros_last_component((meros_span){stem.at, (size_t)(part.at - stem.at - 1)});
        if (!part.length || meros_span_is(part, "..")) break;
    }
    if (!claim && !name->failed) claim = try_numbers(registry, name, owner);
    meros_buffer_append(name, "", 1);
    return name->failed ? NULL : claim;
}

/* Whether FILE_ID is a file's name, or could be that of another file's chain. `id` is where the id starts. */
static bool is_foreign(const meros_registry *registry, meros_span name, size_t id)
{
    for (size_t end = id; end <= name.length; end++)
        if ((end == name.length || name.at[end] == '_') && meros_registry_find(registry, (meros_span){name.at, end}))
            return true;
    return false;
}

/* Where FILE_ID will not do, the id loses its underscores and gains -2, -3..., which no other file's chain can have. */
static bool name_chain(const meros_registry *registry, meros_map *used, meros_buffer *name, meros_chain_label *label)
{
    const size_t id = name->size;
    append_plain(name, meros_span_of(label->id));
    const size_t bare = name->size;
    for (int number = 2; !name->failed; number++) {
        int64_t *uses = meros_map_slot(used, name->data, name->size);
        if (!uses) break;
        if (!(*uses)++ && !is_foreign(registry, text_of(name), id))
            return (label->name = strndup(name->data, name->size));
        for (char *at = (char *)name->data + id; at < (char *)name->data + bare; at++) *at = *at == '_' ? '-' : *at;
        name->size = bare;
        meros_buffer_print(name, "-%d", number);
    }
    return false;
}

bool meros_registry_name_chains(const meros_registry *registry, const char *file_name, meros_chains *chains)
{
    meros_buffer name = {0};
    meros_map used = {0};
    bool ok = true;
    for (int32_t c = 0; ok && c < chains->count; c++) {
        name.size = 0;
        meros_buffer_print(&name, "%s_", file_name);
        ok = name_chain(registry, &used, &name, &chains->label[c]);
    }
    free(name.data);
    free(used.entries);
    return ok;
}

void meros_registry_free(meros_registry *registry)
{
    for (int i = 0; i < MEROS_REGISTRY_TABLES; i++) free(registry->table[i].slots);
    free(registry->clashes.entries);
    free(registry->numbers.entries);
}
