/* curve.h: secp256k1 over libsecp256k1. Scalars are words from 1 to the group's order less one.
 * Everything that takes a scalar runs in constant time. Secrets go by pointer, so that their owner
 * holds the only copy to wipe. */
#pragma once
#include <secp256k1.h>

#include "chain/evm/word.h"

typedef secp256k1_pubkey Point; /* Never the point at infinity. */

/* A point as contracts take it. */
typedef struct {
    Word x, y;
} Coordinates;

const secp256k1_context *curve_context(void);

void scalar_random(Word *out);
/* The word modulo the group's order. False for a zero result, as with all that follow. */
MUST_CHECK bool scalar_reduce(Word *word);
MUST_CHECK bool scalar_add(Word *sum, const Word *term);
MUST_CHECK bool scalar_multiply(Word *product, const Word *factor);
MUST_CHECK bool scalar_negate(Word *scalar);

MUST_CHECK bool point_from_scalar(const Word *scalar, Point *out); /* scalar * G */
MUST_CHECK bool point_multiply(const Point *point, const Word *scalar, Point *out);
MUST_CHECK bool point_add(const Point *a, const Point *b, Point *out);
MUST_CHECK bool point_subtract(const Point *a, const Point *b, Point *out);

/* False if it is not on the curve. */
MUST_CHECK bool point_from_coordinates(const Coordinates *coordinates, Point *out);
/* The point with this x and an even y, if there is one. */
MUST_CHECK bool point_from_x(Word x, Point *out);
Coordinates point_coordinates(const Point *point);
Address point_address(const Point *point);
