/* io/structures/walk.c - directories go depth first. Symbolic links are followed, and no directory is entered twice. */
#include "io/structures/walk.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "io/structures/directory.h"
#include "io/structures/names.h"
#include "io/structures/weigh.h"

enum { TAR_BLOCK = 512, FEW_PATHS = 100 };

static meros_directory *innermost(const meros_walk *walk)
{
    const meros_buffer *stack = &walk->directories;
    return stack->size ? (meros_directory *)((char *)stack->data + stack->size) - 1 : NULL;
}

static void leave_directory(meros_walk *walk)
{
    meros_directory_free(innermost(walk));
    walk->directories.size -= sizeof(meros_directory);
}

static meros_status enter_directory(meros_walk *walk, meros_input *input, const struct stat *about, meros_error *err)
{
    /* The wanted chain is part of the key: one directory may be given twice, for two chains. */
    char key[128];
    snprintf(key, sizeof key, "%llx %llx %s", (unsigned long long)about->st_dev, (unsigned long long)about->st_ino,
             input->wanted_chain ? input->wanted_chain : "");
    int64_t *visits = meros_map_slot(&walk->entered, key, strlen(key));
    if (visits && (*visits)++) return MEROS_OK;
    meros_directory *entered = visits ? meros_buffer_extend(&walk->directories, sizeof *entered) : NULL;
    if (!entered) return meros_out_of_memory(err);
    *entered = (meros_directory){.path = input->file};
    input->file = NULL;
    return MEROS_OK;
}

/* A directory that cannot be listed comes as a refused input. */
static meros_status next_path(meros_walk *walk, meros_input *input, meros_error *err)
{
    const meros_inputs *inputs = walk->inputs;
    const char *name = NULL;
    meros_error why = {0};
    meros_directory *in = NULL;
    while ((in = innermost(walk)) && !meros_directory_next(in, &name, &why) && !name) leave_directory(walk);
    if (why.status == MEROS_E_MEMORY) return meros_out_of_memory(err);
    if (!in && walk->next_path == inputs->count) return MEROS_OK;
    input->file = name ? meros_join_path(in->path, name) : strdup(in ? in->path : inputs->paths[walk->next_path++]);
    if (!input->file) return meros_out_of_memory(err);
    input->must_be_read = !in;
    input->below = in ? strlen(inputs->paths[walk->next_path - 1]) : (size_t)(basename(input->file) - input->file);
    input->below += input->file[input->below] == '/';
    if (inputs->chain_count) input->wanted_chain = inputs->chains[inputs->chain_count > 1 ? walk->next_path - 1 : 0];
    if (!why.status) return MEROS_OK;
    leave_directory(walk);
    return meros_input_refuse(input, &why, err);
}

/* Looking into a file costs more than parsing a small one, and every shard must do it. So among many files, one that
 * is named as a structure is taken for one, unless it has the size of a tar. */
static bool may_be_archive(const meros_walk *walk, const meros_input *input)
{
    return input->size && (input->size % TAR_BLOCK == 0 || !meros_has_structure_suffix(meros_span_of(input->file)) ||
                           (input->must_be_read && walk->inputs->count <= FEW_PATHS));
}

/* Leaves the input as new if it is a directory or an archive. */
static meros_status examine(meros_walk *walk, meros_input *input, meros_error *err)
{
    struct stat about;
    if (input->cause) return MEROS_OK;
    if (stat(input->file, &about) != 0) return meros_input_refuse_unopened(input, err);
    if (S_ISREG(about.st_mode)) {
        input->size = about.st_size;
        if (may_be_archive(walk, input) && meros_members_open(&walk->members, input, walk->inputs, err))
            return err->status;
        if (walk->members) {
            walk->archive = *input;
            *input = (meros_input){0};
        }
        walk->bytes += (double)input->size;
    } else if (S_ISDIR(about.st_mode)) {
        if (enter_directory(walk, input, &about, err)) return err->status;
        meros_input_free(input);
    } else if (!input->must_be_read) {
        meros_error why; /* it may never end */
        meros_fail(&why, MEROS_E_FORMAT, "not_structure: is a pipe, socket or device, which is read only when named");
        return meros_input_refuse(input, &why, err);
    }
    return MEROS_OK;
}

/* Leaves the input as new at the archive's end. */
static meros_status next_member(meros_walk *walk, meros_input *input, meros_error *err)
{
    const meros_input *archive = &walk->archive;
    if (meros_members_next(walk->members, input, err)) return err->status;
    if (!input->member && !input->cause) {
        walk->bytes += (double)archive->size;
        walk->member_bytes = 0;
        meros_members_close(walk->members);
        walk->members = NULL;
        meros_input_free(&walk->archive);
        return MEROS_OK;
    }
    /* A plain tar's members may come out of order, so their sizes tell more than the place in the file. */
    const int64_t counted =
        input->place == MEROS_IN_TAR && input->size < archive->size ? walk->member_bytes + input->size + TAR_BLOCK : 0;
    const int64_t passed = meros_members_position(walk->members);
    walk->member_bytes = MIN(MAX(counted, passed), archive->size);
    input->below = archive->below;
    input->wanted_chain = archive->wanted_chain;
    input->must_be_read |= !input->member && archive->must_be_read;
    return (input->file = strdup(archive->file)) ? MEROS_OK : meros_out_of_memory(err);
}

meros_status meros_walk_next(meros_walk *walk, meros_input *input, meros_error *err)
{
    if (!walk->next_path) walk->total_bytes = meros_weigh(walk->inputs->paths, walk->inputs->count);
    while (!input->file) {
        if (walk->members) {
            if (next_member(walk, input, err)) return err->status;
            continue;
        }
        if (next_path(walk, input, err)) return err->status;
        if (!input->file) break;
        if (examine(walk, input, err)) return err->status;
    }
    input->share = fmin(1, (walk->bytes + (double)walk->member_bytes) / fmax(1, walk->total_bytes));
    return MEROS_OK;
}

void meros_walk_free(meros_walk *walk)
{
    while (innermost(walk)) leave_directory(walk);
    free(walk->directories.data);
    free(walk->entered.entries);
    meros_members_close(walk->members);
    meros_input_free(&walk->archive);
}
