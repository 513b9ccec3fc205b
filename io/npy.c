/* io/npy.c - format 1.0: a magic string, a 16-bit length, and a Python dictionary padded to a multiple of 64. */
#include "io/npy.h"

enum { PREAMBLE_BYTES = 10, HEADER_BYTES = 128 };

bool meros_npy_header(FILE *file, int64_t rows, int columns)
{
    char dictionary[HEADER_BYTES];
    snprintf(dictionary, sizeof dictionary, "{'descr': '<f4', 'fortran_order': False, 'shape': (%lld, %d), }",
             (long long)rows, columns);
    const int length = HEADER_BYTES - PREAMBLE_BYTES;
    return fseek(file, 0, SEEK_SET) == 0 &&
           fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, length, 0, length - 1, dictionary) == HEADER_BYTES;
}
