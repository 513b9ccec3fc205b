/* io/structures/names.h - names chains after their files, so that no two of a run share a name. */
#ifndef MEROS_NAMES_H
#define MEROS_NAMES_H
#include "io/chains.h"
#include "io/map.h"
#include "io/text.h"

/* The path less its suffixes of compression and format: run/model.cif.gz gives run/model. */
meros_span meros_path_stem(meros_span path);
/* Whether the name says PDB or mmCIF. */
bool meros_has_structure_suffix(meros_span path);
bool meros_has_archive_suffix(meros_span path);
/* Whether it says either, or a format of structures that we cannot read. */
bool meros_name_promises_structures(meros_span path);
/* Hidden files and JSON, which lie beside structures in directories and archives. */
bool meros_is_side_file(meros_span path);

/* Names the chains of the file whose path has this stem; those without `wanted` as their id get no name, unless
 * that is NULL. `taken` starts empty and serves the whole run. False if memory ran out. */
bool meros_name_chains(meros_map *taken, meros_span stem, meros_chains *chains, const char *wanted);

#endif
