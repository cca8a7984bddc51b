#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "model/predictor.h"
#include "tests/support/test.h"
#include "train/data/teacher.h"

static Error err;

static float probability_of(const Prediction *prediction, Move move) {
    for (int i = 0; i < prediction->move_count; i++)
        if (prediction->moves[i] == move) return prediction->probabilities[i];
    fail_msg("an illegal move");
    return 0;
}

static void check_visits(const Sample *sample, const Prediction *prediction, int count) {
    assert_int_equal(sample->visit_count, count);
    for (int rank = 0; rank < count; rank++) {
        const float probability = probability_of(prediction, sample->visits[rank].move);
        int likelier = 0;
        for (int i = 0; i < prediction->move_count; i++)
            likelier += prediction->probabilities[i] > probability;
        assert_int_equal(likelier, rank);
        assert_true(fabsf((float)sample->visits[rank].count / UINT16_MAX - probability) < 1e-4f);
    }
}

static void visits_are_the_teachers_likeliest_moves(void **state) {
    (void)state;
    static const struct {
        const char *fen;
        int visits;
    } cases[] = {
        {FEN_START, SAMPLE_MAX_VISITS},
        {"r1bqk2r/pppp1ppp/2n2n2/2b1p3/2B1P3/2P2N2/PP1P1PPP/RNBQK2R b KQkq - 1 5", 8},
        {"7k/8/8/8/8/8/P7/K7 w - - 0 1", 4},
        {"7k/6Q1/5K2/8/8/8/8/8 b - - 0 1", 0},
    };
    /* More than the teacher takes at once. */
    enum { COUNT = 260 };
    static Sample samples[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        Board board;
        ASSERT_OK(fen_parse(cases[i % COUNT_OF(cases)].fen, &board, &err), err);
        sample_from_board(&samples[i], &board);
    }
    const BackendOptions device = {.device = "cpu"};
    Net *net;
    Teacher *teacher;
    Backend *backend;
    Predictor *predictor;
    ASSERT_OK(net_read("data/nets/human.safetensors", &net, &err), err);
    ASSERT_OK(teacher_open(net, &device, &teacher, &err), err);
    ASSERT_OK(teacher_label(teacher, samples, COUNT, &err), err);
    ASSERT_OK(backend_open(&device, &backend, &err), err);
    ASSERT_OK(predictor_create(net, backend, 1, &predictor, &err), err);
    for (size_t kind = 0; kind < COUNT_OF(cases); kind++) {
        Prediction prediction;
        ASSERT_OK(predictor_evaluate(predictor, &samples[kind], 1, &prediction, &err), err);
        for (size_t i = kind; i < COUNT; i += COUNT_OF(cases))
            check_visits(&samples[i], &prediction, cases[kind].visits);
    }
    predictor_free(predictor);
    backend_close(backend);
    teacher_close(teacher);
    net_free(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(visits_are_the_teachers_likeliest_moves)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
