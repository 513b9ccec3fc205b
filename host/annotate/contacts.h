/* host/annotate/contacts.h - what the contacts within a trace say of it. models/train/fit_calls.py calls this too.
 * Any number of threads may call it at once. */
#ifndef MEROS_CONTACTS_H
#define MEROS_CONTACTS_H
#include "base/types.h"

enum { MEROS_LEAST_PART = 40 }; /* residues that are worth a search of their own */

typedef struct {
    float packing; /* contacts between residues that are far apart along the chain, per residue */
    int32_t neck;  /* where it would part most easily; 0 if it is too short for that */
} meros_contacts;

/* False if memory ran out. */
bool meros_contacts_of(meros_contacts *contacts, const float *ca, int32_t length);

#endif
