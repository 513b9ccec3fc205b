/* io/structures/weigh.h - roughly how many bytes some paths hold, for telling progress. It looks at a few thousand
 * files at most, however many there are. */
#ifndef MEROS_WEIGH_H
#define MEROS_WEIGH_H
#include "base/types.h"

double meros_weigh(const char *const *paths, int64_t count);

#endif
