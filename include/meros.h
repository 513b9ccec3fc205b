/* meros.h - the types that every layer shares: status, batches of structures, checkpoints, results. */
#ifndef MEROS_H
#define MEROS_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MEROS_VERSION "0.1.0"

enum {
    MEROS_DIM = 128,          /* floats in an embedding */
    MEROS_MAX_LENGTH = 100000 /* residues in one structure */
};

typedef enum {
    MEROS_OK,
    MEROS_E_USAGE,  /* the caller asked for something that makes no sense */
    MEROS_E_IO,     /* a file cannot be opened, read or written */
    MEROS_E_FORMAT, /* a file's content is wrong */
    MEROS_E_MEMORY, /* host or device memory ran out */
    MEROS_E_DEVICE  /* a device is missing or has failed */
} meros_status;

typedef struct {
    meros_status status;
    char message[1024];
} meros_error;

/* Words a failure into err, and returns status. */
meros_status meros_fail(meros_error *err, meros_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

static inline meros_status meros_out_of_memory(meros_error *err)
{
    meros_fail(err, MEROS_E_MEMORY, "out of memory");
    return MEROS_E_MEMORY;
}

/* Structure s owns residues offset[s] .. offset[s + 1] - 1: at least 3, at most MEROS_MAX_LENGTH.
 * Nothing is padded or owned, and offset[0] need not be 0, so a part of a batch is a batch. */
typedef struct {
    int32_t count;
    const int64_t *offset; /* [count + 1] */
    const float *ca;       /* [residue][3], C-alpha x, y, z in angstroms, finite */
    const char *sequence;  /* [residue], upper-case one-letter codes, X if unknown */
    const float *backbone; /* [residue][2][3], the atoms N and C; NULL unless a segmenter needs them */
} meros_batch;

static inline int32_t meros_batch_length(const meros_batch *batch, int32_t index)
{
    return (int32_t)(batch->offset[index + 1] - batch->offset[index]);
}

/* At most `count` structures, from `first` on. */
static inline meros_batch meros_batch_part(meros_batch batch, int32_t first, int32_t count)
{
    batch.offset += first;
    batch.count = batch.count - first < count ? batch.count - first : count;
    return batch;
}

typedef struct {
    const char *name;
    int64_t size; /* elements, row-major */
    int64_t rows; /* the first dimension */
    const float *data;
} meros_tensor;

/* A network's weights under their PyTorch names, and what their shapes leave unsaid. */
typedef struct {
    const char *source; /* for messages */
    int32_t count;
    meros_tensor *tensors;
    int32_t ipa_repeats, decoder_heads; /* segmenters only, as is the next */
    bool has_published_frames;          /* which need each residue's N and C */
} meros_checkpoint;

/* Moves a point x to rotation * x + translation. */
typedef struct {
    float rotation[3][3], translation[3];
} meros_transform;

/* TM-align's answer for one pair. Both transforms move the query onto the target. */
typedef struct {
    float q_tm, t_tm; /* normalised by the query's length, and by the target's */
    float rmsd;       /* least-squares, over the aligned pairs */
    int32_t ali_len, identical;
    meros_transform q_transform, t_transform; /* the superpositions that give q_tm and t_tm */
} meros_alignment;

#ifdef __cplusplus
}
#endif
#endif
