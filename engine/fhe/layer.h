/* layer.h: one term of a linear stage, encoded as diagonals and applied to ciphertexts. */
#pragma once
#include "ckks/evaluator.h"
#include "ckks/matrix.h"
#include "engine/fhe/eval_key.h"

typedef struct {
    Schedule schedule;
    int level;
    CkksMatrix *diagonals; /* [giant][piece, baby, tap] */
} Layer;

typedef struct {
    const CkksContext *context;
    CkksEvaluator *evaluator;
    int threads;
    Ciphertext *columns, *rows; /* As many as any layer's matrix has. */
} LayerWorkspace;

/* Works at `level`, and multiplies its input's scale by `scale`. */
MUST_CHECK Status layer_create(const CkksContext *context, const Stage *stage, const Term *term,
                               int level, double scale, int threads, Layer *out, Error *err);
void layer_free(Layer *layer); /* Accepts one that is all zeros. */

/* `in` is the source's pieces. The result is not rescaled, and lasts until the next call. */
const Ciphertext *layer_apply(const Layer *layer, const LayerWorkspace *workspace,
                              const EvalKey *key, const Ciphertext *in);
