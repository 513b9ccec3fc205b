/* io/structures/plan.c - each model goes to the shard that has the fewest bytes so far. */
#include "io/structures/plan.h"

#include <xxhash.h>

#include "io/checksum.h"
#include "io/fragments.h"
#include "io/structures/names.h"

enum {
    LEAST_LOAD = 1024,     /* bytes that any file counts as, beyond its own */
    MOST_LOADED = 16 << 20 /* bytes of one model's copies that are taken from a stream together */
};

/* Inputs with one stem are copies, unless only the case of their suffixes differs, or nothing at all in one archive. */
static uint64_t variant_of(const meros_input *input)
{
    return (uint64_t)input->namesakes << 32 | meros_suffix_capitals(meros_input_path(input));
}

static meros_status look_ahead(meros_plan *plan, meros_error *err)
{
    meros_input *input = &plan->ahead;
    *input = (meros_input){0};
    if (meros_walk_next(&plan->walk, input, err)) return err->status;
    plan->key.size = 0;
    if (!input->file) return MEROS_OK;
    meros_append_path(&plan->key, meros_path_stem(meros_span_of(input->file)));
    if (input->member) meros_append_path(&plan->key, meros_path_stem(meros_span_of(input->member)));
    if (input->place == MEROS_IS_ARCHIVE) meros_buffer_print(&plan->key, "/."); /* as no file's key ends */
    meros_buffer_print(&plan->key, "%c%llx %s", '\0', (unsigned long long)variant_of(input),
                       input->wanted_chain ? input->wanted_chain : "");
    return plan->key.failed ? meros_out_of_memory(err) : MEROS_OK;
}

static void list(meros_plan *plan, const meros_input *input, const char *name)
{
    const char *const texts[] = {input->file + input->below, input->member, input->wanted_chain, name};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        plan->listing = meros_digest_text(plan->listing, texts[i]);
    plan->listing = XXH3_64bits_withSeed(&input->size, sizeof input->size, plan->listing);
    plan->entries++;
}

/* Shards count from 1, here and below; 0 if memory ran out. */
static int32_t lightest_shard(meros_plan *plan)
{
    const int32_t started = (int32_t)(plan->loads.size / sizeof(double));
    if (!started || (started < plan->shard.count && started + 1 < 1 << MEROS_SHARD_BITS)) {
        meros_buffer_append(&plan->loads, &(double){0}, sizeof(double));
        return plan->loads.failed ? 0 : started + 1;
    }
    const double *loads = plan->loads.data;
    int32_t lightest = 0;
    for (int32_t i = 1; i < started; i++) lightest = loads[i] < loads[lightest] ? i : lightest;
    return lightest + 1;
}

/* Nearly all proteins have an F1 alone, so that one is not noted, but looked up by its name. */
static int32_t shard_of_protein(meros_plan *plan, const char *name)
{
    const uint64_t key = meros_fragments_key(name);
    const int32_t known = key ? (int32_t)meros_map_get(&plan->proteins, &key, sizeof key) : 0;
    const meros_span digits = meros_model_name_in(meros_span_of(name)).digits;
    if (known || !key || meros_span_is(digits, "1")) return known ? known : lightest_shard(plan);

    meros_buffer first_name = {0};
    meros_buffer_print(&first_name, "%.*s1%s", (int)(digits.at - name), name, digits.at + digits.length);
    int64_t *shard = first_name.failed ? NULL : meros_map_slot(&plan->proteins, &key, sizeof key);
    if (shard) {
        const meros_claim *first = meros_registry_find(&plan->registry, meros_span_of(first_name.data));
        *shard = first ? (int32_t)first->shard : lightest_shard(plan);
    }
    free(first_name.data);
    return shard ? (int32_t)*shard : 0;
}

/* Names the item that starts with the input ahead, and returns its shard. */
static int32_t assign(meros_plan *plan, meros_item *item)
{
    const meros_inputs *inputs = plan->walk.inputs;
    meros_claim *claim =
        meros_registry_claim(&plan->registry, meros_span_of(item->key.data), variant_of(&plan->ahead), &item->name);
    if (!claim) return 0;
    item->is_repeat = claim->shard != 0;
    if (inputs->chain_count > 1) {
        int64_t *earlier = meros_map_slot(&plan->keys, item->key.data, item->key.size);
        if (!earlier) return 0;
        item->is_repeat = (*earlier)++ != 0;
    }
    item->is_repeat &= !inputs->every_copy;
    if (!claim->shard) claim->shard = plan->shard.count > 1 ? shard_of_protein(plan, item->name.data) : 1;
    if (claim->shard && plan->shard.count > 1 && !item->is_repeat)
        ((double *)plan->loads.data)[claim->shard - 1] += (double)plan->ahead.size + LEAST_LOAD;
    return claim->shard;
}

/* A PDB file takes under half the time of the same model's mmCIF. */
static int cost_of(const meros_input *input)
{
    const meros_span path = meros_input_path(input);
    return meros_has_mmcif_suffix(path) ? 1 : meros_has_structure_suffix(path) ? 0 : 2;
}

static void add_input(meros_item *item, const meros_input *input)
{
    int at = item->count++;
    for (; at && cost_of(&item->input[at - 1]) > cost_of(input); at--) item->input[at] = item->input[at - 1];
    item->input[at] = *input;
}

static bool next_is_copy(const meros_plan *plan, const meros_item *item)
{
    if (plan->walk.inputs->every_copy || item->count == MEROS_MOST_COPIES || plan->key.size != item->key.size ||
        memcmp(plan->key.data, item->key.data, item->key.size) != 0)
        return false;
    double bytes = (double)plan->ahead.size;
    for (int i = 0; i < item->count; i++) bytes += (double)item->input[i].size;
    return plan->ahead.place != MEROS_IN_STREAM || bytes <= MOST_LOADED;
}

/* The next item of any shard. Only those of `wanted` get the bytes that lie in a stream. */
static meros_status next_item(meros_plan *plan, meros_item *item, int32_t wanted, int32_t *shard, meros_error *err)
{
    if (!plan->entries && look_ahead(plan, err)) return err->status;
    if (!plan->ahead.file) return MEROS_OK;
    meros_buffer_append(&item->key, plan->key.data, plan->key.size);
    if (item->key.failed || !(*shard = assign(plan, item))) return meros_out_of_memory(err);
    item->number = plan->entries;
    do {
        meros_input *input = &plan->ahead;
        list(plan, input, item->name.data);
        if (*shard == wanted && input->place == MEROS_IN_STREAM && !input->cause &&
            meros_members_load(plan->walk.members, input, err))
            return err->status;
        add_input(item, input);
        if (look_ahead(plan, err)) return err->status;
    } while (next_is_copy(plan, item));
    return MEROS_OK;
}

static meros_status next_of_shard(meros_plan *plan, meros_item *item, int32_t wanted, meros_error *err)
{
    for (int32_t shard = 0;; meros_item_free(item)) {
        if (next_item(plan, item, wanted, &shard, err)) return err->status;
        if (!item->count || shard == wanted) return MEROS_OK;
    }
}

meros_status meros_plan_next(meros_plan *plan, meros_item *item, meros_error *err)
{
    return next_of_shard(plan, item, plan->shard.count > 1 ? plan->shard.number : 1, err);
}

meros_status meros_plan_survey(meros_plan *plan, meros_error *err)
{
    meros_item item = {0};
    const meros_status status = next_of_shard(plan, &item, 0, err);
    meros_item_free(&item);
    return status;
}

void meros_plan_free(meros_plan *plan)
{
    meros_walk_free(&plan->walk);
    meros_input_free(&plan->ahead);
    meros_registry_free(&plan->registry);
    free(plan->key.data);
    free(plan->keys.entries);
    free(plan->proteins.entries);
    free(plan->loads.data);
}
