/* io/sequences/alphabet.h - the amino acids in the order of a profile's columns. */
#ifndef MEROS_ALPHABET_H
#define MEROS_ALPHABET_H

#define MEROS_AMINO_LETTERS "ARNDCQEGHILKMFPSTWYV"
enum { MEROS_AMINO_ACIDS = 20, MEROS_UNKNOWN_AMINO = MEROS_AMINO_ACIDS };

/* Of a letter from A to Z. U and O count as the cysteine and lysine that they derive from. */
static inline int meros_amino_number(char letter)
{
    static const unsigned char number[26] = {0, 20, 4,  3, 6, 13, 7,  8, 9,  20, 11, 10, 12,
                                             2, 11, 14, 5, 1, 15, 16, 4, 19, 17, 20, 18, 20};
    return number[letter - 'A'];
}

#endif
