/* io/database/small.c - Merizo-search's small format. A pickle has no table of contents, so opening reads through it;
 * the traces stay in the mapped file, and each is copied to an aligned place when it is first wanted. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "io/database/parts.h"
#include "io/mapped.h"
#include "io/torch/tensors.h"
#include "io/torch/traces.h"

enum { LOCKS = 64 };

struct meros_small_part {
    size_t loaded_bytes; /* that count against the limit */
    meros_pickled_traces list;
    float *unit, *ca;
    int32_t *length;
    int64_t *offset; /* of each row in `ca`, in residues */
    bool *is_copied;
    pthread_mutex_t lock[LOCKS]; /* the row's number chooses the one for its copy */
};

meros_span meros_small_record(struct meros_small_part *small, meros_database_file f, int64_t row)
{
    const meros_pickled_trace *trace = &small->list.traces[row];
    meros_note_read(trace->sequence.length * sizeof(float[3]));
    if (f != DB_COORDINATES) return f == DB_SEQUENCES ? trace->sequence : trace->path;
    float *ca = small->ca + 3 * small->offset[row];
    const size_t bytes = trace->sequence.length * sizeof(float[3]);
    pthread_mutex_lock(&small->lock[row % LOCKS]);
    if (!small->is_copied[row]) memcpy(ca, trace->ca, bytes);
    small->is_copied[row] = true;
    pthread_mutex_unlock(&small->lock[row % LOCKS]);
    return (meros_span){(const char *)ca, bytes};
}

void meros_small_close(struct meros_small_part *small)
{
    if (!small) return;
    meros_release_loaded(small->loaded_bytes);
    meros_pickled_traces_close(&small->list);
    free(small->unit);
    free(small->ca);
    free(small->length);
    free(small->offset);
    free(small->is_copied);
    free(small);
}

static char *path_with(const meros_database_name *name, const char *suffix)
{
    char *path = NULL;
    return asprintf(&path, "%s%s", name->prefix, suffix) < 0 ? NULL : path;
}

/* Stands for a file of the other formats, so that rows are read, and errors worded, alike. */
static bool stand_in(meros_part *part, meros_database_file f, char *path, const void *rows)
{
    const meros_span bytes = {rows, rows ? part->count * meros_database_files[f].row_bytes : 0};
    part->file[f] = (meros_part_file){.path = path, .advice = MEROS_FOREIGN_ADVICE, .bytes = bytes};
    return path;
}

static size_t size_of(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 ? (size_t)about.st_size : 0;
}

/* The rows and the copies of the traces come to about the files' size. While opening, which is before anything else
 * takes much memory, the files are resident too. */
static meros_status claim_memory(struct meros_small_part *small, const meros_database_name *name, meros_error *err)
{
    char index[sizeof name->path];
    snprintf(index, sizeof index, "%s.index", name->prefix);
    const size_t bytes = size_of(name->path) + size_of(index), room = meros_claim_loaded(bytes);
    if (bytes > room)
        return meros_fail(err, MEROS_E_MEMORY,
                          "%s: takes %zu MiB once it is loaded, and the job's memory or --max-memory leaves %zu for "
                          "that; with more, 'meros merge DB OUT' makes a copy that needs no loading",
                          name->path, (bytes >> 20) + 1, room >> 20);
    small->loaded_bytes = bytes;
    return MEROS_OK;
}

static meros_status read_traces(meros_part *part, const meros_database_name *name, meros_error *err)
{
    struct meros_small_part *small = part->small;
    for (meros_database_file f = DB_SHORT_NAMES; f <= DB_COORDINATES; f++)
        if (f != DB_SEQUENCE_INDEX && !stand_in(part, f, path_with(name, ".index"), NULL))
            return meros_out_of_memory(err);
    const char *path = part->file[DB_SEQUENCES].path;
    if (meros_pickled_traces_open(&small->list, path, err)) return err->status;
    if (!(part->count = small->list.count)) return meros_fail(err, MEROS_E_FORMAT, "%s: has no domain", path);
    small->length = malloc(part->count * sizeof *small->length);
    small->offset = malloc(part->count * sizeof *small->offset);
    small->is_copied = calloc(part->count, sizeof *small->is_copied);
    if (!small->length || !small->offset || !small->is_copied) return meros_out_of_memory(err);
    int64_t residues = 0;
    for (int64_t r = 0; r < part->count; residues += small->length[r++]) {
        small->length[r] = (int32_t)small->list.traces[r].sequence.length;
        small->offset[r] = residues;
    }
    if (residues * sizeof(float[3]) > 2 * small->list.mapped.length)
        return meros_fail(err, MEROS_E_FORMAT, "%s: lists far more coordinates than it holds", path);
    small->ca = malloc((residues + 1) * sizeof(float[3]));
    if (!small->ca || !stand_in(part, DB_LENGTHS, strdup(path), small->length)) return meros_out_of_memory(err);
    return meros_digest_sample(&part->digest, small->list.mapped, err);
}

/* One that is zero or not finite becomes a zero row, as in a database of ours. */
static void normalise(float *unit, const float *embedding)
{
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (int i = 0; i < MEROS_DIM; i++) square += (double)embedding[i] * embedding[i];
    const double inverse_norm = 1 / sqrt(square);
    for (int i = 0; square > 0 && square < INFINITY && i < MEROS_DIM; i++)
        unit[i] = (float)(embedding[i] * inverse_norm);
}

static meros_status take_rows(meros_part *part, const meros_tensor *matrix, const char *path, meros_error *err)
{
    if (matrix->rows != part->count)
        return meros_fail(err, MEROS_E_FORMAT, "%s: has %lld rows, and %s has %lld" MEROS_FOREIGN_ADVICE, path,
                          (long long)matrix->rows, part->file[DB_SEQUENCES].path, (long long)part->count);
    float *unit = part->small->unit = calloc(part->count, sizeof(float[MEROS_DIM]));
    if (!unit || !stand_in(part, DB_UNIT_ROWS, strdup(path), unit)) return meros_out_of_memory(err);
    for (int64_t r = 0; r < part->count; r++) normalise(unit + r * MEROS_DIM, matrix->data + r * MEROS_DIM);
    part->digest = XXH3_64bits_withSeed(matrix->data, part->count * sizeof(float[MEROS_DIM]), part->digest);
    return MEROS_OK;
}

static meros_status open_metadata(meros_part *part, const meros_database_name *name, meros_error *err)
{
    char *path = path_with(name, ".metadata"), *index_path = path_with(name, ".metadata.index");
    if (path && index_path && meros_is_absent(path) && meros_is_absent(index_path)) {
        free(path);
        free(index_path);
        return MEROS_OK;
    }
    if (meros_open_records(part, DB_METADATA, path, index_path, err)) return err->status;
    return meros_digest_sample(&part->digest, part->file[DB_METADATA].bytes, err);
}

meros_status meros_open_small(meros_part *part, const meros_database_name *name, meros_error *err)
{
    if (!(part->small = calloc(1, sizeof *part->small))) return meros_out_of_memory(err);
    for (int i = 0; i < LOCKS; i++) part->small->lock[i] = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    meros_torch_file matrix = {0};
    const bool failed = claim_memory(part->small, name, err) ||
                        meros_torch_open_matrix(&matrix, name->path, MEROS_DIM, err) || read_traces(part, name, err) ||
                        take_rows(part, matrix.tensors, name->path, err) || open_metadata(part, name, err);
    meros_torch_close(&matrix);
    return failed ? err->status : MEROS_OK;
}
