/* encoder.h: between N / 2 real values and the N coefficients of a polynomial. Slot j is the
 * polynomial's value at exp(i pi 3^j / N). Neither direction branches on the values. */
#pragma once
#include "ckks/context.h"

/* `work` holds N / 2 values. The caller keeps |value * scale| below 2^62. */
void ckks_encode(const CkksContext *context, const double *values, double scale, Complex *work,
                 int64_t *coefficients);
/* Of real values, the imaginary parts of the slots hold only noise. */
void ckks_decode(const CkksContext *context, const int64_t *coefficients, double scale,
                 Complex *work, Complex *slots);

/* One run of the transformed polynomial with these coefficients, by the given kernels. */
void ckks_transform_signed(const CkksPrime *prime, const CkksKernels *kernels,
                           const int64_t *coefficients, uint64_t *run);
