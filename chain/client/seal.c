#include "chain/client/seal.h"

#include <sodium.h>

#include "chain/evm/keccak.h"

/* All that would give the index away, in one place to be wiped. */
typedef struct {
    const Word *r;
    int index, count;
    Point h, c;
    Point members[MAX_MOVES]; /* Y */
    Word t;
    Word a, b, k, challenge, response, scalar;
    Point left, right;
} Prover;

static bool second_generator(Point *h) {
    static const char name[] = "plykiln H\x01";
    return point_from_x(keccak256(name, sizeof name - 1), h);
}

static void copy_if_equal(void *to, const void *from, size_t size, int a, int b) {
    /* Volatile, so that the compiler cannot turn the mask back into a branch. */
    const volatile uint8_t hidden = (uint8_t)(((uint64_t)(uint32_t)(a ^ b) - 1) >> 32);
    const uint8_t mask = hidden;
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)to)[i] ^= mask & (((uint8_t *)to)[i] ^ ((const uint8_t *)from)[i]);
}

/* *out = on_g * G + on_point * point */
static bool combine(Prover *p, const Word *on_g, const Word *on_point, const Point *point,
                    Point *out) {
    return point_from_scalar(on_g, &p->left) && point_multiply(point, on_point, &p->right) &&
           point_add(&p->left, &p->right, out);
}

static bool commit(Prover *p) {
    p->scalar = word_from_u64((uint64_t)p->index + 1);
    return second_generator(&p->h) && combine(p, p->r, &p->scalar, &p->h, &p->c);
}

static Keccak start_statement(const char *purpose, const SealPlace *place) {
    Keccak context = {0}, statement = {0};
    keccak_add_word(&context, keccak256(purpose, strlen(purpose)));
    keccak_add_u64(&context, place->chain_id);
    keccak_add_word(&context, word_from_address(place->contract));
    keccak_add_u64(&context, place->game_id);
    keccak_add_u64(&context, place->ply);
    keccak_add_word(&context, place->board);
    keccak_add_word(&context, word_from_address(place->sender));
    keccak_add_word(&statement, keccak_finish(&context));
    keccak_add_u64(&statement, (uint64_t)place->move_count);
    return statement;
}

/* From member *j's commitment to the next member and its challenge. */
static bool step_round(Prover *p, const Point *commitment, int *j, Ring *ring) {
    Keccak hash = {0};
    keccak_add_word(&hash, p->t);
    keccak_add_u64(&hash, (uint64_t)*j);
    keccak_add_word(&hash, word_from_address(point_address(commitment)));
    p->challenge = keccak_finish(&hash);
    const bool in_range = scalar_reduce(&p->challenge);
    *j += 1;
    copy_if_equal(j, &(int){0}, sizeof *j, *j, p->count);
    copy_if_equal(&ring->first_challenge, &p->challenge, WORD_BYTES, *j, 0);
    return in_range;
}

static void store_response(const Prover *p, int j, Ring *ring) {
    for (int i = 0; i < p->count; i++)
        copy_if_equal(&ring->responses[i], &p->response, WORD_BYTES, i, j);
}

static bool close_ring(Prover *p, Ring *ring) {
    memset(ring, 0, sizeof *ring);
    for (int i = 0; i < p->count; i++)
        if (!point_subtract(i ? &p->members[i - 1] : &p->c, &p->h, &p->members[i])) return false;
    Point point;
    int j = p->index;
    scalar_random(&p->k);
    if (!point_from_scalar(&p->k, &point) || !step_round(p, &point, &j, ring)) return false;
    for (int step = 1; step < p->count; step++) {
        for (int i = 0; i < p->count; i++)
            copy_if_equal(&point, &p->members[i], sizeof point, i, j);
        scalar_random(&p->response);
        store_response(p, j, ring);
        if (!combine(p, &p->response, &p->challenge, &point, &point) ||
            !step_round(p, &point, &j, ring))
            return false;
    }
    p->response = p->challenge;
    if (!scalar_multiply(&p->response, p->r) || !scalar_negate(&p->response) ||
        !scalar_add(&p->response, &p->k))
        return false;
    store_response(p, j, ring);
    return true;
}

static bool multiply_out(const Point *point, const Word *scalar, Coordinates *out) {
    Point product;
    if (!point_multiply(point, scalar, &product)) return false;
    *out = point_coordinates(&product);
    return true;
}

/* That D holds the same r as C. */
static bool answer_challenge(Prover *p, const Point *d, MoveProof *proof) {
    Word c = keccak256((Word[]){p->t, proof->ring.first_challenge}, 2 * sizeof(Word));
    if (!scalar_reduce(&c)) return false;
    proof->z1 = proof->z2 = c;
    p->scalar = word_from_u64((uint64_t)p->index + 1);
    return multiply_out(&p->c, &c, &proof->scaled_c) && multiply_out(d, &c, &proof->scaled_d) &&
           scalar_multiply(&proof->z1, p->r) && scalar_add(&proof->z1, &p->a) &&
           scalar_multiply(&proof->z2, &p->scalar) && scalar_add(&proof->z2, &p->b);
}

static bool prove_move(Prover *p, const SealPlace *place, const Coordinates *receiver,
                       SealedMove *sealed, MoveProof *proof) {
    Point key, d, a;
    scalar_random(&p->a);
    scalar_random(&p->b);
    if (!point_from_coordinates(receiver, &key) || !commit(p) || !point_multiply(&key, p->r, &d) ||
        !combine(p, &p->a, &p->b, &p->h, &a) || !multiply_out(&key, &p->a, &proof->b))
        return false;
    *sealed = (SealedMove){point_coordinates(&p->c), point_coordinates(&d)};
    proof->a = point_coordinates(&a);
    Keccak statement = start_statement("plykiln move 1", place);
    const Coordinates points[] = {*receiver, sealed->c, sealed->d, proof->a, proof->b};
    keccak_add(&statement, points, sizeof points);
    p->t = keccak_finish(&statement);
    return close_ring(p, &proof->ring) && answer_challenge(p, &d, proof);
}

static bool prove_ballot(Prover *p, const SealPlace *place, Coordinates *ballot, Ring *ring) {
    if (!commit(p)) return false;
    *ballot = point_coordinates(&p->c);
    Keccak statement = start_statement("plykiln ballot 1", place);
    keccak_add(&statement, ballot, sizeof *ballot);
    p->t = keccak_finish(&statement);
    return close_ring(p, ring);
}

static Status finish(Prover *p, bool proved, Error *err) {
    sodium_memzero(p, sizeof *p);
    return proved ? OK : error_set(err, ERR_FORMAT, "cannot seal: a key is not on the curve");
}

Status seal_move(const SealPlace *place, const Coordinates *receiver, const Word *r, int index,
                 SealedMove *sealed, MoveProof *proof, Error *err) {
    Prover p = {r, index, place->move_count};
    return finish(&p, prove_move(&p, place, receiver, sealed, proof), err);
}

Status seal_ballot(const SealPlace *place, const Word *r, int index, Coordinates *ballot,
                   Ring *ring, Error *err) {
    Prover p = {r, index, place->move_count};
    return finish(&p, prove_ballot(&p, place, ballot, ring), err);
}

/* x(C - (i+1)H) = D, as xC - (i+1)xH = D: two multiplications whatever the count. */
int seal_read(const SealedMove *sealed, const Word *x, int move_count) {
    Point points[2], *rest = &points[0], *step = &points[1];
    int index = -1;
    bool valid = point_from_coordinates(&sealed->c, rest) && point_multiply(rest, x, rest) &&
                 second_generator(step) && point_multiply(step, x, step);
    for (int i = 0; valid && i < move_count; i++) {
        valid = point_subtract(rest, step, rest);
        const Coordinates found = point_coordinates(rest);
        copy_if_equal(&index, &i, sizeof i, sodium_memcmp(&found, &sealed->d, sizeof found), 0);
    }
    sodium_memzero(points, sizeof points);
    return index;
}

bool seal_matches(const Coordinates *c, const Word *r, int index) {
    Prover p = {r, index};
    const Coordinates made = commit(&p) ? point_coordinates(&p.c) : (Coordinates){0};
    sodium_memzero(&p, sizeof p);
    return sodium_memcmp(&made, c, sizeof made) == 0;
}
