/* What the shell tests cannot reach of sealing. They have the real verifier check the proofs. */
#include "chain/client/seal.h"
#include "chain/evm/keccak.h"
#include "tests/support/test.h"

static Point second_generator(void) {
    Coordinates h;
    Point point;
    assert_true(hex_parse_exact("0x67151b92b4effc1ec883280bb4b176e74286a0efb39de075ae41e76afe0f9230"
                                "6e31f68358ef1244f7829333bdc7d19e11f7d0806b55b581ff86685b3def790e",
                                &h, sizeof h));
    assert_true(point_from_coordinates(&h, &point));
    return point;
}

/* The ballot's check, straight from the protocol. */
static bool ring_closes(const SealPlace *place, const Coordinates *c, const Ring *ring) {
    const Word context[] = {keccak256("plykiln ballot 1", 16),  word_from_u64(place->chain_id),
                            word_from_address(place->contract), word_from_u64(place->game_id),
                            word_from_u64(place->ply),          place->board,
                            word_from_address(place->sender)};
    const Word statement[] = {keccak256(context, sizeof context),
                              word_from_u64((uint64_t)place->move_count), c->x, c->y};
    const Point h = second_generator();
    Word e = ring->first_challenge;
    Point y, left, right;
    assert_true(point_from_coordinates(c, &y));
    for (int j = 0; j < place->move_count; j++) {
        assert_true(point_subtract(&y, &h, &y) && point_from_scalar(&ring->responses[j], &left) &&
                    point_multiply(&y, &e, &right) && point_add(&left, &right, &left));
        const Word link[] = {keccak256(statement, sizeof statement), word_from_u64((uint64_t)j),
                             word_from_address(point_address(&left))};
        e = keccak256(link, sizeof link);
    }
    return word_equal(e, ring->first_challenge);
}

static void every_edge_of_the_ring_seals_and_opens(void **state) {
    (void)state;
    static const int cases[][2] = {{0, 1}, {0, 2}, {1, 2}, {0, 218}, {128, 218}, {217, 218}};
    static MoveProof proof;
    Word x, r, stranger;
    Point key;
    Error err;
    scalar_random(&x), scalar_random(&r), scalar_random(&stranger);
    assert_true(point_from_scalar(&x, &key));
    const Coordinates receiver = point_coordinates(&key);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const int index = cases[i][0], count = cases[i][1];
        SealPlace place = {.chain_id = 1, .game_id = 2, .ply = 3, .move_count = count};
        SealedMove sealed;
        ASSERT_OK(seal_move(&place, &receiver, &r, index, &sealed, &proof, &err), err);
        assert_int_equal(seal_read(&sealed, &x, count), index);
        assert_int_equal(seal_read(&sealed, &stranger, count), -1);
        assert_true(seal_matches(&sealed.c, &r, index));
        assert_false(seal_matches(&sealed.c, &r, index + 1));

        ASSERT_OK(seal_ballot(&place, &r, index, &sealed.c, &proof.ring, &err), err);
        assert_true(ring_closes(&place, &sealed.c, &proof.ring));
        place.chain_id++;
        assert_false(ring_closes(&place, &sealed.c, &proof.ring));
    }
    SealedMove sealed;
    const SealPlace place = {.move_count = 1};
    ASSERT_ERROR(seal_move(&place, &(Coordinates){0}, &r, 0, &sealed, &proof, &err), err,
                 "not on the curve");
}

static void words_past_the_order_are_reduced(void **state) {
    (void)state;
    Word word;
    memset(&word, 0xff, sizeof word);
    assert_true(scalar_reduce(&word));
    const WordText text = word_quantity(word);
    assert_string_equal(text.text, "0x14551231950b75fc4402da1732fc9bebe");
    assert_false(scalar_reduce(&(Word){0}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_edge_of_the_ring_seals_and_opens),
        cmocka_unit_test(words_past_the_order_are_reduced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
