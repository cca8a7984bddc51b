/* evaluator.h: computing on ciphertexts with public keys. An evaluator owns the memory to work in,
 * so its operations allocate nothing; it belongs to one caller at a time. */
#pragma once
#include "ckks/ciphertext.h"
#include "ckks/keys.h"

typedef struct CkksEvaluator CkksEvaluator;

/* For ciphertexts up to `level`. The context must outlive it. */
MUST_CHECK Status ckks_evaluator_create(const CkksContext *context, int level, int threads,
                                        CkksEvaluator **out, Error *err);
void ckks_evaluator_free(CkksEvaluator *evaluator); /* Accepts NULL. */

/* Divides by the last prime: one level down. */
void ckks_rescale(CkksEvaluator *evaluator, Ciphertext *ciphertext);
/* a and b have the same level, and `out` may be either. Rescale the result. */
void ckks_multiply(CkksEvaluator *evaluator, const Ciphertext *a, const Ciphertext *b,
                   const CkksKey *relinearization, Ciphertext *out);

/* Most of a rotation's cost is in splitting the ciphertext into digits. Hoisting does that once,
 * for any number of rotations, until the next hoist or multiplication. The ciphertext must not
 * change. */
void ckks_hoist(CkksEvaluator *evaluator, const Ciphertext *ciphertext);
/* Slot i of out is slot i + key->steps of the hoisted ciphertext. If out is that ciphertext, this
 * must be its last rotation. */
void ckks_rotate_hoisted(CkksEvaluator *evaluator, const RotationKey *key, Ciphertext *out);
void ckks_rotate(CkksEvaluator *evaluator, const Ciphertext *in, const RotationKey *key,
                 Ciphertext *out);
