/* tests/io/made_files.h - what the C tests of the reader share: files made in a scratch folder, and all that a reader
 * gives for them. */
#ifndef MEROS_MADE_FILES_H
#define MEROS_MADE_FILES_H
#include <archive.h>
#include <archive_entry.h>
#include <ftw.h>
#include <libdeflate.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/buffer.h"
#include "io/reader.h"
#include "tests/check.h"

enum { MOST_SEEN = 400 };

typedef struct {
    const char *name, *text; /* gzipped if the name says so */
} made_file;

typedef struct {
    meros_outcome outcome;
    int64_t number;
    double share;
    char path[128], cause[256], names[128]; /* each name has a blank after it */
} seen_entry;

typedef struct {
    int count;
    seen_entry entry[MOST_SEEN];
    meros_chains chains; /* the caller frees them */
    uint64_t listing;
} reading;

static char scratch[] = "/tmp/meros-test-XXXXXX";

static inline int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static inline void remove_scratch(void)
{
    nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void enter_scratch(void)
{
    if (!mkdtemp(scratch) || chdir(scratch) != 0 || atexit(remove_scratch) != 0) exit(1);
}

/* A helix's C-alphas, numbered from `first`. */
static inline void print_trace(meros_buffer *text, bool as_mmcif, const char *chain, int first, int length)
{
    for (int i = 0; i < length; i++) {
        const double x = 2.3 * cos(1.745 * i), y = 2.3 * sin(1.745 * i), z = 1.5 * i;
        if (as_mmcif)
            meros_buffer_print(text, "%s %d CA ALA %d %.3f %.3f %.3f\n", chain, *chain - 'A' + 1, first + i, x, y, z);
        else
            meros_buffer_print(text, "ATOM      1  CA  ALA %s%4d    %8.3f%8.3f%8.3f\n", chain, first + i, x, y, z);
    }
}

/* A header and chains of 12 residues, with ids from A on. The last few results stay valid. */
static inline const char *model(bool as_mmcif, const char *header, int chains, int first)
{
    static char texts[16][8192];
    static int next;
    meros_buffer text = {0};
    meros_buffer_print(&text, "%s%s", as_mmcif ? "data_x\n" : "", header);
    const char *const columns[] = {"auth_asym_id", "label_entity_id", "label_atom_id", "label_comp_id",
                                   "auth_seq_id",  "Cartn_x",         "Cartn_y",       "Cartn_z"};
    for (int i = 0; as_mmcif && i < 8; i++)
        meros_buffer_print(&text, "%s_atom_site.%s\n", i ? "" : "loop_\n", columns[i]);
    for (int c = 0; c < chains; c++) print_trace(&text, as_mmcif, (char[]){'A' + c, 0}, first, 12);
    char *kept = texts[next++ % 16];
    snprintf(kept, sizeof *texts, "%s", (const char *)text.data);
    free(text.data);
    return kept;
}

static inline meros_buffer bytes_of(made_file file)
{
    meros_buffer bytes = {0};
    const size_t size = strlen(file.text);
    meros_buffer_append(&bytes, file.text, size);
    if (!strstr(file.name, ".gz")) return bytes;
    struct libdeflate_compressor *packer = libdeflate_alloc_compressor(1);
    meros_buffer_reserve(&bytes, 1024);
    bytes.size = libdeflate_gzip_compress(packer, file.text, size, bytes.data, bytes.capacity);
    libdeflate_free_compressor(packer);
    return bytes;
}

/* A tar, a gzipped tar or a zip, as the path says; or else a directory. */
static inline void make(const char *path, const made_file *files, int count)
{
    struct archive *archive = strchr(path, '.') ? archive_write_new() : NULL;
    if (archive) {
        archive_write_set_format_filter_by_ext(archive, path);
        CHECK(archive_write_open_filename(archive, path) == ARCHIVE_OK, "cannot write %s", path);
    }
    for (const made_file *file = files; file < files + count; file++) {
        const meros_buffer bytes = bytes_of(*file);
        if (archive) {
            struct archive_entry *entry = archive_entry_new();
            archive_entry_set_pathname(entry, file->name);
            archive_entry_set_mode(entry, AE_IFREG | 0644);
            archive_entry_set_size(entry, (la_int64_t)bytes.size);
            archive_write_header(archive, entry);
            archive_write_data(archive, bytes.data, bytes.size);
            archive_entry_free(entry);
        } else {
            char whole[256];
            snprintf(whole, sizeof whole, "%s/%s", path, file->name);
            for (char *slash = whole; (slash = strchr(slash, '/')); *slash++ = '/') {
                *slash = '\0';
                mkdir(whole, 0777);
            }
            FILE *out = fopen(whole, "wb");
            if (!out || fwrite(bytes.data, 1, bytes.size, out) != bytes.size || fclose(out) != 0) exit(1);
        }
        free(bytes.data);
    }
    archive_write_free(archive);
}

static inline void read_all(reading *out, meros_inputs inputs)
{
    meros_reader *reader = NULL;
    meros_entry entry;
    meros_error err;
    *out = (reading){0};
    require(meros_reader_open(&reader, &inputs, 3, &err), &err);
    while (require(meros_reader_next(reader, &entry, &err), &err), entry.outcome != MEROS_ENTRY_END) {
        if (out->count == MOST_SEEN) exit(1);
        seen_entry *seen = &out->entry[out->count++];
        *seen = (seen_entry){.outcome = entry.outcome, .number = entry.number, .share = entry.share};
        snprintf(seen->path, sizeof seen->path, "%s", entry.member ? entry.member : entry.file);
        snprintf(seen->cause, sizeof seen->cause, "%s", entry.cause);
        for (int32_t c = 0; entry.outcome == MEROS_ENTRY_READ && c < entry.chains->count; c++) {
            const size_t used = strlen(seen->names);
            snprintf(seen->names + used, sizeof seen->names - used, "%s ", entry.chains->label[c].name);
            if (!meros_chains_copy(&out->chains, entry.chains, c)) exit(1);
        }
    }
    out->listing = entry.listing;
    meros_reader_close(reader);
}

#define PATHS(...)                                                                                                     \
    .paths = (const char *[]){__VA_ARGS__}, .count = sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)

#endif
