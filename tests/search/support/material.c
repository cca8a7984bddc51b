#include "tests/search/support/material.h"

#include <math.h>

#include "tests/support/test.h"

static const float PAWNS_TO_VALUE = 0.15f;
static const float worth[] = {1, 3, 3, 5, 9, 0, 0};

static void predict(const Sample *sample, Prediction *p) {
    Board b;
    sample_to_board(sample, &b);
    float pawns = 0;
    for (Square s = 0; s < SQUARE_COUNT; s++)
        pawns += worth[piece_type(b.squares[s])] * (piece_color(b.squares[s]) == b.side ? 1 : -1);
    p->value = tanhf(pawns * PAWNS_TO_VALUE);
    p->wdl[0] = fmaxf(p->value, 0);
    p->wdl[1] = 1 - fabsf(p->value);
    p->wdl[2] = fmaxf(-p->value, 0);

    MoveList list;
    movegen_legal(&b, &list);
    p->move_count = list.count;
    float sum = 0;
    for (int i = 0; i < list.count; i++) {
        p->moves[i] = list.moves[i];
        p->probabilities[i] = 1 + worth[move_captured(&b, list.moves[i])];
        sum += p->probabilities[i];
    }
    for (int i = 0; i < list.count; i++) p->probabilities[i] /= sum;
}

static Status evaluate(Evaluator *self, const Sample *positions, size_t count, Prediction *out,
                       Error *err) {
    MaterialEvaluator *e = (MaterialEvaluator *)self;
    if (e->fails) return error_set(err, ERR_DEVICE, "the device fell over");
    e->positions += count;
    e->passes++;
    e->largest_batch = MAX(e->largest_batch, count);
    for (size_t i = 0; i < count; i++) predict(&positions[i], &out[i]);
    return OK;
}

static int choose_move(const Evaluator *self, const Prediction *p, float temperature, Rng *rng) {
    (void)self, (void)temperature, (void)rng;
    int best = 0;
    for (int i = 1; i < p->move_count; i++)
        if (p->probabilities[i] > p->probabilities[best]) best = i;
    return best;
}

static int centipawns(const Evaluator *self, float value) {
    (void)self;
    return (int)lroundf(100 * atanhf(CLAMP(value, -0.9999f, 0.9999f)) / PAWNS_TO_VALUE);
}

MaterialEvaluator material_evaluator(void) {
    return (MaterialEvaluator){
        {evaluate, choose_move, centipawns, .info = {.has_policy = true, .has_value = true}}};
}

void test_set_option(Search *search, const char *name, const char *value) {
    Error err;
    ASSERT_OK(search_set_option(search, name, value, &err), err);
}

Search *test_search(MaterialEvaluator *evaluator, const char *kind) {
    Search *search;
    Error err;
    ASSERT_OK(search_create(NULL, &evaluator->base, &search, &err), err);
    test_set_option(search, "Search", kind);
    test_set_option(search, "Hash", "8");
    return search;
}

SearchResult test_run(Search *search, const Game *game, SearchLimits limits) {
    SearchResult result;
    Error err;
    ASSERT_OK(search_run(search, game, &limits, NULL, &result, &err), err);
    Board b = *game_board(game);
    assert_true(movegen_has_move(&b) ? move_is_legal(&b, result.best) : result.best == MOVE_NONE);
    for (int i = 0; i < result.line.length; i++) {
        assert_true(move_is_legal(&b, result.line.moves[i]));
        board_make(&b, result.line.moves[i]);
    }
    return result;
}
