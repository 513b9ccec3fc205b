/* kernels/align/chain.h - what TM-align reads from one chain: centred coordinates, secondary structure, and the
 * longest unbroken piece. */
#ifndef MEROS_ALIGN_CHAIN_H
#define MEROS_ALIGN_CHAIN_H
#include "kernels/align/superpose.h"

enum { COIL, HELIX, TURN, STRAND };

/* Angstroms from a chain's centre. Holding nonsense to this keeps every product finite. */
#define MAX_REACH 1e6F

typedef struct {
    int first, length;
} span;

TEAM_INLINE float distance_within(points p, int i, int j)
{
    float squared = 0;
    EACH_AXIS (a) squared += (p.xyz[a][i] - p.xyz[a][j]) * (p.xyz[a][i] - p.xyz[a][j]);
    return sqrtf(squared);
}

/* From the distances among residues i - 2 .. i + 2. */
TEAM_INLINE int secondary_structure(points p, int i)
{
    const float helix[3] = {5.45F, 5.18F, 6.37F}, strand[3] = {6.1F, 10.4F, 13};
    float from_helix = 0, from_strand = 0, distance = 0;
    UNROLL
    for (int apart = 2; apart <= 4; apart++) {
        UNROLL
        for (int first = 0; first + apart <= 4; first++) {
            distance = distance_within(p, i - 2 + first, i - 2 + first + apart);
            from_helix = fmaxf(from_helix, fabsf(distance - helix[apart - 2]));
            from_strand = fmaxf(from_strand, fabsf(distance - strand[apart - 2]));
        }
    }
    return from_helix < 2.1F ? HELIX : from_strand < 1.42F ? STRAND : distance < 8 ? TURN : COIL;
}

TEAM_INLINE float within_reach(float coordinate)
{
    return fminf(fmaxf(coordinate, -MAX_REACH), MAX_REACH);
}

TEAM_CALL void load_chain(chain *c, const float *ca)
{
    const int length = c->length;
    const points p = c->ca;
    EACH_AXIS (a) {
        float sum = 0;
        TEAM_FOR (i, length) sum += within_reach(ca[3 * i + a] - ca[a]);
        const float origin = ca[a] + team_sum(sum) / (float)length;
        TEAM_FOR (i, length) p.xyz[a][i] = within_reach(ca[3 * i + a] - origin);
        TEAM_FOR (i, MARGIN) p.xyz[a][-1 - i] = p.xyz[a][length + i] = FAR;
        if (team_member() == 0) c->origin[a] = origin;
    }
    team_sync();
    float squared = 0;
    TEAM_FOR (i, length)
        squared = fmaxf(squared, p.xyz[0][i] * p.xyz[0][i] + p.xyz[1][i] * p.xyz[1][i] + p.xyz[2][i] * p.xyz[2][i]);
    squared = team_max(squared);
    if (team_member() == 0) c->radius = sqrtf(squared);
    TEAM_FOR (i, length) c->kind[i] = (float)(i < 2 || i >= length - 2 ? COIL : secondary_structure(p, i));
    TEAM_FOR (i, MARGIN) c->kind[-1 - i] = c->kind[length + i] = -1;
    team_sync();
}

/* The longest run of bonded residues or, if that is the whole chain or next to nothing, the chain's middle. */
TEAM_INLINE span unbroken_piece(const chain *c)
{
    span best = {0, 0};
    for (int first = 0, end = 1; first < c->length;) {
        const int i = end + team_member();
        const int bonded = team_leading(distance_within(c->ca, i - 1, i) < 4.25F);
        end += bonded;
        if (bonded == TEAM_SIZE) continue;
        if (end - first > best.length) {
            best.first = first;
            best.length = end - first;
        }
        first = end++;
    }
    if (best.length == c->length || best.length < 4) {
        best.first = c->length / 10;
        best.length = c->length * 89 / 100 - best.first + 1;
    }
    return best;
}

#endif
