#include "tests/model/support/rig.h"

#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "chess/move_text.h"
#include "tests/support/test.h"

static const int piece_values[PIECE_TYPE_COUNT + 1] = {100, 300, 320, 500, 900, 0, 0};

Sample rig_sample(const char *fen) {
    Board board;
    Error err;
    ASSERT_OK(fen_parse(fen, &board, &err), err);
    Sample sample;
    sample_from_board(&sample, &board);
    return sample;
}

Move rig_move(const Sample *sample, const char *uci) {
    Board board;
    sample_to_board(sample, &board);
    const Move move = move_from_uci(&board, uci, strlen(uci));
    assert_true(move != MOVE_NONE);
    return move;
}

static int material(const Board *board) {
    int sum = 0;
    for (PieceType type = PAWN; type < KING; type++)
        sum += piece_values[type] * (bb_count(board_pieces(board, WHITE, type)) -
                                     bb_count(board_pieces(board, BLACK, type)));
    return sum;
}

static Move greediest(const Board *board, const MoveList *legal) {
    Move best = MOVE_NONE;
    for (int i = 0, most = -1; i < legal->count; i++) {
        const Move move = legal->moves[i];
        const int gain =
            piece_values[move_captured(board, move)] +
            (move_kind(move) == MOVE_PROMOTION ? piece_values[move_promotion(move)] : 0);
        if (gain > most) best = move;
        most = MAX(most, gain);
    }
    return best;
}

static void add_context(Sample *sample, Board board) {
    const uint16_t ply = sample->board.ply;
    sample->context.clocks = (Clocks){{600 / (ply + 1), 300 + ply}, 600, ply % 4};
    sample->context.plies_left = 2 * bb_count(board_occupied(&board));
    MoveList replies;
    board_make(&board, sample->move);
    movegen_legal(&board, &replies);
    if (replies.count > 0) sample->context.reply = greediest(&board, &replies);
}

/* False if the game ended first. */
static bool play_randomly(Rng *rng, int plies, Sample *sample) {
    Board board;
    MoveList legal;
    board_start(&board);
    sample_from_board(sample, &board);
    for (movegen_legal(&board, &legal); plies > 0 && legal.count > 0; plies--) {
        sample_after_move(sample, legal.moves[rng_below(rng, (uint64_t)legal.count)], false,
                          sample);
        sample_to_board(sample, &board);
        movegen_legal(&board, &legal);
    }
    sample->move = greediest(&board, &legal);
    sample->eval = eval_from_cp(material(&board));
    sample->outcome = sample->eval > 0   ? OUTCOME_WHITE_WINS
                      : sample->eval < 0 ? OUTCOME_BLACK_WINS
                                         : OUTCOME_DRAW;
    for (int c = 0; c < COLOR_COUNT; c++) sample->elo[c] = (uint16_t)(800 + rng_below(rng, 2000));
    if (legal.count > 0) add_context(sample, board);
    return legal.count > 0;
}

void rig_samples(Sample *samples, int count, uint64_t seed) {
    Rng rng = rng_seeded(seed, 0);
    for (int i = 0; i < count;) i += play_randomly(&rng, (int)rng_below(&rng, 200), &samples[i]);
}

Config *rig_config(const char *path, const char *const *overrides) {
    size_t count = 0;
    while (overrides && overrides[count]) count++;
    Config *config = NULL;
    Error err;
    ASSERT_OK(config_read(path, overrides, count, &config, &err), err);
    return config;
}

Model *rig_model(Config *config, bool losses) {
    Model *model = NULL;
    Error err;
    ASSERT_OK(model_create(config, (ModelOptions){.losses = losses}, &model, &err), err);
    config_free(config);
    return model;
}

Rig rig_open(Config *config, const char *device, int rows) {
    Error err;
    Rig rig = {.model = rig_model(config, true), .rows = rows};
    const Graph *graph = model_graph(rig.model);
    const BackendOptions backend = {.device = device, .precision = PRECISION_FP32};
    const NetworkOptions network = {.mode = NETWORK_TRAIN, .max_batch = rows};
    const OptimizerConfig optimizer = {.kind = OPTIMIZER_SGD, .beta1 = 0.9f, .clip_norm = 1};
    ASSERT_OK(backend_open(&backend, &rig.backend, &err), err);
    ASSERT_OK(network_create(rig.backend, graph, &network, &rig.network, &err), err);
    ASSERT_OK(optimizer_create(rig.network, &optimizer, &rig.optimizer, &err), err);
    ASSERT_OK(batch_create(graph, rows, &rig.batch, &err), err);
    network_initialize(rig.network, 1);
    return rig;
}

void rig_close(Rig *rig) {
    batch_free(rig->batch);
    optimizer_free(rig->optimizer);
    network_free(rig->network);
    backend_close(rig->backend);
    model_free(rig->model);
}

void rig_encode(Rig *rig, const Sample *samples) {
    for (int row = 0; row < rig->rows; row++)
        model_encode(rig->model, &samples[row], (EncodeOptions){0}, rig->batch, row);
}

double rig_backprop(Rig *rig) {
    network_backprop(rig->network, rig->batch, rig->rows, (Noise){7, rig->steps, 0}, true);
    double sum = 0;
    for (int i = 0; i < model_loss_count(rig->model); i++) {
        const ModelLoss *loss = model_loss(rig->model, i);
        LossTotals totals;
        Error err;
        ASSERT_OK(network_take_loss(rig->network, loss->node, &totals, &err), err);
        sum += loss->scale * totals.loss / rig->rows;
    }
    return sum;
}

void rig_update(Rig *rig, float rate) { optimizer_step(rig->optimizer, ++rig->steps, rate, 1); }

float *rig_weights(Rig *rig) {
    float *flat = calloc(graph_weight_count(model_graph(rig->model)), sizeof(float));
    Error err;
    assert_non_null(flat);
    ASSERT_OK(network_get_weights(rig->network, flat, &err), err);
    return flat;
}

Net *rig_net(Rig *rig) {
    float *flat = rig_weights(rig);
    Weights weights = {0};
    Net *net = NULL;
    Error err;
    ASSERT_OK(weights_from_flat(model_graph(rig->model), flat, &weights, &err), err);
    ASSERT_OK(net_create(model_config(rig->model), &weights, &net, &err), err);
    weights_free(&weights);
    free(flat);
    return net;
}

void rig_predict(const Net *net, const Sample *samples, int count, Prediction *predictions) {
    Backend *backend = NULL;
    Predictor *predictor = NULL;
    Error err;
    ASSERT_OK(backend_open(&(BackendOptions){.device = "cpu"}, &backend, &err), err);
    ASSERT_OK(predictor_create(net, backend, 3, &predictor, &err), err);
    ASSERT_OK(predictor_evaluate(predictor, samples, (size_t)count, predictions, &err), err);
    predictor_free(predictor);
    backend_close(backend);
}

double rig_relative_error(const float *got, const float *want, size_t count) {
    double difference = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        difference += pow((double)got[i] - want[i], 2);
        size += pow(want[i], 2);
    }
    return sqrt(difference / size);
}
