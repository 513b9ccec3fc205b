// io/structures/gemmi.cpp - the only file that includes gemmi. Nothing here allocates or throws.
#include "io/structures/gemmi.h"

#include <cctype>
#include <cmath>
#include <cstdint>
#include <gemmi/atof.hpp>
#include <gemmi/resinfo.hpp>

char meros_gemmi_residue(const char *name, size_t length)
{
    if (length == 0 || length > 3) return MEROS_UNLISTED;
    const gemmi::ResidueInfo info = gemmi::find_tabulated_residue(std::string(name, length));
    if (!info.found()) return MEROS_UNLISTED;
    if (!info.is_amino_acid()) return MEROS_NO_AMINO_ACID;
    return info.one_letter_code == ' ' ? 'X' : static_cast<char>(std::toupper(info.one_letter_code));
}

double meros_gemmi_number(const char *text, size_t length)
{
    double value = NAN;
    const char *end = text + length;
    const auto result = gemmi::fast_from_chars(text, end, value);
    return result.ec == std::errc() && (result.ptr == end || *result.ptr == '(') ? value : NAN;
}
