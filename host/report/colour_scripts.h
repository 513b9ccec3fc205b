/* host/report/colour_scripts.h - a PyMOL and a ChimeraX script for each chain, which colour and name its domains. */
#ifndef MEROS_COLOUR_SCRIPTS_H
#define MEROS_COLOUR_SCRIPTS_H
#include "host/run/work.h"

/* Writes them into PREFIX_colours, if the settings ask for them. The domains are those of work->domain, and the
 * residues have their files' numbers. An empty work only makes the folder. */
meros_status meros_write_colour_scripts(const meros_session *session, const meros_work *work, meros_error *err);

#endif
