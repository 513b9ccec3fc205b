/* io/structures/item.c - what happens to one model. */
#include "io/structures/item.h"

#include "io/atoms.h"
#include "io/structures/bounds.h"
#include "io/structures/model.h"
#include "io/structures/names.h"

static meros_status parse(meros_input *input, meros_workspace *workspace, meros_chains *chains, meros_error *err)
{
    meros_span text;
    if (meros_unpack(workspace, input, &text, err)) return err->status;
    if (!meros_span_trim(text).length) return meros_fail(err, MEROS_E_FORMAT, "empty: has no content");
    meros_atom_model model = {.inputs = workspace->inputs, .text = text, .wanted_chain = input->wanted_chain};
    meros_status status = meros_is_mmcif(text) ? meros_parse_mmcif(&model, err) : meros_parse_pdb(&model, err);
    if (!status) status = meros_atom_model_finish(&model, meros_last_component(meros_input_path(input)), chains, err);
    meros_atom_model_free(&model);
    if (status == MEROS_E_MEMORY) return meros_no_room(text.length, err);
    if (status || !input->wanted_chain || meros_chains_find(chains, input->wanted_chain) >= 0) return status;
    return meros_fail(err, MEROS_E_FORMAT, "no_protein: has no protein chain '%s'; its first is '%s'",
                      input->wanted_chain, chains->label[0].id);
}

static bool lacks_gene(const meros_chains *chains)
{
    for (int32_t c = 0; c < chains->count; c++)
        if (*chains->label[c].protein.accession && !*chains->label[c].protein.gene) return true;
    return false;
}

/* AlphaFold gives the gene in its mmCIF files alone, within their first few per cent. What else the copy holds is of no
 * account, so only the system can make this fail. */
static meros_status borrow_gene(const meros_input *copy, meros_workspace *workspace, meros_chains *chains,
                                meros_error *err)
{
    static const char *const categories[] = {"\n_ma_target_ref_db_details.", "\n_atom_site.", NULL};
    if (!meros_has_mmcif_suffix(meros_input_path(copy)) || !lacks_gene(chains)) return MEROS_OK;
    meros_atom_model model = {.inputs = workspace->inputs};
    meros_status status = meros_unpack_start(workspace, copy, categories, &model.text, err);
    if (!status) status = meros_parse_mmcif(&model, err);
    if (model.header.failed) status = meros_out_of_memory(err);
    for (int32_t c = 0; c < chains->count; c++) meros_header_lend_gene(&model.header, &chains->label[c].protein);
    meros_atom_model_free(&model);
    return status == MEROS_E_FORMAT ? MEROS_OK : status;
}

void meros_item_parse(meros_item *item, meros_workspace *workspace)
{
    for (meros_input *input = item->input; !item->failed && input < item->input + item->count; input++) {
        if (input->cause) continue;
        meros_error why, ignored;
        const bool is_copy = item->chains.count;
        if (is_copy ? borrow_gene(input, workspace, &item->chains, &why)
                    : parse(input, workspace, &item->chains, &why)) {
            if (!is_copy) meros_chains_free(&item->chains);
            item->failed = meros_input_refuse(input, &why, &ignored) != MEROS_OK;
        }
        meros_buffer_free(&input->bytes);
    }
}

size_t meros_item_bytes(const meros_item *item)
{
    enum { RESIDUE_BYTES = 64 };
    const meros_chains *chains = &item->chains;
    size_t bytes = chains->residue_capacity * RESIDUE_BYTES + chains->chain_capacity * sizeof *chains->label;
    for (int32_t c = 0; c < chains->count; c++)
        if (chains->label[c].atoms) bytes += chains->label[c].atoms->count * sizeof(meros_kept_atom);
    for (int i = 0; i < item->count; i++) bytes += item->input[i].bytes.capacity;
    return bytes;
}

void meros_item_free(meros_item *item)
{
    for (int i = 0; i < item->count; i++) meros_input_free(&item->input[i]);
    free(item->name.data);
    free(item->key.data);
    meros_chains_free(&item->chains);
    *item = (meros_item){0};
}
