/* host/run/identity.h - all that decides a run's results, but for its input structures. A run goes on only from one
 * with the same identity, and only shards with the same identity are merged. */
#ifndef MEROS_IDENTITY_H
#define MEROS_IDENTITY_H
#include "host/run/session.h"

/* A new object, from the options, weights and database that the session has. NULL if memory ran out. */
json_t *meros_identity_of(const meros_session *session);
/* Adds what an option's file held, whatever its path. Accepts NULL. False if memory ran out. */
bool meros_identity_add(json_t *identity, const char *option, const void *content, size_t size);
/* For people: the first thing in which they differ, such as "--candidates". Borrowed; NULL if they are the same. */
const char *meros_identity_difference(json_t *one, json_t *other);

#endif
