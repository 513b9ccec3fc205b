/* io/structures/names.h - what a file's name tells. */
#ifndef MEROS_NAMES_H
#define MEROS_NAMES_H
#include "io/text.h"

meros_span meros_last_component(meros_span path);
/* The path less its suffixes of compression and format: run/model.cif.gz gives run/model. */
meros_span meros_path_stem(meros_span path);
/* A bit for each capital letter in those suffixes. */
uint32_t meros_suffix_capitals(meros_span path);
/* Appends a path without the components that mean nothing, so that a/./b and a//b are a/b. */
void meros_append_path(meros_buffer *to, meros_span path);
/* Whether the name says PDB or mmCIF. */
bool meros_has_structure_suffix(meros_span path);
bool meros_has_mmcif_suffix(meros_span path);
/* Whether it says either, an archive, or a format of structures that we cannot read. */
bool meros_name_promises_structures(meros_span path);
/* Whether it says arrays, alignments, trajectories or maps, which lie beside structures and may be huge. */
bool meros_name_promises_other_data(meros_span path);
/* Hidden files and JSON, which lie beside structures in directories and archives. */
bool meros_is_side_file(meros_span path);

#endif
