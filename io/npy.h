/* io/npy.h - NumPy's .npy format, for a float32 matrix that is written row by row. */
#ifndef MEROS_NPY_H
#define MEROS_NPY_H
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Writes the header at the file's start. Its size is fixed, so write it before the rows, and again once their
 * count is known. False, with errno set, if the file cannot be written. */
bool meros_npy_header(FILE *file, int64_t rows, int columns);

#endif
