/* io/structures/names.h - what a file's name tells. */
#ifndef MEROS_NAMES_H
#define MEROS_NAMES_H
#include "io/text.h"

meros_span meros_last_component(meros_span path);
/* The path less its suffixes of compression and format: run/model.cif.gz gives run/model. */
meros_span meros_path_stem(meros_span path);
/* Whether the name says PDB or mmCIF. */
bool meros_has_structure_suffix(meros_span path);
bool meros_has_mmcif_suffix(meros_span path);
/* Whether it says either, an archive, or a format of structures that we cannot read. */
bool meros_name_promises_structures(meros_span path);
/* Hidden files and JSON, which lie beside structures in directories and archives. */
bool meros_is_side_file(meros_span path);

#endif
