/* io/structures/gemmi.h - the parts of gemmi that we use, for C: its residue table and its number parser. */
#ifndef MEROS_GEMMI_H
#define MEROS_GEMMI_H
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { MEROS_UNLISTED = '?', MEROS_NO_AMINO_ACID = '-' };

/* The upper-case letter of an amino acid or of its parent, or one of the two marks above. Case does not count. */
char meros_gemmi_residue(const char *name, size_t length);
/* NaN unless all of the text is one number, perhaps with CIF's uncertainty in brackets. */
double meros_gemmi_number(const char *text, size_t length);

#ifdef __cplusplus
}
#endif
#endif
