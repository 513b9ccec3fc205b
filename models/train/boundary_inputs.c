/* models/train/boundary_inputs.c - prints what the boundary predictor computes for each chain of a packed set, so that
 * training learns from the very numbers that it will be given. boundary_data.py knows the layouts.
 *
 * usage: boundary_inputs reader SET                             the reader's inputs, and the true classes
 *        boundary_inputs finder SET WEIGHTS [DB MAX_IDENTITY]   the finder's inputs, and the shortcuts
 *        boundary_inputs judge SET WEIGHTS DB MAX_IDENTITY      each template's clues and aligned coordinates */
#include "host/boundaries/inputs.h"
#include "host/boundaries/predictor.h"
#include "io/file.h"
#include "io/safetensors.h"
#include "profiling/bench.h"

static meros_error err;

static void require(bool condition)
{
    if (condition) return;
    fprintf(stderr, "boundary_inputs: %s\n", err.status ? err.message : "out of memory");
    exit(1);
}

static void print_classes(const meros_batch *set, const meros_reader_input *inputs)
{
    for (int32_t s = 0; s < set->count; s++) {
        float x[MEROS_WINDOW], y[MEROS_WINDOW], z[MEROS_WINDOW];
        const meros_axes trace = {meros_batch_length(set, s), x, y, z};
        const float *ca = set->ca + 3 * set->offset[s];
        for (int32_t i = 0; i < trace.length; i++, ca += 3) x[i] = ca[0], y[i] = ca[1], z[i] = ca[2];
        for (int32_t i = 0; i < trace.length; i++) {
            uint8_t classes[MEROS_CLASS_KINDS];
            meros_residue_classes(classes, trace, i);
            fwrite(inputs + set->offset[s] + i, sizeof *inputs, 1, stdout);
            fwrite(classes, sizeof classes, 1, stdout);
        }
    }
}

static void print_window(const meros_predictor *predictor, meros_window window, int32_t number, bool is_for_judge)
{
    static _Thread_local meros_finder_input inputs[MEROS_WINDOW];
    static _Thread_local meros_shortcuts shortcuts[MEROS_WINDOW];
    meros_buffer found = {0};
    require(!meros_predictor_describe(predictor, window, &found, inputs, shortcuts, &err));
    const meros_matches matches = meros_matches_in(&found);
#pragma omp ordered
    {
        for (int32_t m = 0; is_for_judge && m < matches.count; m++) {
            const meros_match *match = matches.match + m;
            fwrite(&number, sizeof number, 1, stdout);
            fwrite(match->clues, sizeof match->clues, 1, stdout);
            const float *axes[] = {match->x, match->y, match->z};
            for (int axis = 0; axis < 3; axis++) fwrite(axes[axis], sizeof(float), window.length, stdout);
        }
        for (int32_t i = 0; !is_for_judge && i < window.length; i++) {
            fwrite(inputs + i, sizeof *inputs, 1, stdout);
            fwrite(shortcuts + i, sizeof *shortcuts, 1, stdout);
        }
    }
    free(found.data);
}

static void print_windows(const meros_batch *set, const meros_reader_input *inputs, char **words, bool has_database)
{
    meros_limits limits = {0};
    meros_span bytes;
    meros_checkpoint *checkpoint = NULL;
    meros_database *database = NULL;
    meros_library library = {0};
    meros_crew *crew = NULL;
    meros_predictor predictor = {0};
    meros_reading *readings = malloc(set->offset[set->count] * sizeof *readings);
    require(readings && !meros_limits_complete(&limits, &err) && !meros_map_file(&bytes, words[3], &err) &&
            !meros_safetensors_parse(&checkpoint, bytes.at, bytes.length, words[3], &err) &&
            !meros_crew_open(&crew, "cpu", &limits, &err));
    if (has_database)
        require(!meros_database_open(&database, words[4], &err) &&
                !meros_library_open(&library, database, &limits, &err));
    require(!meros_predictor_open(&predictor, crew, checkpoint, has_database ? &library : NULL,
                                  has_database ? strtof(words[5], NULL) : 1, &err) &&
            !meros_predictor_read(&predictor, set->count, set->offset, inputs, readings, &err));
#pragma omp parallel for ordered schedule(dynamic) num_threads(limits.threads)
    for (int32_t s = 0; s < set->count; s++) {
        const int64_t row = set->offset[s];
        const meros_window window = {meros_batch_length(set, s), set->sequence + row, .reading = readings + row};
        print_window(&predictor, window, s, strcmp(words[1], "judge") == 0);
    }
    meros_predictor_close(&predictor);
    meros_crew_close(crew);
    meros_library_close(&library);
    meros_database_close(database);
    free(checkpoint);
    free(readings);
}

int main(int argc, char **argv)
{
    if (argc != 3 && argc != 4 && argc != 6) {
        fputs("usage: boundary_inputs reader|finder|judge SET [WEIGHTS [DB MAX_IDENTITY]]\n", stderr);
        return 2;
    }
    char *storage = NULL;
    const meros_batch set = bench_load_set(argv[2], &storage);
    meros_reader_input *inputs = malloc(set.offset[set.count] * sizeof *inputs);
    require(inputs);
    for (int32_t s = 0; s < set.count; s++) {
        const int32_t length = meros_batch_length(&set, s);
        require(length <= MEROS_WINDOW || !meros_fail(&err, MEROS_E_USAGE, "chain %d is longer than a window", s));
        meros_reader_inputs(inputs + set.offset[s], set.sequence + set.offset[s], length);
    }
    if (argc == 3)
        print_classes(&set, inputs);
    else
        print_windows(&set, inputs, argv, argc == 6);
    free(inputs);
    free(storage);
    return fflush(stdout) != 0;
}
