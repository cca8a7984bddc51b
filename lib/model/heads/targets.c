#include "model/heads/targets.h"

#include <math.h>

static void read_move_keys(Head *head, ConfigReader *r) {
    static const char *const sources[] = {[TARGET_PLAYED] = "played",
                                          [TARGET_BEST] = "best",
                                          [TARGET_VISITS] = "visits",
                                          [TARGET_REPLY] = "reply",
                                          NULL};
    head->source_count = config_choices(r, "target", sources, head->sources);
    if (head->source_count == 0) head->sources[head->source_count++] = TARGET_PLAYED;
    for (int i = 0; i < head->source_count; i++)
        head->uses_context |= head->sources[i] == TARGET_REPLY;
    head->role = head->uses_context ? HEAD_TRAINING : HEAD_POLICY;
    if (head->uses_context && head->source_count > 1)
        config_fail(r, "target", "a reply is the other side's move; give it a head of its own");
}

/* The first of the head's sources that the sample has; -1 if it has none. */
static int target_source(const Head *head, const Sample *sample) {
    const bool has[TARGET_SOURCE_COUNT] = {
        [TARGET_PLAYED] = sample->move != MOVE_NONE,
        [TARGET_BEST] = sample->best != MOVE_NONE,
        [TARGET_VISITS] = sample->visit_count > 0,
        [TARGET_REPLY] = head->uses_context && sample->context.reply != MOVE_NONE,
    };
    for (int i = 0; i < head->source_count; i++)
        if (has[head->sources[i]]) return head->sources[i];
    return -1;
}

static void add_move(MoveTarget *target, const MoveList *legal, Move move, float amount) {
    const int index = move_list_find(legal, move);
    if (index < 0 || amount == 0) return;
    target->index[target->count] = index;
    target->share[target->count++] = amount;
}

static void target_moves(const Head *head, const Sample *sample, const MoveList *legal,
                         MoveTarget *out) {
    out->count = 0;
    const int source = target_source(head, sample);
    if (source == TARGET_PLAYED) add_move(out, legal, sample->move, 1);
    if (source == TARGET_BEST) add_move(out, legal, sample->best, 1);
    if (source == TARGET_REPLY) add_move(out, legal, sample->context.reply, 1);
    for (int i = 0; source == TARGET_VISITS && i < MIN(sample->visit_count, SAMPLE_MAX_VISITS); i++)
        add_move(out, legal, sample->visits[i].move, sample->visits[i].count);
    float total = 0;
    for (int i = 0; i < out->count; i++) total += out->share[i];
    for (int i = 0; i < out->count; i++) out->share[i] /= total;
}

static bool has_move(const Head *head, const Sample *sample) {
    return target_source(head, sample) >= 0;
}

static void write_move(const Head *head, const View *view, Batch *batch, int row) {
    View after; /* Its squares keep their places, to line up with the net's. */
    if (head->sources[0] == TARGET_REPLY && move_is_legal(&view->board, view->sample->move)) {
        after = *view;
        board_make(&after.board, view->sample->move);
        if (movegen_has_move(&after.board)) view = &after;
    }
    MoveList legal;
    MoveTarget target;
    movegen_legal(&view->board, &legal);
    target_moves(head, view->sample, &legal, &target);
    head->type->write_moves(head, view, &legal, &target, batch, row);
}

const HeadTargets targets_move = {read_move_keys, has_move, write_move};

void wdl_from_value(float value, float wdl[3]) {
    /* Two fair games, each won with probability (1 + value) / 2: a level position is half a draw.
     */
    const float won = (1 + value) / 2, lost = (1 - value) / 2;
    wdl[0] = won * won;
    wdl[1] = 2 * won * lost;
    wdl[2] = lost * lost;
}

/* A tanh. glibc's own would be a fifth of all that a loader thread does for an NNUE. */
static float value_of_eval(const Head *head, WhiteEval eval) {
    if (eval_is_mate(eval)) return eval > 0 ? 1.0f : -1.0f;
    const float decay = expf(-2 * fabsf((float)eval) / head->eval_scale);
    return copysignf((1 - decay) / (1 + decay), (float)eval);
}

static bool learns_eval(const Head *head, const Sample *sample) {
    return sample->eval != EVAL_NONE && head->eval_share > 0;
}

static bool learns_result(const Head *head, const Sample *sample) {
    return sample->outcome != OUTCOME_UNKNOWN && head->eval_share < 1;
}

static bool has_wdl(const Head *head, const Sample *sample) {
    if (!learns_eval(head, sample) && !learns_result(head, sample)) return false;
    return !head->quiet_only ||
           position_is_quiet(&sample->board,
                             sample->best != MOVE_NONE ? sample->best : sample->move);
}

bool target_wdl(const Head *head, const Sample *sample, float wdl[3]) {
    if (!has_wdl(head, sample)) return false;
    const bool has_eval = learns_eval(head, sample), has_result = learns_result(head, sample);
    const float eval_share = !has_eval ? 0 : !has_result ? 1 : head->eval_share;
    const bool white_moves = sample->board.side == WHITE;

    /* Without branches on the side or the result, which shuffled samples make unpredictable. */
    const float value = has_eval ? value_of_eval(head, sample->eval) : 0;
    static const float results[][COLOR_COUNT][3] = {[OUTCOME_WHITE_WINS] = {{1, 0, 0}, {0, 0, 1}},
                                                    [OUTCOME_DRAW] = {{0, 1, 0}, {0, 1, 0}},
                                                    [OUTCOME_BLACK_WINS] = {{0, 0, 1}, {1, 0, 0}}};
    const float *result = results[sample->outcome][!white_moves];
    float by_eval[3];
    wdl_from_value(value * (float)(2 * white_moves - 1), by_eval);
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++) wdl[i] = by_eval[i] * eval_share + result[i] * (1 - eval_share);
    return true;
}

static void read_wdl_keys(Head *head, ConfigReader *r) {
    static const char *const positions[] = {"all", "quiet", NULL};
    head->role = HEAD_VALUE;
    head->eval_share = (float)config_double(r, "eval_share", 0.75, 0, 1);
    head->eval_scale = (float)config_double(r, "eval_scale", 400, 10, 10000);
    head->quiet_only = config_choice(r, "positions", 0, positions) == 1;
}

static void write_wdl(const Head *head, const View *view, Batch *batch, int row) {
    float wdl[3];
    if (!target_wdl(head, view->sample, wdl)) return;
    head->type->write_wdl(head, wdl, view->sample->board.side == WHITE,
                          batch_input(batch, head->parts[0].targets, row));
    *(float *)batch_input(batch, head->parts[0].weight, row) = 1;
}

const HeadTargets targets_wdl = {read_wdl_keys, has_wdl, write_wdl};
