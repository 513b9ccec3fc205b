/* host/boundaries/contacts.h - what the finder gets from a window's contact probabilities. */
#ifndef MEROS_BOUNDARIES_CONTACTS_H
#define MEROS_BOUNDARIES_CONTACTS_H
#include "host/boundaries/window.h"

/* Fills each residue's contact densities and shortcuts. separation_logit[MEROS_WINDOW] is the pair head's bias. */
void meros_describe_contacts(meros_finder_input *inputs, meros_shortcuts *shortcuts, const meros_window *window,
                             meros_matches matches, const float *separation_logit);

#endif
