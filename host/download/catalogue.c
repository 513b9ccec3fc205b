/* host/download/catalogue.c - the addresses. Those of the weights name a commit, so their content is fixed. */
#include "host/download/catalogue.h"

#include <ctype.h>

#include "host/weights/weights.h"

#define TED_TOOLS "raw.githubusercontent.com/psipred/ted-tools/6041723c28f1782c2cbb1a4edb9b3523c0a1739c/"
#define MERIZO "raw.githubusercontent.com/psipred/Merizo/41d12fb84e6e8fdb586c2c859d12161dc7bb5bfd/weights/"
#define UCL "rdr.ucl.ac.uk/ndownloader/files/"
#define CATH "download.cathdb.info/cath/releases/all-releases/"
#define ALPHAFOLD "ftp.ebi.ac.uk/pub/databases/alphafold/"
#define ALPHAFOLD_VERSION "v6"

#define UCL_TERMS "that of doi:10.5522/04/26348605"
#define ALPHAFOLD_LICENCE "CC BY 4.0 (AlphaFold DB)"

/* clang-format off */
#define FOLDCLASS_FILES {TED_TOOLS "foldclass/embed/" MEROS_FOLDCLASS_FILE, NULL, MEROS_FOLDCLASS_BLOB}
#define MERIZO_FILES                                                                \
    {MERIZO "weights_part_2.pt", NULL, "642a05a04b459440ab9ad4c9c163956780118775"}, \
    {MERIZO "weights_part_1.pt", NULL, "90a3fedfc7e8af7a904c4bed646e4478868f7a48"}, \
    {MERIZO "weights_part_0.pt", NULL, "1db0ebec34b4c1b5626b85fdbabe964bf1155e10"}

#define CATH_SET(names, out, release, version, set)                                                                   \
    {names, MEROS_CATH_ITEM, out, "CATH " release " " set ", built into a labelled database", "CC BY 4.0 (CATH)",     \
     {{.address = CATH version "/non-redundant-data-sets/cath-dataset-nonredundant-" set "-" version ".pdb.tgz"},     \
      {.address = CATH version "/cath-classification-data/cath-domain-list-" version ".txt"},                         \
      {.address = CATH version "/cath-classification-data/cath-names-" version ".txt"}}}

#define PROTEOME(names, species, file)                                                                       \
    {names, MEROS_PROTEOME_ITEM, file "_" ALPHAFOLD_VERSION ".tar", "AlphaFold's models of " species,        \
     ALPHAFOLD_LICENCE, {{ALPHAFOLD ALPHAFOLD_VERSION "/" file "_" ALPHAFOLD_VERSION ".tar", "", NULL}}}

static const meros_item items[] = {
    CATH_SET("cath cath-s40", "cath", "4.3", "v4_3_0", "S40"),
    CATH_SET("cath-s20", "cath-s20", "4.3", "v4_3_0", "S20"),
    CATH_SET("cath-4.4 cath-4.4-s40", "cath-4.4", "4.4", "v4_4_0", "S40"),
    CATH_SET("cath-4.4-s20", "cath-4.4-s20", "4.4", "v4_4_0", "S20"),

    {"weights", MEROS_WEIGHTS_ITEM, NULL, "Merizo-search's embedder and segmenter",
     "MIT (Foldclass), GPL-3.0 (Merizo)", {FOLDCLASS_FILES, MERIZO_FILES}},
    {"foldclass", MEROS_WEIGHTS_ITEM, NULL, "Merizo-search's embedder", "MIT", {FOLDCLASS_FILES}},
    {"merizo", MEROS_WEIGHTS_ITEM, NULL, "Merizo-search's segmenter, 207 MB", "GPL-3.0", {MERIZO_FILES}},

    {"merizo-cath", MEROS_DATABASE_ITEM, "cath-4.3-foldclassdb", "Merizo-search's database of CATH 4.3", UCL_TERMS,
     {{UCL "50846196", ".index", NULL},
      {UCL "51596162", ".metadata", NULL},
      {UCL "51596159", ".metadata.index", NULL},
      {UCL "50846193", ".pt", NULL}}},
    {"ted", MEROS_DATABASE_ITEM, "ted_365M", "Merizo-search's database of TED, nearly 1 TB", UCL_TERMS,
     {{UCL "50814849", "ted_365M_raw_128d_norm.db", NULL},
      {UCL "50813532", "ted_365M_raw_128d.index_names", NULL},
      {UCL "50817567", "ted_365M_ca.db", NULL},
      {UCL "50813403", "ted_365M_ca.index", NULL},
      {UCL "50813850", "ted_365M_seq.db", NULL},
      {UCL "50813406", "ted_365M_seq.index", NULL},
      {UCL "51596447", "ted_365M_metadata.db", NULL},
      {UCL "51596228", "ted_365M_metadata.index", NULL},
      {UCL "50813226", ".json", NULL}}},

    PROTEOME("human", "Homo sapiens, 5.2 GB", "UP000005640_9606_HUMAN"),
    PROTEOME("mouse", "Mus musculus", "UP000000589_10090_MOUSE"),
    PROTEOME("rat", "Rattus norvegicus", "UP000002494_10116_RAT"),
    PROTEOME("zebrafish", "Danio rerio", "UP000000437_7955_DANRE"),
    PROTEOME("fly", "Drosophila melanogaster", "UP000000803_7227_DROME"),
    PROTEOME("worm", "Caenorhabditis elegans", "UP000001940_6239_CAEEL"),
    PROTEOME("yeast", "Saccharomyces cerevisiae", "UP000002311_559292_YEAST"),
    PROTEOME("arabidopsis", "Arabidopsis thaliana", "UP000006548_3702_ARATH"),
    PROTEOME("ecoli", "Escherichia coli K-12", "UP000000625_83333_ECOLI"),
};
/* clang-format on */

enum { ITEM_COUNT = sizeof items / sizeof *items };

/* UP000005640_9606_HUMAN, with or without _v6 and .tar. */
static const meros_item *proteome_by_file(const char *name, meros_unlisted_item *room)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_') length++;
    const char *last = memrchr(name, '_', length);
    if (strncmp(name, "UP0", 3) != 0 || !last || length > MEROS_LONGEST_PROTEOME ||
        (name[length] && strcmp(name + length, ".tar") != 0))
        return NULL;
    const bool has_version = last[1] == 'v';
    const meros_span version =
        has_version ? (meros_span){last + 1, name + length - last - 1} : meros_span_of(ALPHAFOLD_VERSION);
    snprintf(room->address, sizeof room->address, ALPHAFOLD "%.*s/%.*s_%.*s.tar", (int)version.length, version.at,
             (int)(has_version ? (size_t)(last - name) : length), name, (int)version.length, version.at);
    room->item = (meros_item){name,
                              MEROS_PROTEOME_ITEM,
                              strrchr(room->address, '/') + 1,
                              "AlphaFold's models of a proteome",
                              ALPHAFOLD_LICENCE,
                              {{room->address, "", NULL}}};
    return &room->item;
}

const meros_item *meros_catalogue_find(const char *name, meros_unlisted_item *room)
{
    for (const meros_item *item = items; item < items + ITEM_COUNT; item++)
        if (meros_span_among(meros_span_of(name), item->names)) return item;
    return proteome_by_file(name, room);
}

void meros_catalogue_print(FILE *file)
{
    static const char row[] = "%-13.*s %-47s %s\n";
    fprintf(file, row, INT_MAX, "NAME", "what it is", "licence");
    for (const meros_item *item = items; item < items + ITEM_COUNT; item++)
        fprintf(file, row, (int)strcspn(item->names, " "), item->names, item->what, item->licence);
    fprintf(file, row, INT_MAX, "UP0...", "any other, such as UP000002485_284812_SCHPO", ALPHAFOLD_LICENCE);
}
