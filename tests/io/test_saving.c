/* tests/io/test_saving.c - saved files at sizes, and with names and failures, that a segmenter's test cannot reach. */
#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>

#include "io/save/chain_files.h"
#include "io/save/structure.h"
#include "tests/io/made_files.h"

enum { LENGTH = 35000, DOMAIN_SIZE = 100 };

static reading got, again;
static int32_t domain[LENGTH];
static float confidence[LENGTH], ca[LENGTH][3];
static char sequence[LENGTH];

static int count_files(const char *path)
{
    DIR *stream = opendir(path);
    int count = -2;
    while (stream && readdir(stream)) count++;
    if (stream) closedir(stream);
    return count;
}

static meros_status save(const char *path, meros_chain_files wanted, meros_error *err)
{
    meros_folder folder;
    require(meros_folder_open(&folder, path, err), err);
    meros_save_chain(&folder, &wanted, &got.chains, 0, domain, confidence);
    return meros_folder_close(&folder, err);
}

static void check_reads_back(const char *path, int32_t first, int32_t length, const char *id)
{
    read_all(&again, (meros_inputs){PATHS(path)});
    const meros_chains *chains = &again.chains;
    CHECK(meros_chains_residues(chains) == length && !strcmp(chains->label->id, id) &&
              chains->residue[0].number == first + 1 && !memcmp(chains->sequence, sequence + first, length) &&
              chains->ca[3 * length - 2] == ca[first + length - 1][1],
          "%s does not read back: %s", path, again.entry[0].cause);
    meros_chains_free(&again.chains);
}

static void write_trace(const char *path, int32_t length, const char *id, meros_structure_format want)
{
    const meros_structure_view view = {.length = length, .ca = *ca, .sequence = sequence, .chain_id = id};
    CHECK(meros_structure_format_for(&view) == want, "%d residues of chain %s get the other format", length, id);
    FILE *file = fopen(path, "wb");
    meros_write_structure(file, &view, want);
    fclose(file);
    check_reads_back(path, 0, length, id);
}

int main(void)
{
    enter_scratch();
    for (int i = 0; i < LENGTH; i++) {
        const int row = i / 200;
        ca[i][0] = 3.75F * (i % 200);
        ca[i][1] = 5.0F * row;
        sequence[i] = "ACDEFGHIKLMNPQRSTVWYXUO"[i % 23];
        domain[i] = i / DOMAIN_SIZE + 1;
        confidence[i] = (float)i / LENGTH;
    }
    write_trace("trace", 9999, "A", MEROS_AS_PDB);
    const char *const odd_ids[] = {"AB", "a' b", "\"x\" ;", "data_x", "#_", ".?"};
    for (size_t i = 0; i < sizeof odd_ids / sizeof *odd_ids; i++) write_trace("trace", 20, odd_ids[i], MEROS_AS_MMCIF);
    write_trace("giant", LENGTH, "A", MEROS_AS_MMCIF);

    meros_error err;
    read_all(&got, (meros_inputs){PATHS("giant"), .needs_atoms = true});
    require(save("a/b", (meros_chain_files){.domains = true, .pdf = true, .min_confidence = 0.992}, &err), &err);
    CHECK(count_files("a/b") == 3 + 3, "%d files", count_files("a/b"));
    check_reads_back("a/b/giant_merizo.cif", 0, LENGTH, "A");
    check_reads_back("a/b/giant_merizo_350.cif", LENGTH - DOMAIN_SIZE, DOMAIN_SIZE, "A");
    struct stat about = {0};
    CHECK(stat("a/b/giant_merizo.pdf", &about) == 0 && about.st_size < 50000, "the PDF has %ld bytes",
          (long)about.st_size);

    char *name = got.chains.label->name = realloc(got.chains.label->name, 1000);
    for (int i = 0; i < 2; i++) {
        snprintf(name, 1000, "../\xff%0900d", i);
        require(save("names", (meros_chain_files){.pdf = true}, &err), &err);
    }
    CHECK(count_files("names") == 2, "%d files for two long names", count_files("names"));

    /* Two runs that save the same file at once each leave a whole one. */
    meros_folder runs[2];
    for (int run = 0; run < 2; run++) {
        require(meros_folder_open(&runs[run], "both", &err), &err);
        meros_folder_share(&runs[run], run ? "first" : "second");
        meros_save_chain(&runs[run], &(meros_chain_files){.fasta = true}, &got.chains, 0, domain, confidence);
    }
    for (int run = 0; run < 2; run++) require(meros_folder_close(&runs[run], &err), &err);
    CHECK(count_files("both") == 1, "%d files from two runs", count_files("both"));

    /* The FASTA file fits, and the indices do not. */
    struct rlimit before;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * (rlim_t)LENGTH, before.rlim_max});
    const meros_status status = save("full", (meros_chain_files){.fasta = true, .indices = true}, &err);
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK(status == MEROS_E_IO && count_files("full") == 0, "a failed write left %d files", count_files("full"));
    meros_chains_free(&got.chains);
    return check_failures != 0;
}
