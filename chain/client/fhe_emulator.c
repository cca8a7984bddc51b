#include "chain/client/fhe_emulator.h"

#include <stdlib.h>

#include "engine/fhe/question.h"

struct FheEmulator {
    Evaluator evaluator, *clear;
    FheDescription description; /* Only its model, which is all that questions and answers read. */
    Move favoured;
    float amount;
    FheQuestion question;
    Prediction predictions[CELLS];
};

static Status answer(FheEmulator *s, const Sample *position, Prediction *out, Error *err) {
    FheQuestion *question = &s->question;
    TRY(question_from_sample(&s->description, position, question, err));
    for (int i = 0; i < question->board_count; i++) {
        s->predictions[i] = (Prediction){0};
        if (question->ends[i] == GAME_ONGOING)
            TRY(s->clear->evaluate(s->clear, &question->boards[i], 1, &s->predictions[i], err));
    }
    if (s->clear->info.has_policy) {
        *out = s->predictions[0];
        for (int i = 0; i < out->move_count; i++)
            if (out->moves[i] == s->favoured) out->probabilities[i] += s->amount;
        return OK;
    }
    for (int i = 0; i < question->board_count; i++) /* A successor's value is the opponent's. */
        if (question->moves[i] == s->favoured) s->predictions[i].value -= s->amount;
    Rng unused = {0};
    const Answer best = question_answer(&s->description, question, s->predictions, 0, &unused);
    *out = (Prediction){1, {best.move}, {1}, .value = best.value};
    return OK;
}

static Status evaluate(Evaluator *self, const Sample *positions, size_t count, Prediction *out,
                       Error *err) {
    for (size_t i = 0; i < count; i++)
        TRY(answer((FheEmulator *)self, &positions[i], &out[i], err));
    return OK;
}

static int choose_move(const Evaluator *self, const Prediction *prediction, float temperature,
                       Rng *rng) {
    const Evaluator *clear = ((const FheEmulator *)self)->clear;
    return clear->choose_move(clear, prediction, temperature, rng);
}

static int centipawns(const Evaluator *self, float value) {
    const Evaluator *clear = ((const FheEmulator *)self)->clear;
    return clear->centipawns(clear, value);
}

static void close_stand_in(Evaluator *self) {
    FheEmulator *s = (FheEmulator *)self;
    evaluator_close(s->clear);
    model_free(s->description.model);
    free(s);
}

Status fhe_emulator_open(const Net *net, FheEmulator **out, Error *err) {
    *out = NULL;
    FheEmulator *s = calloc(1, sizeof *s);
    if (!s) return error_no_memory(err);
    s->evaluator = (Evaluator){evaluate, choose_move, centipawns, close_stand_in};
    Status status = evaluator_open(net, "cpu", 1, 1, &s->clear, err);
    if (status == OK)
        status = model_create(net_config(net), (ModelOptions){0}, &s->description.model, err);
    if (status != OK) {
        close_stand_in(&s->evaluator);
        return status;
    }
    s->evaluator.info = s->clear->info;
    s->evaluator.info.has_policy = true;
    *out = s;
    return OK;
}

Evaluator *fhe_emulator_evaluator(FheEmulator *emulator) { return &emulator->evaluator; }

void fhe_emulator_favour(FheEmulator *emulator, Move move, float amount) {
    emulator->favoured = move;
    emulator->amount = amount;
}
