// io/structures/gemmi.cpp - the only file that includes gemmi. Nothing here allocates or throws.
#include "io/structures/gemmi.h"

#include <cmath>
#include <cstdint>
#include <gemmi/atof.hpp>
#include <gemmi/resinfo.hpp>

char meros_gemmi_residue(const char *name, size_t length)
{
    if (length == 0 || length > 3) return MEROS_UNLISTED;
    std::string capitals(name, length);
    for (char &c : capitals) {
        if (c < ' ' || c > '~') return MEROS_UNLISTED; // gemmi shifts each char, which must not be negative
        if (c >= 'a' && c <= 'z') c -= 'a' - 'A';
    }
    const gemmi::ResidueInfo info = gemmi::find_tabulated_residue(capitals);
    if (!info.found()) return MEROS_UNLISTED;
    if (!info.is_amino_acid()) return MEROS_NO_AMINO_ACID;
    return info.one_letter_code == ' ' ? 'X' : static_cast<char>(info.one_letter_code & ~0x20);
}

double meros_gemmi_number(const char *text, size_t length)
{
    double value = NAN;
    const char *end = text + length;
    const auto result = gemmi::fast_from_chars(text, end, value);
    return result.ec == std::errc() && (result.ptr == end || *result.ptr == '(') ? value : NAN;
}
