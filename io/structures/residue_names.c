/* io/structures/residue_names.c - gemmi knows the wwPDB's names; these are the ones that force fields add. */
#include "io/structures/gemmi.h"
#include "io/structures/model.h"

/* From Amber, CHARMM and GROMACS: protonation and bonding states, then caps and ions that have an atom CA. */
static const struct {
    char letter;
    const char *names;
} force_field_names[] = {
    {'H', "HID HIE HIP HSD HSE HSP HISA HISB HISD HISE HISH HIS1"},
    {'C', "CYX CYM CYS2 CYSH"},
    {'D', "ASH ASPH ASPP"},
    {'E', "GLH GLUH GLUP"},
    {'K', "LYN LYP LSN LYSH LYSN"},
    {'R', "ARN ARGN"},
    {'Y', "TYM"},
    {MEROS_NO_AMINO_ACID, "NME NMA NAC NHE CAL CA2 CA2+"},
};

static char letter_of(meros_span name)
{
    const char letter = meros_gemmi_residue(name.at, name.length);
    if (letter != MEROS_UNLISTED) return letter;
    for (size_t i = 0; i < sizeof force_field_names / sizeof *force_field_names; i++)
        if (meros_span_among(name, force_field_names[i].names)) return force_field_names[i].letter;
    return MEROS_UNLISTED;
}

char meros_residue_letter(meros_span name)
{
    const char letter = letter_of(name);
    /* Amber marks a chain's first and last residue: NALA, CGLY. */
    const bool terminal = letter == MEROS_UNLISTED && name.length == 4 &&
                          (meros_capital(*name.at) == 'N' || meros_capital(*name.at) == 'C');
    return terminal ? letter_of((meros_span){name.at + 1, 3}) : letter;
}
