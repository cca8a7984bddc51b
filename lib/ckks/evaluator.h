/* evaluator.h: computing on ciphertexts with public keys. An evaluator owns the memory to work in,
 * so its operations allocate nothing; it belongs to one caller at a time. */
#pragma once
#include "ckks/ciphertext.h"
#include "ckks/digits.h"

typedef struct CkksEvaluator CkksEvaluator;

/* For ciphertexts up to `level`. The context must outlive it. */
MUST_CHECK Status ckks_evaluator_create(const CkksContext *context, int level, int threads,
                                        CkksEvaluator **out, Error *err);
void ckks_evaluator_free(CkksEvaluator *evaluator); /* Accepts NULL. */

/* Divides by the last prime: one level down. */
void ckks_rescale(CkksEvaluator *evaluator, Ciphertext *ciphertext);
/* Makes an extended ciphertext an ordinary one. */
void ckks_drop_special(CkksEvaluator *evaluator, Ciphertext *ciphertext);
/* a and b have the same level, and `out` may be either. Rescale the result. */
void ckks_multiply(CkksEvaluator *evaluator, const Ciphertext *a, const Ciphertext *b,
                   const CkksKey *relinearization, Ciphertext *out);

/* Slot i of `out`, which may be `in`, is slot i + key->steps of `in`. */
void ckks_rotate(CkksEvaluator *evaluator, const Ciphertext *in, const RotationKey *key,
                 Ciphertext *out);
/* The same in two parts, so that many rotations can share the first. */
void ckks_hoist(CkksEvaluator *evaluator, const Ciphertext *in, Digits *digits);
void ckks_rotate_hoisted(CkksEvaluator *evaluator, const Ciphertext *in, const Digits *digits,
                         const RotationKey *key, Ciphertext *out);
/* The same in place, for an extended ciphertext, which stays extended. */
void ckks_rotate_extended(CkksEvaluator *evaluator, Ciphertext *ciphertext, const RotationKey *key);
