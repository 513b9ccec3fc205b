/* io/save/chain_files.c - a function for each kind of file. */
#include "io/save/chain_files.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/random.h"
#include "io/cell.h"
#include "io/chopping.h"
#include "io/save/cut_chain.h"
#include "io/save/structure.h"

/* False if memory ran out, here and below. */
static bool summarise(meros_cut_chain *chain)
{
    for (int32_t i = 0; i < chain->length; i++)
        if (chain->domain[i] > chain->domains) chain->domains = chain->domain[i];
    if (!(chain->summary = calloc(chain->domains + 1, sizeof *chain->summary))) return false;
    for (int32_t i = 0; i < chain->length; i++) {
        meros_domain_summary *summary = &chain->summary[chain->domain[i]];
        if (!summary->size++) summary->first = i;
        summary->end = i + 1;
        summary->confidence += chain->confidence[i];
        summary->plddt += chain->plddt[i];
    }
    for (int32_t number = 1; number <= chain->domains; number++) {
        meros_domain_summary *summary = &chain->summary[number];
        summary->label = number;
        summary->confidence /= summary->size + !summary->size;
        summary->plddt /= summary->size + !summary->size;
    }
    return true;
}

/* Sattolo's shuffle, which moves every label. The name is the seed, so every run and shard agrees. */
static void shuffle_labels(meros_cut_chain *chain)
{
    uint64_t state = XXH3_64bits(chain->label->name, strlen(chain->label->name));
    for (int32_t last = chain->domains; last > 1; last--) {
        int32_t *other = &chain->summary[1 + meros_random(&state) % (last - 1)].label;
        const int32_t label = *other;
        *other = chain->summary[last].label;
        chain->summary[last].label = label;
    }
}

const char *meros_cut_chain_chopping(const meros_cut_chain *chain, int32_t number, meros_buffer *text)
{
    const meros_domain_summary *summary = &chain->summary[number];
    text->size = 0;
    meros_chopping_print(text, chain->residue + summary->first, chain->domain + summary->first,
                         summary->end - summary->first, number);
    return text->size && !text->failed ? text->data : "";
}

static void save_structure(meros_folder *folder, const char *name, const meros_structure_view *view,
                           meros_structure_format format)
{
    char suffix[32];
    if (view->domain)
        snprintf(suffix, sizeof suffix, "_merizo_%02d.%s", view->wanted_domain,
                 format == MEROS_AS_PDB ? "dom_pdb" : "cif");
    else
        snprintf(suffix, sizeof suffix, "_merizo.%s", format == MEROS_AS_PDB ? "pdb2" : "cif");
    FILE *file = meros_folder_start(folder, name, suffix);
    if (!file) return;
    meros_write_structure(file, view, format);
    meros_folder_finish(folder, file);
}

/* The first atom of this residue or a later one. */
static const meros_kept_atom *atom_from(const meros_atoms *atoms, int32_t residue)
{
    int64_t low = 0, high = atoms->count;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (atoms->atom[middle].residue < residue)
            low = middle + 1;
        else
            high = middle;
    }
    return atoms->atom + low;
}

static bool passes(const meros_chain_files *wanted, const meros_cut_chain *chain, const meros_domain_summary *summary)
{
    return summary->size && !(summary->confidence < wanted->min_confidence) &&
           !(chain->label->has_plddt && summary->plddt < wanted->min_plddt);
}

/* `view` is of the whole chain. */
static bool save_domains(meros_folder *folder, const meros_chain_files *wanted, const meros_cut_chain *chain,
                         meros_structure_view view, meros_structure_format format)
{
    const meros_chain_label *label = chain->label;
    FILE *list = meros_folder_start(folder, label->name, "_merizo.domains");
    if (!list) return true;
    meros_buffer chopping = {0};
    view.domain = chain->domain;
    for (int32_t number = 1; number <= chain->domains; number++) {
        const meros_domain_summary *summary = &chain->summary[number];
        if (!passes(wanted, chain, summary)) continue;
        view.wanted_domain = number;
        view.atoms = atom_from(label->atoms, summary->first);
        view.atom_count = atom_from(label->atoms, summary->end) - view.atoms;
        save_structure(folder, label->name, &view, format);
        meros_write_cell(list, label->name);
        fprintf(list, "\t%d\t%d\t%.3f\t%.3f\t%d\t%s\n", number, summary->size, summary->confidence, summary->plddt,
                summary->label, meros_cut_chain_chopping(chain, number, &chopping));
    }
    meros_folder_finish(folder, list);
    free(chopping.data);
    return !chopping.failed;
}

static bool save_atoms(meros_folder *folder, const meros_chain_files *wanted, const meros_cut_chain *chain)
{
    const meros_chain_label *label = chain->label;
    int32_t *occupancy = malloc(chain->length * sizeof *occupancy);
    if (!occupancy) return false;
    for (int32_t i = 0; i < chain->length; i++) occupancy[i] = chain->summary[chain->domain[i]].label;
    const meros_structure_view view = {.length = chain->length,
                                       .residue = chain->residue,
                                       .chain_id = label->id,
                                       .atoms = label->atoms->atom,
                                       .atom_count = label->atoms->count,
                                       .has_plddt = label->has_plddt,
                                       .occupancy = occupancy};
    const meros_structure_format format = meros_structure_format_for(&view);
    save_structure(folder, label->name, &view, format);
    const bool ok = !wanted->domains || save_domains(folder, wanted, chain, view, format);
    free(occupancy);
    return ok;
}

static meros_status write_fasta(FILE *file, const meros_cut_chain *chain, meros_error *err)
{
    (void)err;
    fprintf(file, ">%s\n%.*s\n", chain->label->name, chain->length, chain->sequence);
    return MEROS_OK;
}

static meros_status write_indices(FILE *file, const meros_cut_chain *chain, meros_error *err)
{
    meros_buffer text = {0};
    for (int32_t i = 0; i < chain->length; i++) {
        meros_residue_id_print(&text, chain->residue[i]);
        meros_buffer_print(&text, ":%d%c", chain->domain[i], i + 1 < chain->length ? ',' : '\n');
    }
    if (text.size) fwrite(text.data, 1, text.size, file);
    free(text.data);
    return text.failed ? meros_out_of_memory(err) : MEROS_OK;
}

static void save(meros_folder *folder, const meros_cut_chain *chain, const char *suffix,
                 meros_status (*write)(FILE *, const meros_cut_chain *, meros_error *))
{
    FILE *file = meros_folder_start(folder, chain->label->name, suffix);
    if (!file) return;
    meros_error why;
    if (write(file, chain, &why)) meros_folder_fail(folder, &why);
    meros_folder_finish(folder, file);
}

void meros_save_chain(meros_folder *folder, const meros_chain_files *wanted, const meros_chains *chains, int32_t chain,
                      const int32_t *domain, const float *confidence)
{
    const int64_t first = chains->offset[chain];
    meros_cut_chain cut = {.label = &chains->label[chain],
                           .length = meros_chain_length(chains, chain),
                           .sequence = chains->sequence + first,
                           .residue = chains->residue + first,
                           .plddt = chains->plddt + first,
                           .confidence = confidence + first,
                           .domain = domain + first};
    bool ok = summarise(&cut);
    if (ok && wanted->shuffle_indices) shuffle_labels(&cut);
    if (ok && wanted->fasta) save(folder, &cut, "_merizo.fasta", write_fasta);
    if (ok && wanted->indices) save(folder, &cut, "_merizo.idx", write_indices);
    if (ok && wanted->pdf) save(folder, &cut, "_merizo.pdf", meros_draw_maps);
    if (ok && (wanted->pdb || wanted->domains)) ok = save_atoms(folder, wanted, &cut);
    free(cut.summary);
    if (ok) return;
    meros_error why;
    meros_out_of_memory(&why);
    meros_folder_fail(folder, &why);
}
