#include "engine/fhe/question.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "engine/fhe/clear.h"

static bool asks_successors(const FheDescription *description) {
    return !model_info(description->model)->has_policy;
}

/* Which moves are kept when there are more than 64: mates, then captures, then the rest. */
static int urgency(const Board *before, const Board *after) {
    if (board_ending(after) == GAME_CHECKMATE) return 2;
    return bb_count(board_occupied(after)) < bb_count(board_occupied(before));
}

static void add_successors(FheQuestion *question, const Board *board, const MoveList *legal) {
    const Move *moves = legal->moves;
    question->board_count = 0;
    for (int wanted = 2; wanted >= 0; wanted--) {
        for (int i = 0; i < legal->count && question->board_count < CELLS; i++) {
            Board after = *board;
            board_make(&after, moves[i]);
            if (urgency(board, &after) != wanted) continue;
            const int cell = question->board_count++;
            question->moves[cell] = moves[i];
            question->ends[cell] = board_ending(&after);
            sample_after_move(&question->position, moves[i], false, &question->boards[cell]);
        }
    }
}

Status question_from_sample(const FheDescription *description, const Sample *position,
                            FheQuestion *question, Error *err) {
    Board board;
    MoveList legal;
    sample_to_board(position, &board);
    movegen_legal(&board, &legal);
    if (legal.count == 0)
        return error_set(err, ERR_FORMAT, "there is no move to choose: it is %s",
                         game_ending_name(board_ending(&board)));
    *question = (FheQuestion){.position = *position, .board_count = 1, .boards = {*position}};
    if (asks_successors(description)) add_successors(question, &board, &legal);
    return OK;
}

static void mark_repetitions(const Game *game, FheQuestion *question) {
    for (int cell = 0; cell < question->board_count; cell++) {
        Board after;
        sample_to_board(&question->boards[cell], &after);
        const Hash hash = zobrist_hash(&after);
        int earlier = 0;
        for (size_t ply = 0; ply <= game->plies; ply++) earlier += game->hashes[ply] == hash;
        question->boards[cell].context.history.repeats |= earlier >= 1;
        if (earlier >= 2) question->ends[cell] = GAME_REPETITION;
    }
}

Status question_from_game(const FheDescription *description, const Game *game,
                          FheQuestion *question, Error *err) {
    Sample position;
    sample_from_game(&position, game);
    TRY(question_from_sample(description, &position, question, err));
    if (asks_successors(description)) mark_repetitions(game, question);
    return OK;
}

Status question_encode(const FheDescription *description, const FheQuestion *question, double *grid,
                       Error *err) {
    const Graph *graph = description->plan.graph;
    const NodeId input = description->plan.stages[0].node;
    const size_t count = shape_count(graph_node(graph, input)->shape);
    Batch *batch = NULL;
    TRY(batch_create(graph, 1, &batch, err));
    float *values = malloc(count * sizeof *values);
    for (int i = 0; values && i < question->board_count; i++) {
        model_encode(description->model, &question->boards[i], (EncodeOptions){0}, batch, 0);
        clear_read_input(graph, input, batch, 0, values);
        for (size_t j = 0; j < count; j++) grid[i * count + j] = values[j];
    }
    const Status status = values ? OK : error_no_memory(err);
    free(values);
    batch_free(batch);
    return status;
}

Status question_decode(const FheDescription *description, const FheQuestion *question,
                       const float *grid, Prediction *predictions, Error *err) {
    const Model *model = description->model;
    const NodeId last = fhe_plan_output(&description->plan)->node;
    const size_t count = shape_count(graph_node(model_graph(model), last)->shape);
    float *values = sodium_allocarray(model_head_count(model) * count, sizeof *values);
    if (!values) return error_no_memory(err);
    bool finite = true;
    for (int i = 0; finite && i < question->board_count; i++) {
        const float *outputs[MODEL_MAX_LOSSES];
        for (int head = 0; head < model_head_count(model); head++) {
            float *own = memcpy(values + head * count, grid + i * count, count * sizeof *values);
            clear_finish(model_graph(model), last, model_head_input(model, head), own);
            outputs[head] = own;
        }
        finite = model_decode(model, &question->boards[i], outputs, &predictions[i]);
    }
    sodium_free(values);
    return finite ? OK : error_set(err, ERR_NUMERIC, "the net's output is not a number");
}

static Answer best_successor(const FheQuestion *question, const Prediction *predictions) {
    Answer best = {.value = -2, .has_value = true};
    for (int i = 0; i < question->board_count; i++) {
        if (question->ends[i] == GAME_CHECKMATE) return (Answer){question->moves[i], 1, true};
        const float value = question->ends[i] == GAME_ONGOING ? -predictions[i].value : 0;
        if (value > best.value) best.move = question->moves[i], best.value = value;
    }
    return best;
}

float question_round(float value) { return roundf(100 * value) / 100; }

Answer question_answer(const FheDescription *description, const FheQuestion *question,
                       const Prediction *predictions, float temperature, Rng *rng) {
    Answer answer;
    if (asks_successors(description)) {
        answer = best_successor(question, predictions);
    } else {
        const int chosen = model_choose_move(description->model, predictions, temperature, rng);
        answer = (Answer){predictions->moves[chosen], predictions->value,
                          model_info(description->model)->has_value};
    }
    answer.value = question_round(answer.value);
    return answer;
}
