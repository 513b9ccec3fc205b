/* host/cli/offers.h - which commands and options the server's clients get. */
#ifndef MEROS_OFFERS_H
#define MEROS_OFFERS_H
#include "host/serve/service.h"

/* The caller frees them, also on failure. */
meros_status meros_offers_make(meros_offers *offers, meros_error *err);
void meros_offers_free(meros_offers *offers);

#endif
