/* layer.h: one term of a linear stage, encoded as diagonals and applied to ciphertexts. */
#pragma once
#include "ckks/evaluator.h"
#include "ckks/matrix.h"
#include "engine/fhe/eval_key.h"

typedef struct {
    RotationSchedule schedule;
    int level;
    CkksMatrix *diagonals; /* [giant][piece, baby, tap] */
} Layer;

typedef struct {
    const CkksContext *context;
    int threads, input_count, digits_count, row_count;
    CkksEvaluator *evaluator;
    Ciphertext *inputs, *rows;
    Digits *digits;
} LayerWorkspace;

/* Set the context and threads, reserve room for every layer, then allocate for the highest level.
 */
void workspace_reserve(LayerWorkspace *workspace, const Layer *layer);
MUST_CHECK Status workspace_allocate(LayerWorkspace *workspace, int level, Error *err);
void workspace_free(LayerWorkspace *workspace);

/* Works at `level`, and multiplies its input's scale by `scale`. */
MUST_CHECK Status layer_create(const CkksContext *context, const Stage *stage, const Term *term,
                               int level, double scale, int threads, Layer *out, Error *err);
void layer_free(Layer *layer); /* Accepts one that is all zeros. */

/* `in` is the source's pieces. The result is not rescaled, and lasts until the next call. */
const Ciphertext *layer_apply(const Layer *layer, const LayerWorkspace *workspace,
                              const EvalKey *key, const Ciphertext *in);
