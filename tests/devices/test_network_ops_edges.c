/* tests/devices/test_network_ops_edges.c - the EGNN's messages against float64 loops.
 * Residues draw their node and their place from a few kinds, so a small table holds every message. */
#include "tests/devices/operators.h"

enum { HIDDEN = MEROS_EDGE_HIDDEN, MESSAGE = MEROS_EDGE_MESSAGE, NODES = 5, PLACES = 3, KINDS = NODES * PLACES };

typedef struct {
    meros_edge_weights weights;
    float node[NODES][2][HIDDEN], place[PLACES][3];
    double message[KINDS][KINDS][MESSAGE]; /* gated; kind k is node k % NODES at place k / NODES */
} world;

static void fill_message(world *w, int i, int j)
{
    const meros_edge_weights *weights = &w->weights;
    const double d2 = squared_distance(w->place[i / NODES], w->place[j / NODES]);
    double hidden[HIDDEN], *message = w->message[i][j], gate = weights->gate_bias;
    for (int k = 0; k < HIDDEN; k++) {
        const double sum = (double)w->node[i % NODES][0][k] + w->node[j % NODES][1][k] + d2 * weights->by_distance[k];
        hidden[k] = sum * sigmoid(sum);
    }
    for (int c = 0; c < MESSAGE; c++) {
        double sum = weights->bias[c];
        for (int k = 0; k < HIDDEN; k++) sum += weights->weight[c][k] * hidden[k];
        message[c] = sum * sigmoid(sum);
        gate += weights->gate[c] * message[c];
    }
    for (int c = 0; c < MESSAGE; c++) message[c] *= sigmoid(gate);
}

/* Hidden units from `used` on are padding. A node's two halves cancel values of up to 1,000.
 * With `fading`, distance switches most units off, as it does in trained weights. */
static world *make_world(fixture *f, int used, double fading)
{
    world *w = host_array(f, 1, sizeof *w);
    for (int k = 0; k < used; k++) {
        const float large = draw(f, 1000);
        w->weights.by_distance[k] = draw(f, 0.002) - (float)fading * (1 + draw(f, 1));
        for (int c = 0; c < MESSAGE; c++) w->weights.weight[c][k] = draw(f, 2 / sqrt(HIDDEN));
        for (int n = 0; n < NODES; n++) {
            w->node[n][0][k] = large + draw(f, 1.5);
            w->node[n][1][k] = -large + draw(f, 1.5);
        }
    }
    for (int c = 0; c < MESSAGE; c++) {
        w->weights.bias[c] = draw(f, 1);
        w->weights.gate[c] = draw(f, 0.15);
    }
    w->weights.gate_bias = 0.4F;
    for (int p = 0; p < 3 * PLACES; p++) w->place[p / 3][p % 3] = 300 + draw(f, 15);
    for (int i = 0; i < KINDS * KINDS; i++) fill_message(w, i / KINDS, i % KINDS);
    return w;
}

static void check_edges(fixture *f, length_set lengths, bool by_position, int used, double fading)
{
    BEGIN_CASE(f, "edges, by_position %d, %d hidden units, fading %g", by_position, used, fading);
    const world *w = make_world(f, used, fading);
    const meros_ragged sequences = test_sequences(f, lengths);
    const int32_t *offset = sequences.host_offset, rows = total_rows(sequences);
    const test_matrix nodes = poisoned_matrix(f, by_position ? offset[1] : rows, 2 * HIDDEN, MEROS_F32);
    int *kind = host_array(f, rows, sizeof *kind);
    float(*ca)[3] = host_array(f, rows, sizeof *ca);
    for (int32_t s = 0; s < sequences.count; s++)
        for (int32_t r = offset[s]; r < offset[s + 1]; r++) {
            const int32_t node_row = by_position ? r - offset[s] : r;
            kind[r] = (int)(meros_random(&f->seed) % KINDS);
            if (fading > 0) kind[r] = kind[r] % NODES + (r / 13 % PLACES) * NODES; /* whole tiles lie far away */
            kind[r] += kind[node_row] % NODES - kind[r] % NODES;
            memcpy(host_row(nodes, node_row), w->node[kind[r] % NODES], sizeof *w->node);
            memcpy(ca[r], w->place[kind[r] / NODES], sizeof *ca);
        }
    send_matrix(f, nodes);

    const test_matrix received = poisoned_matrix(f, rows, MESSAGE, MEROS_F32);
    f->ops->edges(f->device, received.on_device, nodes.on_device, by_position,
                  meros_arena_upload(&f->arena, ca, rows * sizeof *ca), f->ops->pack_edges(&f->arena, &w->weights),
                  sequences);
    expect_written(f, received, MESSAGE);
    /* The product has 16-bit factors: bf16 at worst on a GPU. The weights' error adds up over j; the rest averages. */
    const double step = f->device->narrow_size == 2 ? 0x1p-9 : 0x1p-12;
    for (int32_t s = 0; s < sequences.count; s++)
        for (int32_t i = offset[s]; i < offset[s + 1]; i++) {
            const int32_t length = offset[s + 1] - offset[s];
            int of_kind[KINDS] = {0};
            for (int32_t j = offset[s]; j < offset[s + 1]; j++) of_kind[kind[j]]++;
            for (int c = 0; c < MESSAGE; c++) {
                double want = 0;
                for (int k = 0; k < KINDS; k++) want += of_kind[k] * w->message[kind[i]][k][c];
                expect_near(f, received, i, c, want, step * (2 * length + 4 * sqrt(length)) / fmax(1, fabs(want)));
            }
        }
}

int main(int argc, char **argv)
{
    fixture f = open_fixture(argc, argv);
    check_edges(&f, ALL_LENGTHS, false, 514, 0);
    check_edges(&f, FEW_LENGTHS, false, 514, 0.1);
    check_edges(&f, FEW_LENGTHS, true, HIDDEN, 0);
    return close_fixture(&f);
}
