/* io/torch/tensors.h - the floating-point tensors of a file that torch.save wrote, in the zip or the older layout,
 * as aligned row-major float32. Those that are stored so are not copied. Any number of threads may read them. */
#ifndef MEROS_TORCH_TENSORS_H
#define MEROS_TORCH_TENSORS_H
#include "io/text.h"

/* Starts zeroed. */
typedef struct {
    int32_t count;
    meros_tensor *tensors; /* a state dictionary's; or a bare tensor, whose name is empty */
    meros_span mapped;
    meros_buffer blocks; /* pointers to all that it owns */
} meros_torch_file;

/* The caller closes the file, also on failure. */
meros_status meros_torch_open(meros_torch_file *file, const char *path, meros_error *err);
/* The same, but the file must hold one bare tensor, [tensors[0].rows][columns]. */
meros_status meros_torch_open_matrix(meros_torch_file *file, const char *path, int64_t columns, meros_error *err);
void meros_torch_close(meros_torch_file *file);

#endif
