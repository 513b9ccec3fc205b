/* io/structures/header.c - joins what the header says of a chain, of its molecule, and what the file's name says. */
#include "io/structures/header.h"

#include <stdlib.h>

#include "io/fragments.h"

bool meros_is_uniprot(meros_span database)
{
    return meros_span_among(database, "UNP UniProt UniProtKB SWS TREMBL");
}

/* From 1; 0 if memory ran out. */
static int64_t place_of(meros_header *header, meros_subject subject, meros_span id)
{
    int64_t *place = meros_map_slot(&header->places[subject], id.at, id.length);
    if (place && !*place) {
        meros_buffer_append(&header->references, &(meros_reference){0}, sizeof(meros_reference));
        *place = (int64_t)(header->references.size / sizeof(meros_reference));
    }
    header->failed |= !place || header->references.failed;
    return header->failed ? 0 : *place;
}

static meros_reference *reference_at(const meros_header *header, int64_t place)
{
    return (meros_reference *)header->references.data + place - 1;
}

static void fill_in(meros_reference *to, const meros_reference *from)
{
    if (!to->accession.length && from->accession.length) {
        to->accession = from->accession;
        to->begin = from->begin;
        to->end = from->end;
    }
    if (!to->gene.length) to->gene = from->gene;
    if (!to->taxon.length) to->taxon = from->taxon;
}

void meros_header_add(meros_header *header, meros_subject subject, meros_span id, const meros_reference *reference)
{
    const int64_t place = place_of(header, subject, id);
    if (place) fill_in(reference_at(header, place), reference);
}

void meros_header_add_chain(meros_header *header, meros_span chain, meros_span molecule)
{
    int64_t *place = meros_map_slot(&header->molecules, chain.at, chain.length);
    header->failed |= !place;
    if (place) *place = place_of(header, MEROS_OF_MOLECULE, molecule);
}

/* Genes come with their synonyms, and a fusion has several taxa. */
static meros_span first_of(meros_span list)
{
    return meros_take_part(&list, ",;\n");
}

static int32_t shift_of(int32_t fragment, const meros_reference *reference, int32_t first, int32_t last)
{
    int32_t begin = 0, end = 0;
    if (!meros_parse_integer(reference->begin, &begin) || begin < (fragment > 1 ? 2 : 1))
        begin = MEROS_FRAGMENT_STEP * (fragment - 1) + 1;
    const bool has_end = meros_parse_integer(reference->end, &end) && end > begin;
    const int32_t length = has_end ? end - begin + 1 : MEROS_FRAGMENT_LENGTH;
    const bool has_uniprot_numbers = first == begin || (first > begin && last > length);
    return has_uniprot_numbers ? 0 : begin - 1;
}

meros_protein meros_header_protein(const meros_header *header, meros_span name, meros_span chain, meros_span molecule,
                                   int32_t first, int32_t last)
{
    /* A file that does not tell its chains' molecules may still describe just one. */
    const bool has_only_one = !molecule.length && !header->molecules.count && !header->places[MEROS_OF_CHAIN].count &&
                              header->places[MEROS_OF_MOLECULE].count == 1;
    const int64_t places[] = {meros_map_get(&header->places[MEROS_OF_CHAIN], chain.at, chain.length),
                              meros_map_get(&header->places[MEROS_OF_MOLECULE], molecule.at, molecule.length),
                              meros_map_get(&header->molecules, chain.at, chain.length), has_only_one};
    meros_reference known = {0};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (places[i]) fill_in(&known, reference_at(header, places[i]));

    const meros_model_name model = meros_model_name_in(name);
    meros_protein protein = {.fragment = model.fragment};
    /* An isoform's number may be in the name alone. */
    const bool name_says_more =
        model.accession.length > known.accession.length &&
        (!known.accession.length || (model.accession.at[known.accession.length] == '-' &&
                                     memcmp(model.accession.at, known.accession.at, known.accession.length) == 0));
    meros_copy_text(protein.accession, sizeof protein.accession, name_says_more ? model.accession : known.accession);
    meros_copy_text(protein.gene, sizeof protein.gene, first_of(known.gene));
    if (!meros_parse_integer(first_of(known.taxon), &protein.taxon) || protein.taxon < 0) protein.taxon = 0;
    if (model.fragment) protein.shift = shift_of(model.fragment, &known, first, last);
    return protein;
}

/* An isoform has its protein's gene. */
static meros_span without_isoform(meros_span accession)
{
    return meros_take_part(&accession, "-");
}

void meros_header_lend_gene(const meros_header *header, meros_protein *protein)
{
    const meros_span accession = without_isoform(meros_span_of(protein->accession));
    const meros_reference *references = header->references.data;
    for (size_t i = 0; accession.length && !*protein->gene && i < header->references.size / sizeof *references; i++)
        if (meros_spans_equal(without_isoform(references[i].accession), accession))
            meros_copy_text(protein->gene, sizeof protein->gene, first_of(references[i].gene));
}

void meros_header_free(meros_header *header)
{
    free(header->references.data);
    free(header->places[MEROS_OF_CHAIN].entries);
    free(header->places[MEROS_OF_MOLECULE].entries);
    free(header->molecules.entries);
}
