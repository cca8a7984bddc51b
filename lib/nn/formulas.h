/* formulas.h: the scalar maths that every back end shares. Valid C, C++ and CUDA device code. */
#pragma once
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FORMULA static inline __host__ __device__
#else
#define FORMULA static inline
#endif

/* Activations. All pass NaN on, so that a diverged net is noticed at its loss. */

typedef enum {
    ACT_NONE,
    ACT_RELU,
    ACT_CLIPPED_RELU, /* clamp(x, 0, 1) */
    ACT_SCRELU,       /* clamp(x, 0, 1)^2 */
    ACT_TANH,
    ACT_SIGMOID,
    ACT_GELU, /* The exact form, with erf. */
    ACT_SQUARE,
    ACT_COUNT
} Activation;

FORMULA float clamp_to_unit(float x) { return x < 0.0f ? 0.0f : x > 1.0f ? 1.0f : x; }
FORMULA float normal_cdf(float x) { return 0.5f * (1.0f + erff(x * 0.70710678f)); }

FORMULA float activation_apply(Activation kind, float x) {
    switch (kind) {
    case ACT_RELU: return x < 0.0f ? 0.0f : x;
    case ACT_CLIPPED_RELU: return clamp_to_unit(x);
    case ACT_SCRELU: return clamp_to_unit(x) * clamp_to_unit(x);
    case ACT_TANH: return tanhf(x);
    case ACT_SIGMOID: return 1.0f / (1.0f + expf(-x));
    case ACT_GELU: return x * normal_cdf(x);
    case ACT_SQUARE: return x * x;
    default: return x;
    }
}

/* Whether the slope needs the input. The others find it from the output, so training can fuse them
 * into the kernel before and never store the input. */
FORMULA bool activation_needs_input(Activation kind) {
    return kind == ACT_GELU || kind == ACT_SQUARE;
}

/* `v` is the input if activation_needs_input(kind), and otherwise the output. */
FORMULA float activation_slope(Activation kind, float v) {
    switch (kind) {
    case ACT_RELU: return v > 0.0f ? 1.0f : 0.0f;
    case ACT_CLIPPED_RELU: return v > 0.0f && v < 1.0f ? 1.0f : 0.0f;
    case ACT_SCRELU: return v < 1.0f ? 2.0f * sqrtf(v) : 0.0f;
    case ACT_TANH: return 1.0f - v * v;
    case ACT_SIGMOID: return v * (1.0f - v);
    case ACT_GELU: return normal_cdf(v) + v * 0.39894228f * expf(-0.5f * v * v);
    case ACT_SQUARE: return 2.0f * v;
    default: return 1.0f;
    }
}

/* The bucket of an embedding's position, from its first index. */
FORMULA int embedding_bucket(int first_index, int vocabulary, int buckets) {
    return first_index >= 0 && first_index < vocabulary ? first_index / (vocabulary / buckets) : 0;
}

/* Random numbers: Philox4x32-10, the generator of cuRAND. */

typedef struct {
    uint32_t word[4];
} Philox;

FORMULA Philox philox(uint64_t key, uint32_t c0, uint32_t c1, uint32_t c2, uint32_t c3) {
    uint32_t k0 = (uint32_t)key, k1 = (uint32_t)(key >> 32);
    for (int round = 0; round < 10; round++) {
        const uint64_t p0 = (uint64_t)0xD2511F53u * c0, p1 = (uint64_t)0xCD9E8D57u * c2;
        c0 = (uint32_t)(p1 >> 32) ^ c1 ^ k0;
        c1 = (uint32_t)p1;
        c2 = (uint32_t)(p0 >> 32) ^ c3 ^ k1;
        c3 = (uint32_t)p0;
        k0 += 0x9E3779B9u;
        k1 += 0xBB67AE85u;
    }
    const Philox result = {{c0, c1, c2, c3}};
    return result;
}

/* Inside (0, 1), ends excluded. */
FORMULA float unit_from_bits(uint32_t bits) { return ((float)(bits >> 9) + 0.5f) / 8388608.0f; }

typedef enum { INIT_DEFAULT, INIT_CONSTANT, INIT_UNIFORM, INIT_NORMAL } InitKind;

typedef struct {
    InitKind kind;
    float scale; /* The constant, the bound on either side of zero, or the standard deviation. */
} Init;

/* A first weight from the Philox block with key = seed and counter = {index, 0, stream, 0}. */
FORMULA float init_from_bits(Init init, Philox bits) {
    const float u = unit_from_bits(bits.word[0]), v = unit_from_bits(bits.word[1]);
    if (init.kind == INIT_UNIFORM) return init.scale * (2.0f * u - 1.0f);
    if (init.kind == INIT_NORMAL) return init.scale * sqrtf(-2.0f * logf(u)) * cosf(6.2831853f * v);
    return init.scale;
}

/* What decides a pass's dropout masks. */
typedef struct {
    uint64_t seed;
    uint32_t step;
    uint32_t
        first_sample; /* Of this batch within the step, over all ranks and accumulated parts. */
} Noise;

/* The words for elements 4 * quad to 4 * quad + 3 of one sample. */
FORMULA Philox dropout_bits(Noise noise, uint32_t stream, uint32_t sample, uint32_t quad) {
    return philox(noise.seed, quad, noise.first_sample + sample, stream, noise.step);
}

FORMULA bool dropout_keeps(float rate, uint32_t word) { return unit_from_bits(word) >= rate; }

FORMULA float dropout_factor(float rate, uint32_t word) {
    return dropout_keeps(rate, word) ? 1.0f / (1.0f - rate) : 0.0f;
}

/* Optimisers, with PyTorch's conventions. */

/* Parameters start at multiples of WEIGHT_BLOCK floats, and each block has one byte of these. */
enum { WEIGHT_BLOCK = 16 };
enum { WEIGHT_TRAINED = 1, WEIGHT_DECAYED = 2, WEIGHT_LIMITED = 4 };

typedef enum { OPTIMIZER_ADAMW, OPTIMIZER_SGD } OptimizerKind;

typedef struct {
    OptimizerKind kind;
    float beta1; /* Also SGD's momentum. */
    float beta2, epsilon;
    bool nesterov;
    float weight_decay; /* Decoupled: a decayed weight shrinks by rate * weight_decay. */
    float l2;           /* Adds l2 * w to the clipped gradient of a decayed weight. */
    float clip_norm;    /* 0: no clipping. */
    float weight_limit; /* Limited weights stay this near zero, for quantisation. 0: no limit. */
    float ema_decay;    /* Of the EMA of the weights. 0: none is kept. */
} OptimizerConfig;

/* What changes from one update to the next. */
typedef struct {
    float rate;
    float gradient_scale;           /* 1 / (accumulated batches * ranks) */
    float correction1, correction2; /* 1 / (1 - beta^t) */
    float ema_rate;                 /* ema += ema_rate * (w - ema) */
} UpdateScalars;

/* What the raw gradients are multiplied by. `norm` already includes gradient_scale. */
FORMULA float gradient_factor(const OptimizerConfig *config, const UpdateScalars *s, float norm) {
    const float room = config->clip_norm / (norm + 1e-6f);
    return s->gradient_scale * (config->clip_norm > 0.0f && room < 1.0f ? room : 1.0f);
}

FORMULA float weight_limited(float w, float limit) {
    return w < -limit ? -limit : w > limit ? limit : w;
}

/* Defines a function that gives the next value of trained weight w from its scaled gradient g.
 * `Real` is float or a vector of them, which take the same operators. SGD never touches *second. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_WEIGHT_UPDATE(name, Real, square_root, limited)                                  \
    Real name(const OptimizerConfig *c, const UpdateScalars *s, unsigned flags, Real w, Real g, \
              Real *first, Real *second) {                                                      \
        if (flags & WEIGHT_DECAYED) {                                                           \
            g += c->l2 * w;                                                                     \
            w *= 1.0f - s->rate * c->weight_decay;                                              \
        }                                                                                       \
        if (c->kind == OPTIMIZER_ADAMW) {                                                       \
            const Real m = *first = c->beta1 * *first + (1.0f - c->beta1) * g;                  \
            const Real v = *second = c->beta2 * *second + (1.0f - c->beta2) * g * g;            \
            w -= s->rate * s->correction1 * m / (square_root(v * s->correction2) + c->epsilon); \
        } else {                                                                                \
            const Real m = *first = c->beta1 * *first + g;                                      \
            w -= s->rate * (c->nesterov ? g + c->beta1 * m : m);                                \
        }                                                                                       \
        return (flags & WEIGHT_LIMITED) && c->weight_limit > 0.0f ? limited(w, c->weight_limit) \
                                                                  : w;                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

FORMULA DEFINE_WEIGHT_UPDATE(weight_update, float, sqrtf, weight_limited)
