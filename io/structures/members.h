/* io/structures/members.h - the members of a tar or zip file, in its order, less its side files. Nothing is written
 * to disk, and of a plain tar only the headers are read. */
#ifndef MEROS_MEMBERS_H
#define MEROS_MEMBERS_H
#include "io/reader.h"
#include "io/structures/input.h"

typedef struct meros_members meros_members;

/* *out is NULL if the file is no archive, or cannot be read, which refuses it. Unless every copy counts, a plain tar's
 * members that differ only in their suffixes come together, where the first of them lies. `inputs` must outlive it. */
meros_status meros_members_open(meros_members **out, meros_input *file, const meros_inputs *inputs, meros_error *err);
/* Fills in a new input's member, namesakes, place, offset and size, and refuses a link. An archive that is damaged or
 * has no members ends with an input for that. After the end, the input stays new. */
meros_status meros_members_next(meros_members *members, meros_input *input, meros_error *err);
/* Gets the bytes of the last input, which lies in the stream, or refuses it. Fails only if memory ran out. */
meros_status meros_members_load(meros_members *members, meros_input *input, meros_error *err);
/* The bytes of the file that have been passed. */
int64_t meros_members_position(const meros_members *members);
void meros_members_close(meros_members *members); /* accepts NULL */

#endif
