/* tests/fuzz/fuzz_structures.c - PDB and mmCIF text, through the tokenizers, the headers and the model builder. The
 * input's length chooses the options. */
#include <math.h>

#include "io/atoms.h"
#include "io/reader.h"
#include "io/structures/item.h"
#include "io/structures/model.h"
#include "io/structures/stream.h"
#include "tests/fuzz/fuzz.h"

static meros_buffer copy_of(const uint8_t *data, size_t size)
{
    meros_buffer bytes = {.data = malloc(size), .size = size, .capacity = size}; /* no slack to hide an overrun */
    REQUIRE(bytes.data);
    memcpy(bytes.data, data, size);
    return bytes;
}

static void check_chain(const meros_chains *chains, int32_t c, const meros_inputs *inputs)
{
    const meros_chain_label *label = &chains->label[c];
    const int64_t first = chains->offset[c], length = meros_chain_length(chains, c);
    REQUIRE(length >= MEROS_MIN_CHAIN && length <= MEROS_MAX_LENGTH);
    REQUIRE(meros_trace_is_sane(chains->ca + 3 * first, length));
    REQUIRE(!inputs->needs_backbone || meros_trace_is_sane(chains->backbone + 6 * first, 2 * length));
    for (int64_t i = first; i < first + length; i++) {
        REQUIRE(chains->sequence[i] >= 'A' && chains->sequence[i] <= 'Z');
        REQUIRE(chains->plddt[i] >= 0 && chains->plddt[i] <= (label->has_plddt ? 100 : 0));
        REQUIRE(!chains->residue[i].insertion || meros_is_letter(chains->residue[i].insertion));
        REQUIRE((int64_t)chains->residue[i].number + label->protein.shift <= INT32_MAX);
    }
    REQUIRE(label->protein.taxon >= 0 && label->protein.shift >= 0);
    REQUIRE(!strpbrk(label->name, "/\t\n") && !strpbrk(label->protein.gene, "\t\n"));
    for (int32_t earlier = 0; earlier < c; earlier++) REQUIRE(strcmp(chains->label[earlier].name, label->name) != 0);
    REQUIRE(!label->atoms == !inputs->needs_atoms);
    if (!label->atoms) return;
    int32_t residue = 0;
    for (const meros_kept_atom *atom = label->atoms->atom; atom < label->atoms->atom + label->atoms->count; atom++) {
        REQUIRE(atom->residue == residue || atom->residue == ++residue); /* each residue has at least its CA */
        REQUIRE(isfinite(atom->xyz[0] + atom->xyz[1] + atom->xyz[2]) && isfinite(atom->b_factor));
    }
    REQUIRE(residue == length - 1);
}

/* A model with an accession and no gene looks for one in the start of its mmCIF copy. */
static void read_as_copy(const uint8_t *data, size_t size)
{
    meros_item item = {.count = 1,
                       .input = {{.file = strdup("x.cif"), .place = MEROS_IN_STREAM, .bytes = copy_of(data, size)}}};
    REQUIRE(meros_chains_add(&item.chains, &(meros_chain_label){.protein.accession = "P12345-2"}, 1) == 0);
    meros_workspace workspace = {.inputs = &(meros_inputs){0}};
    meros_item_parse(&item, &workspace);
    REQUIRE(!item.failed);
    meros_workspace_free(&workspace);
    meros_item_free(&item);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size || meros_is_compressed((meros_span){(const char *)data, size})) return 0; /* that is libraries' work */
    const meros_inputs inputs = {.count = 1,
                                 .paths = (const char *[]){size & 1 ? "AF-P12345-2-F3-model_v6.pdb" : "x"},
                                 .chain_count = size % 7 == 0,
                                 .chains = (const char *[]){"B"},
                                 .plddt = (meros_plddt_rule)(size % 3),
                                 .needs_backbone = size % 5 == 0,
                                 .needs_atoms = size & 2};
    meros_buffer bytes = copy_of(data, size);
    meros_chains chains;
    meros_error err;
    if (meros_read_bytes(&chains, &inputs, &bytes, &err)) {
        const meros_span cause = {err.message, strcspn(err.message, ":")};
        REQUIRE(err.status == MEROS_E_FORMAT);
        REQUIRE(meros_span_among(
            cause, "empty truncated not_structure no_protein too_short bad_coordinates no_backbone too_large"));
    } else {
        REQUIRE(chains.count > 0);
        for (int32_t c = 0; c < chains.count; c++) check_chain(&chains, c, &inputs);
    }
    meros_chains_free(&chains);
    if (size % 4 == 0) read_as_copy(data, size);
    return 0;
}
