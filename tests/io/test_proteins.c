/* tests/io/test_proteins.c - what the reader tells of a chain beyond its trace: its protein, and its N and C. */
#include "io/fragments.h"
#include "tests/io/made_files.h"

static reading got;

static const char ALPHAFOLD_PDB[] = "COMPND    MOL_ID: 1;\nCOMPND   3 CHAIN: A\nSOURCE    MOL_ID: 1;\n"
                                    "SOURCE   3 ORGANISM_TAXID: 9606\n"
                                    "DBREF  XXXX A    1  1400  UNP    A0A087WUL8 NBPFJ_HUMAN    301   1700\n";
static const char ALPHAFOLD_MMCIF[] = "_ma_target_ref_db_details.db_accession A0A087WUL8\n"
                                      "_ma_target_ref_db_details.db_name UNP\n"
                                      "_ma_target_ref_db_details.gene_name NBPF19\n"
                                      "_ma_target_ref_db_details.ncbi_taxonomy_id 9606\n"
                                      "_ma_target_ref_db_details.seq_db_align_begin 301\n"
                                      "_ma_target_ref_db_details.seq_db_align_end 1700\n"
                                      "_ma_target_ref_db_details.target_entity_id 1\n#\n";
static const char CRYSTAL_PDB[] = "COMPND    MOL_ID: 1;\nCOMPND   2 CHAIN: C,\nCOMPND   3 A;\nCOMPND   4 MOL_ID: 2;\n"
                                  "COMPND   5 CHAIN: B\nSOURCE    MOL_ID: 1;\nSOURCE   2 ORGANISM_TAXID: 9606, 562;\n"
                                  "SOURCE   3 GENE: HBA1, HBA2;\nSOURCE   4 EXPRESSION_SYSTEM_TAXID: 4932;\n"
                                  "SOURCE   5 MOL_ID: 2;\nSOURCE   6 ORGANISM_TAXID: 10090\n"
                                  "DBREF  1ABC A    1     3  PDB    1ABC     1ABC             1      3\n"
                                  "DBREF  1ABC A    4   141  UNP    P69905   HBA_HUMAN        2    142\n"
                                  "DBREF1 1ABC B    1   146  UNP                  A0A0U1RNF5_MOUSE\n"
                                  "DBREF2 1ABC B     A0A0U1RNF5                          2         147\n";
static const char CRYSTAL_MMCIF[] = "_entity_src_gen.entity_id 1\n_entity_src_gen.pdbx_gene_src_gene 'HBA1, HBA2'\n"
                                    "_entity_src_gen.pdbx_gene_src_ncbi_taxonomy_id 9606\n"
                                    "_entity_src_nat.pdbx_ncbi_taxonomy_id 10090\n_entity_src_nat.entity_id 2\n"
                                    "loop_\n_struct_ref.db_name\n_struct_ref.pdbx_db_accession\n_struct_ref.entity_id\n"
                                    "PDB 1ABC 1\nUNP P69905 1\nUNP A0A0U1RNF5 2\n";

/* `want` has accession, gene, taxon, fragment and shift for each chain. */
static void check_proteins(const char *path, const char *want)
{
    read_all(&got, (meros_inputs){PATHS(path)});
    meros_buffer text = {0};
    meros_buffer_print(&text, "%s", "");
    for (int32_t c = 0; c < got.chains.count; c++) {
        const meros_protein *p = &got.chains.label[c].protein;
        meros_buffer_print(&text, "%s,%s,%d,%d,%d;", p->accession, p->gene, p->taxon, p->fragment, p->shift);
    }
    CHECK(strcmp(text.data, want) == 0, "%s: %s, want %s", path, (char *)text.data, want);
    free(text.data);
    meros_chains_free(&got.chains);
}

static void test_headers(void)
{
    const char *const crystal = "P69905,HBA1,9606,0,0;A0A0U1RNF5,,10090,0,0;";
    const struct {
        made_file file;
        const char *want;
    } cases[] = {
        {{"AF-A0A087WUL8-F2-model_v4.pdb", model(false, ALPHAFOLD_PDB, 1, 1)}, "A0A087WUL8,,9606,2,300;"},
        {{"AF-A0A087WUL8-F2-model_v6.cif", model(true, ALPHAFOLD_MMCIF, 1, 1)}, "A0A087WUL8,NBPF19,9606,2,300;"},
        {{"AF-A0A087WUL8-F2.pdb", model(false, ALPHAFOLD_PDB, 1, 301)}, "A0A087WUL8,,9606,2,0;"},
        {{"AF-A0A087WUL8-2-F2.cif", model(true, ALPHAFOLD_MMCIF, 1, 1)}, "A0A087WUL8-2,NBPF19,9606,2,300;"},
        {{"renamed.pdb", model(false, ALPHAFOLD_PDB, 1, 1)}, "A0A087WUL8,,9606,0,0;"},
        {{"AF-Q8WZ42-F12.pdb", model(false, "", 1, 1)}, "Q8WZ42,,0,12,2200;"},
        {{"AF-Q8WZ42-F12.pdb", model(false, "", 1, 2500)}, "Q8WZ42,,0,12,0;"},
        {{"AF-Q8WZ42-F2_TED01.pdb", model(false, "", 1, 500)}, "Q8WZ42,,0,2,200;"},
        {{"LEAF-Q8WZ42-F2.pdb", model(false, "", 1, 1)}, ",,0,0,0;"},
        {{"1abc.pdb", model(false, CRYSTAL_PDB, 2, 1)}, crystal},
        {{"1abc.cif", model(true, CRYSTAL_MMCIF, 2, 1)}, crystal},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        make("one.tar", &cases[i].file, 1);
        check_proteins("one.tar", cases[i].want);
    }
    const uint64_t key = meros_fragments_key("AF-Q8WZ42-F1-model_v4");
    CHECK(key && key == meros_fragments_key("AF-Q8WZ42-F166-model_v4"), "fragments differ");
    CHECK(key != meros_fragments_key("AF-Q8WZ42-F1-model_v6"), "versions agree");
    CHECK(key != meros_fragments_key("AF-Q8WZ42-2-F1-model_v4"), "isoforms agree");
    CHECK(!meros_fragments_key("AF-Q8WZ42-Fab"), "a name that is not AlphaFold's has a key");
}

/* The mmCIF has no atoms, so it would be refused if it were parsed. */
static void test_gene_comes_from_the_copy(void)
{
    meros_buffer header = {0};
    for (int i = 0; i < 3000; i++)
        meros_buffer_print(&header, i ? "%u\r\n" : "data_x\nloop_\n_a.b%u\n", i * 2654435761U);
    meros_buffer_print(&header, "%s", ALPHAFOLD_MMCIF);
    const made_file pdb = {"m.pdb.gz", model(false, ALPHAFOLD_PDB, 1, 1)}, other = {"other.txt", "no structure"};
    const char *const containers[] = {"pair", "pair.tar", "pair.tar.gz", "pair.zip"};
    for (int i = 0; i < 16; i++) {
        const made_file cif = {i & 8 ? "m.cif" : "m.cif.gz", header.data};
        const made_file files[] = {i & 4 ? pdb : cif, other, i & 4 ? cif : pdb, other};
        const bool may_lie_apart = i % 4 == 1;
        make(containers[i % 4], may_lie_apart ? files : (made_file[]){files[0], files[2], other}, 3);
        check_proteins(containers[i % 4], "A0A087WUL8,NBPF19,9606,0,0;");
        CHECK(got.count == 3 && got.entry[0].outcome == MEROS_ENTRY_READ && got.entry[1].outcome == MEROS_ENTRY_COPY,
              "case %d has %d entries", i, got.count);
        remove("pair/m.cif.gz");
    }
    free(header.data);
}

/* The first `lacking` residues of 12 have no N. */
static void read_backbone(int lacking)
{
    meros_buffer text = {0};
    for (int i = 0; i < 12; i++)
        for (int atom = i < lacking; atom < 3; atom++)
            meros_buffer_print(&text, "ATOM      1  %-3s ALA A%4d    %8.3f%8.3f   0.000\n",
                               (const char *[]){"N", "CA", "C"}[atom], i + 1, 3.3 * i + atom, (double)(i % 2));
    make("backbone", (made_file[]){{"a.pdb", text.data}, {"b.pdb", text.data}}, 2);
    free(text.data);
    read_all(&got, (meros_inputs){PATHS("backbone"), .needs_backbone = true});
}

static void test_backbone(void)
{
    read_backbone(3);
    CHECK(got.chains.count == 2 && got.chains.backbone, "%d chains", got.chains.count);
    for (int i = 0; got.chains.backbone && i < 24; i++) {
        const float *n = got.chains.backbone + 6 * i, *c = n + 3, *ca = got.chains.ca + 3 * i;
        const float bond = hypotf(n[0] - ca[0], n[1] - ca[1]);
        CHECK(fabsf(c[0] - ca[0] - 1) < 1e-3F && c[1] == ca[1], "residue %d has its C at %g", i, c[0]);
        CHECK(n[0] < ca[0] && fabsf(bond - (i % 12 < 3 ? 1.46F : 1)) < 1e-3F, "residue %d has its N %g away", i, bond);
    }
    meros_chains_free(&got.chains);
    read_backbone(4);
    CHECK(got.entry[0].outcome == MEROS_ENTRY_REFUSED &&
              strstr(got.entry[0].cause, "no_backbone: the published segmenter needs N and C"),
          "%s", got.entry[0].cause);
}

int main(void)
{
    enter_scratch();
    test_headers();
    test_gene_comes_from_the_copy();
    test_backbone();
    return check_failures != 0;
}
