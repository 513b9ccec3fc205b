/* models/bundled.h - the files of models/weights, linked into the program so that it can never lose them. */
#ifndef MEROS_BUNDLED_H
#define MEROS_BUNDLED_H

extern const char meros_bundled_embedder[], meros_bundled_embedder_end[];
extern const char meros_bundled_segmenter[], meros_bundled_segmenter_end[];
extern const char meros_bundled_classifier[], meros_bundled_classifier_end[];
extern const char meros_bundled_boundaries[], meros_bundled_boundaries_end[];

#endif
