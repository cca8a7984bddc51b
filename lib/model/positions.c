/* Positions into a model's batch, and its outputs back into moves and values. */
#include <math.h>
#include <string.h>

#include "model/heads/probability.h"
#include "model/heads/targets.h"
#include "model/model_internal.h"

enum { MAX_CENTIPAWNS = 3000 };

bool model_accepts(const Model *model, const Sample *sample) {
    for (int i = 0; i < model->head_count; i++)
        if (!model->heads[i].uses_context && head_has_target(&model->heads[i], sample)) return true;
    return false;
}

bool model_head_accepts(const Model *model, int head, const Sample *sample) {
    return head_has_target(model->order[head], sample);
}

void model_encode(const Model *model, const Sample *sample, EncodeOptions options, Batch *batch,
                  int row) {
    View view;
    encoder_view(&model->encoder, sample, options, &view);
    if (model->reads_board) sample_to_board(sample, &view.board);
    encoder_write(&model->encoder, &view, batch, row);
    for (int i = 0; model->built.options.losses && i < model->head_count; i++)
        head_write_targets(&model->heads[i], &view, batch, row);
}

bool model_decode(const Model *model, const Sample *sample, const float *const *outputs,
                  Prediction *prediction) {
    View view;
    MoveList legal;
    encoder_view(&model->encoder, sample, (EncodeOptions){0}, &view);
    sample_to_board(sample, &view.board);
    movegen_legal(&view.board, &legal);
    prediction->move_count = legal.count;
    memcpy(prediction->moves, legal.moves, (size_t)legal.count * sizeof(Move));
    memset(prediction->probabilities, 0, (size_t)legal.count * sizeof(float));
    wdl_from_value(0, prediction->wdl);

    for (int i = 0; i < model->playing_count; i++) {
        const Head *head = model->order[i];
        if (head->role == HEAD_POLICY)
            head->type->score(head, &view, &legal, outputs[i], prediction->probabilities);
        else
            head->type->read_wdl(head, outputs[i], board_side(&view.board) == WHITE,
                                 prediction->wdl);
    }
    softmax_in_place(prediction->probabilities, legal.count);
    prediction->value = prediction->wdl[0] - prediction->wdl[2];
    /* A softmax spreads one NaN to all its results. */
    return isfinite(prediction->value) &&
           (legal.count == 0 || isfinite(prediction->probabilities[0]));
}

int model_choose_move(const Model *model, const Prediction *prediction, float temperature,
                      Rng *rng) {
    const int count = prediction->move_count;
    if (count == 0) return -1;
    const int best = index_of_largest(prediction->probabilities, count);
    if (temperature > 0) {
        float weights[MODEL_MAX_MOVES];
        for (int i = 0; i < count; i++)
            weights[i] = powf(prediction->probabilities[i] / prediction->probabilities[best],
                              1 / temperature);
        return sample_index(weights, count, rng);
    }
    const Head *head = model->by_role[HEAD_POLICY];
    const int own = head && head->type->choose ? head->type->choose(head, prediction, rng) : -1;
    return own < 0 ? best : own;
}

bool model_value_target(const Model *model, const Sample *sample, float *value) {
    float wdl[3];
    const Head *head = model->by_role[HEAD_VALUE];
    if (!head || !target_wdl(head, sample, wdl)) return false;
    *value = wdl[0] - wdl[2];
    return true;
}

float model_centipawn_unit(const Model *model) {
    const Head *head = model->by_role[HEAD_VALUE];
    if (!head || head->type != &head_value || head->from_white || model->encoder.from_white)
        return 0;
    return head->eval_scale;
}

int model_centipawns(const Model *model, float value) {
    const Head *head = model->by_role[HEAD_VALUE];
    if (!head) return 0;
    const float centipawns = head->eval_scale * atanhf(fmaxf(-1, fminf(value, 1)));
    return (int)lroundf(fmaxf(-MAX_CENTIPAWNS, fminf(centipawns, MAX_CENTIPAWNS)));
}
