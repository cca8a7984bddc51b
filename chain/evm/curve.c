#include "chain/evm/curve.h"

#include <pthread.h>
#include <secp256k1_ecdh.h>
#include <sodium.h>
#include <stdlib.h>

#include "chain/evm/keccak.h"

enum { UNCOMPRESSED_BYTES = 1 + sizeof(Coordinates) };

static secp256k1_context *context;

static void create_context(void) {
    uint8_t blinding[32];
    if (sodium_init() < 0) abort();
    randombytes_buf(blinding, sizeof blinding);
    context = secp256k1_context_create(SECP256K1_CONTEXT_SIGN);
    if (!secp256k1_context_randomize(context, blinding)) abort();
    sodium_memzero(blinding, sizeof blinding);
}

const secp256k1_context *curve_context(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_context);
    return context;
}

void scalar_random(Word *out) {
    const secp256k1_context *curve = curve_context();
    do randombytes_buf(out->bytes, WORD_BYTES);
    while (!secp256k1_ec_seckey_verify(curve, out->bytes));
}

bool scalar_reduce(Word *word) {
    /* The library refuses words past the order, so the halves are put together in the group. */
    static const Word two_to_128 = {{[WORD_BYTES / 2 - 1] = 1}};
    if (secp256k1_ec_seckey_verify(curve_context(), word->bytes)) return true;
    Word high = {0};
    memcpy(high.bytes + WORD_BYTES / 2, word->bytes, WORD_BYTES / 2);
    memset(word->bytes, 0, WORD_BYTES / 2);
    return scalar_multiply(&high, &two_to_128) && scalar_add(word, &high);
}

bool scalar_add(Word *sum, const Word *term) {
    return secp256k1_ec_seckey_tweak_add(curve_context(), sum->bytes, term->bytes);
}

bool scalar_multiply(Word *product, const Word *factor) {
    return secp256k1_ec_seckey_tweak_mul(curve_context(), product->bytes, factor->bytes);
}

bool scalar_negate(Word *scalar) {
    return secp256k1_ec_seckey_negate(curve_context(), scalar->bytes);
}

bool point_from_scalar(const Word *scalar, Point *out) {
    return secp256k1_ec_pubkey_create(curve_context(), out, scalar->bytes);
}

static int copy_coordinates(uint8_t *out, const uint8_t *x, const uint8_t *y, void *unused) {
    (void)unused;
    memcpy(out, x, WORD_BYTES);
    memcpy(out + WORD_BYTES, y, WORD_BYTES);
    return 1;
}

/* Through ECDH, because the library's plain multiplication takes variable time. */
bool point_multiply(const Point *point, const Word *scalar, Point *out) {
    Coordinates product;
    const bool done = secp256k1_ecdh(curve_context(), (uint8_t *)&product, point, scalar->bytes,
                                     copy_coordinates, NULL) &&
                      point_from_coordinates(&product, out);
    sodium_memzero(&product, sizeof product);
    return done;
}

bool point_add(const Point *a, const Point *b, Point *out) {
    Point sum; /* `out` may be a term, and the library clears its result first. */
    if (!secp256k1_ec_pubkey_combine(curve_context(), &sum, (const Point *[]){a, b}, 2))
        return false;
    *out = sum;
    return true;
}

bool point_subtract(const Point *a, const Point *b, Point *out) {
    Point negated = *b;
    return secp256k1_ec_pubkey_negate(curve_context(), &negated) && point_add(a, &negated, out);
}

bool point_from_coordinates(const Coordinates *coordinates, Point *out) {
    uint8_t bytes[UNCOMPRESSED_BYTES] = {SECP256K1_TAG_PUBKEY_UNCOMPRESSED};
    memcpy(bytes + 1, coordinates, sizeof *coordinates);
    const bool parsed = secp256k1_ec_pubkey_parse(curve_context(), out, bytes, sizeof bytes);
    sodium_memzero(bytes, sizeof bytes);
    return parsed;
}

bool point_from_x(Word x, Point *out) {
    uint8_t bytes[1 + WORD_BYTES] = {SECP256K1_TAG_PUBKEY_EVEN};
    memcpy(bytes + 1, x.bytes, WORD_BYTES);
    return secp256k1_ec_pubkey_parse(curve_context(), out, bytes, sizeof bytes);
}

Coordinates point_coordinates(const Point *point) {
    uint8_t bytes[UNCOMPRESSED_BYTES];
    size_t size = sizeof bytes;
    secp256k1_ec_pubkey_serialize(curve_context(), bytes, &size, point, SECP256K1_EC_UNCOMPRESSED);
    Coordinates coordinates;
    memcpy(&coordinates, bytes + 1, sizeof coordinates);
    return coordinates;
}

Address point_address(const Point *point) {
    const Coordinates coordinates = point_coordinates(point);
    return address_from_hash(keccak256(&coordinates, sizeof coordinates));
}
