/* tests/devices/test_network_ops_ipa.c - invariant point attention against float64 loops. */
#include "tests/devices/operators.h"

typedef struct {
    int32_t width, heads, qk_points, v_points;
    double stretch; /* angstroms by which each step of the chain drifts one way */
} shape;

typedef struct {
    shape n;
    meros_ipa_params params;
    test_matrix features, query, points, s;
    meros_transform *frames;
    double (*placed)[3]; /* [row][head][point] */
    double *weights, *pair;
} problem;

/* A centred random walk. Its matrices are not rotations, as the published network's are not. */
static void draw_frames(fixture *f, meros_transform *frames, int32_t length, double stretch)
{
    for (int x = 0; x < 3; x++) {
        double at = 0, mean = 0;
        for (int32_t r = 0; r < length; r++) {
            at += draw(f, 3) + (x == 0 ? stretch : 0);
            mean += at / length;
            frames[r].translation[x] = (float)at;
            for (int y = 0; y < 3; y++) frames[r].rotation[x][y] = draw(f, 1);
        }
        for (int32_t r = 0; r < length; r++) frames[r].translation[x] -= (float)mean;
    }
}

static int32_t points_per_head(shape n)
{
    return 2 * n.qk_points + n.v_points;
}

static double *placed_point(const problem *p, int32_t row, int32_t head, int32_t point)
{
    return p->placed[(row * p->n.heads + head) * points_per_head(p->n) + point];
}

static void place_points(problem *p, int32_t row)
{
    const meros_transform *frame = p->frames + row;
    for (int32_t point = 0; point < p->n.heads * points_per_head(p->n); point++)
        for (int x = 0; x < 3; x++)
            placed_point(p, row, 0, point)[x] =
                frame->translation[x] + dot(frame->rotation[x], host_row(p->points, row) + 3 * point, 3);
}

static void fill_weights(problem *p, int32_t i, int32_t head, int32_t begin, int32_t end)
{
    for (int32_t j = begin; j < end; j++) {
        const double d2 = squared_distance(p->frames[i].translation, p->frames[j].translation);
        double apart = 0;
        for (int32_t point = 0; point < p->n.qk_points; point++) {
            const double *q = placed_point(p, i, head, point), *k = placed_point(p, j, head, p->n.qk_points + point);
            for (int x = 0; x < 3; x++) apart += (q[x] - k[x]) * (q[x] - k[x]);
        }
        p->pair[j] = sqrt(d2 / (d2 * p->params.pair_variance + p->params.pair_epsilon));
        p->weights[j] = dot(host_row(p->query, i) + head * p->n.width, host_row(p->s, j), p->n.width) -
                        p->params.spread[head] / 2 * apart + p->params.pair_slope[head] * p->pair[j];
    }
    softmax(p->weights + begin, end - begin);
}

static void check_head(fixture *f, problem *p, int32_t i, int32_t head, int32_t begin, int32_t end)
{
    const shape n = p->n;
    const meros_transform *frame = p->frames + i;
    fill_weights(p, i, head, begin, end);
    /* A placed point is rounded to fp32, and a GPU may square it before it subtracts. */
    const double radius = sqrt(dot(frame->translation, frame->translation, 3)) + 10;
    const double point_error = p->params.spread[head] * n.qk_points * radius * (f->device->is_host ? 10 : radius);
    const double tolerance = 4 * product_rounding(f, MEROS_NARROW, n.width) + 0x1p-22 * point_error;

    double mean[512] = {0}, mean_pair = 0;
    for (int32_t j = begin; j < end; j++) {
        for (int32_t c = 0; c < n.width; c++) mean[c] += p->weights[j] * host_row(p->s, j)[c];
        mean_pair += p->weights[j] * p->pair[j];
    }
    for (int32_t c = 0; c < n.width; c++) expect_near(f, p->features, i, head * n.width + c, mean[c], tolerance);
    expect_near(f, p->features, i, n.heads * (n.width + 4 * n.v_points) + head, mean_pair, tolerance);

    for (int32_t point = 0; point < n.v_points; point++) {
        double local[4] = {0};
        for (int x = 0; x < 3; x++) {
            double moved = -frame->translation[x];
            for (int32_t j = begin; j < end; j++)
                moved += p->weights[j] * placed_point(p, j, head, 2 * n.qk_points + point)[x];
            for (int y = 0; y < 3; y++) local[y] += frame->rotation[x][y] * moved;
        }
        local[3] = sqrt(local[0] * local[0] + local[1] * local[1] + local[2] * local[2] + 1e-8);
        /* The errors of the weights act on points some angstroms apart; those of the points grow with the radius. */
        const double allowed = 8 * tolerance + radius * rounding(f, MEROS_NARROW);
        for (int y = 0; y < 4; y++)
            expect_near(f, p->features, i, n.heads * n.width + 4 * (head * n.v_points + point) + y, local[y], allowed);
    }
}

static void check_ipa(fixture *f, length_set lengths, shape n)
{
    BEGIN_CASE(f, "ipa, %d wide, %d heads, %d + %d points, stretch %g", n.width, n.heads, n.qk_points, n.v_points,
               n.stretch);
    const meros_ragged sequences = test_sequences(f, lengths);
    const int32_t *offset = sequences.host_offset, rows = total_rows(sequences);
    const int32_t used = n.heads * (n.width + 4 * n.v_points + 1);
    problem p = {.n = n, .params = {n.heads, n.qk_points, n.v_points, .pair_variance = 0.3F, .pair_epsilon = 20}};
    for (int32_t head = 0; head < n.heads; head++) {
        /* From heads that see the whole chain to heads that see a few neighbours. */
        p.params.spread[head] = (float)(0.1 * pow(0.1, (head + 1) % 3) * (1 + draw(f, 0.5)));
        p.params.pair_slope[head] = draw(f, 1);
    }
    p.features = poisoned_matrix(f, rows, used / 8 * 8 + 8, MEROS_NARROW);
    p.query = random_matrix(f, rows, n.heads * n.width, MEROS_NARROW, 6 / sqrt(n.width));
    p.points = random_matrix(f, rows, 3 * n.heads * points_per_head(n), MEROS_F32, 3);
    p.s = random_matrix(f, rows, n.width, MEROS_NARROW, 1);
    p.frames = host_array(f, rows, sizeof *p.frames);
    p.placed = host_array(f, (size_t)rows * n.heads * points_per_head(n), sizeof *p.placed);
    p.weights = host_array(f, rows, sizeof *p.weights);
    p.pair = host_array(f, rows, sizeof *p.pair);
    for (int32_t s = 0; s < sequences.count; s++)
        draw_frames(f, p.frames + offset[s], offset[s + 1] - offset[s], n.stretch);
    for (int32_t row = 0; row < rows; row++) place_points(&p, row);

    f->ops->ipa(f->device, p.features.on_device, p.query.on_device, p.points.on_device, p.s.on_device,
                meros_arena_upload(&f->arena, p.frames, rows * sizeof *p.frames), &p.params, sequences);
    expect_written(f, p.features, used);
    for (int32_t s = 0; s < sequences.count; s++)
        for (int32_t i = offset[s]; i < offset[s + 1]; i++)
            for (int32_t head = 0; head < n.heads; head++) check_head(f, &p, i, head, offset[s], offset[s + 1]);
}

int main(int argc, char **argv)
{
    fixture f = open_fixture(argc, argv);
    check_ipa(&f, ALL_LENGTHS, (shape){128, 3, 4, 4, 0});
    check_ipa(&f, ALL_LENGTHS, (shape){64, 3, 5, 1, 1.5});
    check_ipa(&f, ALL_LENGTHS, (shape){512, 1, 4, 8, 0});
    const shape shapes[] = {{128, 8, 4, 4, 0}, {512, 16, 4, 8, 0}, {64, 32, 1, 2, 0}, {192, 5, 2, 3, 0},
                            {256, 7, 3, 5, 1}, {384, 3, 5, 7, 2},  {64, 1, 1, 6, 0}};
    for (int i = 0; i < COUNT(shapes); i++) check_ipa(&f, FEW_LENGTHS, shapes[i]);
    return close_fixture(&f);
}
