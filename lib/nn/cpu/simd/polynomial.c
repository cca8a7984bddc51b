/* The polynomial activation, y = x + a (x^2 - 1), with one `a` for each channel. */
#include <string.h>

#include "nn/cpu/portable/portable.h"
#include "nn/cpu/simd/install.h"
#include "nn/cpu/simd/stream.h"
#include "nn/cpu/team.h"

enum { MAX_WIDTH = 8192 }; /* Backward sums on the stack; wider layers use the portable kernel. */

VEC_INLINE Vec square_less_one(Vec x) { return vec_fma(x, x, vec_splat(-1)); }

static void forward_share(Member me, const void *context) {
    const PolynomialArgs *args = context;
    const size_t width = (size_t)args->x.c;
    const float *x = args->x.data, *a = args->a;
    float *y = args->y.data;
    const Range mine = team_share(me, tensor_rows(args->x), 1);
    for (size_t at = mine.begin * width; at < mine.end * width; at += width) {
        for (size_t j = 0; j < width; j += LANES) {
            const int lanes = vec_lanes_at(j, width);
            const Vec value = stream_load(x + at + j, lanes), bend = vec_load_part(a + j, lanes);
            stream_store(y + at + j, vec_fma(bend, square_less_one(value), value), lanes);
        }
    }
}

static void forward(Backend *be, const PolynomialArgs *a) {
    team_run(team_size_for(be, 2 * tensor_count(a->x)), forward_share, a);
}

typedef struct {
    const PolynomialArgs *args;
    const float *dy;
    Grad dx;
    float *da;
} PolynomialJob;

static void backward_share(Member me, const void *context) {
    const PolynomialJob job = *(const PolynomialJob *)context;
    const size_t width = (size_t)job.args->x.c;
    const float *x = job.args->x.data, *a = job.args->a;
    float *dx = job.dx.data;
    _Alignas(Vec) float da[MAX_WIDTH];
    memset(da, 0, vec_padded(width) * sizeof(float));
    const Range mine = team_share(me, tensor_rows(job.args->x), 1);
    for (size_t at = mine.begin * width; at < mine.end * width; at += width) {
        for (size_t j = 0; j < width; j += LANES) {
            const int lanes = vec_lanes_at(j, width);
            const Vec value = stream_load(x + at + j, lanes),
                      dy = stream_load(job.dy + at + j, lanes);
            const Vec slope = vec_fma(vec_load_part(a + j, lanes), value + value, vec_splat(1));
            vec_store(da + j, vec_fma(dy, square_less_one(value), vec_load(da + j)));
            if (dx) stream_put(dx + at + j, dy * slope, lanes, job.dx.accumulate);
        }
    }
    if (job.da) team_add_to(me, job.da, da, width);
}

static void backward(Backend *be, const PolynomialArgs *a, const void *dy, Grad dx, float *da) {
    if (a->x.c > MAX_WIDTH) {
        portable_kernels.polynomial_backward(be, a, dy, dx, da);
        return;
    }
    team_run(team_size_for(be, 3 * tensor_count(a->x)), backward_share,
             &(PolynomialJob){a, dy, dx, da});
}

void install_polynomial(Kernels *table) {
    table->polynomial = forward;
    table->polynomial_backward = backward;
}
