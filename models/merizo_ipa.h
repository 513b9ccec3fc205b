/* models/merizo_ipa.h - folds the IPA block's many matrices into the three that the ipa operator needs. */
#ifndef MEROS_MERIZO_IPA_H
#define MEROS_MERIZO_IPA_H
#include "models/merizo_weights.h"

/* Fills the ipa members of a network whose width is known. */
void meros_merizo_load_ipa(meros_merizo *net, meros_loader *loader);

#endif
