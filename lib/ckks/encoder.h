/* encoder.h: between N / 2 real values and the N coefficients of a polynomial. Slot j is the
 * polynomial's value at exp(i pi 3^j / N). Only ckks_encode_public branches on the values. */
#pragma once
#include "ckks/context.h"

/* `work` holds N / 2 values. The caller keeps |value * scale| below 2^62. */
void ckks_encode(const CkksContext *context, const double *values, double scale, Complex *work,
                 int64_t *coefficients);
/* Of real values, the imaginary parts of the slots hold only noise. */
void ckks_decode(const CkksContext *context, const int64_t *coefficients, double scale,
                 Complex *work, Complex *slots);

/* Public values as the runs of a polynomial, extended or not. Each run reads the same from both
 * ends, exactly. Refuses a value that is too large. */
MUST_CHECK Status ckks_encode_public(const CkksContext *context, const double *values, double scale,
                                     int level, bool extended, uint64_t *runs, Error *err);
