/* host/report/colour_scripts.c - neither program can quote every text, and PyMOL splits even a comment at a semicolon.
 * So a chain's name is only that of the file, and of its id only letters and digits are written. */
#include "host/report/colour_scripts.h"

#include <ctype.h>
#include <limits.h>

#include "host/report/palette.h"
#include "io/save/folder.h"

typedef struct {
    const char *id;
    int32_t length;
    const meros_residue_id *residue;
    const int32_t *domain;
} cut_chain;

/* How a program selects residues. */
typedef struct {
    const char *chain, *blank_id, *wildcard, *residues, *minus, *comma;
} dialect;

static const dialect PYMOL = {"polymer and chain ", "\"\"", "*", " and resi ", "\\-", "+"};
static const dialect CHIMERAX = {"protein & /", "?", "?", ":", "-", ","};

static void select_chain(FILE *file, const dialect *program, const cut_chain *chain)
{
    fputs(program->chain, file);
    if (!*chain->id) fputs(program->blank_id, file);
    for (const char *c = chain->id; *c; c++) fputc(isalnum((unsigned char)*c) ? *c : *program->wildcard, file);
}

/* Whether a range may hold the residue. One that ends at 52 takes in 52A in PyMOL, but not in ChimeraX. */
static bool is_plain(const cut_chain *chain, int32_t i)
{
    const meros_residue_id *id = chain->residue + i;
    return id->number >= 0 && !id->insertion && (i == 0 || id[-1].number != id->number) &&
           (i + 1 == chain->length || id[1].number != id->number);
}

static void select_domain(FILE *file, const dialect *program, const cut_chain *chain, int32_t number)
{
    select_chain(file, program, chain);
    const char *separator = program->residues;
    for (int32_t first = 0, end = 1; first < chain->length; first = end++) {
        if (chain->domain[first] != number) continue;
        const meros_residue_id id = chain->residue[first];
        while (is_plain(chain, first) && end < chain->length && chain->domain[end] == number && is_plain(chain, end) &&
               chain->residue[end].number - id.number == end - first)
            end++;
        fprintf(file, "%s%s%lld%.*s", separator, id.number < 0 ? program->minus : "", llabs(id.number),
                isalpha((unsigned char)id.insertion) != 0, &id.insertion);
        if (end - first > 1) fprintf(file, "-%d", chain->residue[end - 1].number);
        separator = program->comma;
    }
}

static void write_pymol(FILE *file, const cut_chain *chain)
{
    fprintf(file, "# One chain's domains, from meros. Load the structure, and then run this file.\ncolor 0x%06x, ",
            MEROS_NO_DOMAIN_COLOUR);
    select_chain(file, &PYMOL, chain);
    for (int32_t number = 1, count = meros_count_domains(chain->domain, chain->length); number <= count; number++) {
        fprintf(file, "\nselect domain_%02d, ", number);
        select_domain(file, &PYMOL, chain, number);
        fprintf(file, "\ncolor 0x%06x, domain_%02d", meros_domain_colour(number), number);
    }
    fputs("\ndeselect\n", file);
}

static void write_chimerax(FILE *file, const cut_chain *chain)
{
    fputs("# One chain's domains, from meros. Open the structure, and then this file.\ncolor ", file);
    select_chain(file, &CHIMERAX, chain);
    fprintf(file, " #%06x\n", MEROS_NO_DOMAIN_COLOUR);
    for (int32_t number = 1, count = meros_count_domains(chain->domain, chain->length); number <= count; number++) {
        fprintf(file, "name domain_%02d ", number);
        select_domain(file, &CHIMERAX, chain, number);
        fprintf(file, "\ncolor domain_%02d #%06x\n", number, meros_domain_colour(number));
    }
}

static void save(meros_folder *folder, const char *name, const char *suffix, const cut_chain *chain,
                 void (*write)(FILE *, const cut_chain *))
{
    FILE *file = meros_folder_start(folder, name, suffix);
    if (!file) return;
    write(file, chain);
    meros_folder_finish(folder, file);
}

meros_status meros_write_colour_scripts(const meros_session *session, const meros_work *work, meros_error *err)
{
    if (!session->settings->colour_scripts) return MEROS_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s_colours", session->settings->prefix);
    meros_folder folder;
    if (meros_folder_open(&folder, path, err)) return err->status;
    const meros_chains *chains = &work->chains;
#pragma omp parallel for schedule(dynamic) num_threads(session->limits.threads) if (chains->count > 1)
    for (int32_t c = 0; c < chains->count; c++) {
        const cut_chain chain = {chains->label[c].id, meros_chain_length(chains, c),
                                 chains->residue + chains->offset[c], work->domain + chains->offset[c]};
        if (*chain.domain == MEROS_REFUSED_CHAIN) continue;
        save(&folder, chains->label[c].name, ".pml", &chain, write_pymol);
        save(&folder, chains->label[c].name, ".cxc", &chain, write_chimerax);
    }
    return meros_folder_close(&folder, err);
}
