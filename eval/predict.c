#include <stdlib.h>

#include "base/csv.h"
#include "chess/fen.h"
#include "chess/move_text.h"
#include "eval/commands.h"
#include "eval/match_args.h"
#include "eval/scoring/examinee.h"
#include "model/checkpoint.h"

static struct {
    const char *data, *device;
    int split;
    int64_t top, max_positions, rating;
    PositionFilter filter;
    bool has_split;
} args = {.split = SPLIT_ALL, .top = 3, .device = "auto"};

static const Option options[] = {
    {"data", 0, "DIR", "A data set, in place of FILE", OPTION_TEXT(&args.data)},
    {"split", 0, NULL, "Which part of it (default all)", OPTION_CHOICE(&args.split, split_names),
     .given = &args.has_split},
    {"max-positions", 0, "N", "Only N of it, drawn from all over it by --seed",
     OPTION_INT(&args.max_positions, 1, 1e15)},
    {"top", 0, "K", "The likeliest moves to list (default 3)",
     OPTION_INT(&args.top, 0, MODEL_MAX_MOVES)},
    {"rating", 0, "N", "Tell a net that sees ratings that both players have this one",
     OPTION_INT(&args.rating, 1, 4000)},
    POSITION_FILTER_OPTIONS(&args.filter),
    MOVER_ELO_OPTIONS(&args.filter),
    {"device", 0, "auto|cpu|cuda", "Where the net runs (default auto)", OPTION_TEXT(&args.device)},
    {0},
};

typedef struct {
    TestSet *set;
    Backend *backend;
    Predictor *predictor;
    size_t batch, rows;
    Prediction *predictions;
    TestChunk chunk;
    Buffer text;
} Predicting;

static void put_move(Buffer *out, const Sample *sample, Move move) {
    char text[MOVE_TEXT_SIZE];
    buffer_putc(out, ',');
    if (move != MOVE_NONE)
        buffer_append(out, text, move_to_uci(move, sample->board.chess960, text));
}

static void put_number(Buffer *out, bool is_known, float number) {
    buffer_putc(out, ',');
    if (is_known) buffer_printf(out, "%.6g", number);
}

/* Uses the probabilities up. Ties go to the earlier move, as they do in play. */
static void put_moves(Buffer *out, const Sample *sample, Prediction *p, int count) {
    int played = 0;
    while (played < count && p->moves[played] != sample->move) played++;
    put_number(out, played < count, played < count ? p->probabilities[played] : 0);
    for (int rank = 0; rank < args.top; rank++) {
        if (rank >= count) {
            buffer_puts(out, ",,");
            continue;
        }
        int best = 0;
        for (int i = 1; i < count; i++)
            if (p->probabilities[i] > p->probabilities[best]) best = i;
        put_move(out, sample, p->moves[best]);
        put_number(out, true, p->probabilities[best]);
        p->probabilities[best] = -1;
    }
}

static void put_row(Buffer *out, const ModelInfo *info, const GameId *id, const Sample *sample,
                    Prediction *p) {
    Board board;
    char fen[FEN_SIZE], number[GAME_ID_SIZE];
    sample_to_board(sample, &board);
    fen_write(&board, fen);
    csv_put_cell(out, game_id_text(id, number));
    buffer_printf(out, ",%u,%s", sample->board.ply, fen);
    put_move(out, sample, sample->move);
    /* No net has learnt the value of a position with no move. */
    const float ended = board_in_check(&board) ? -1 : 0;
    put_number(out, info->has_value, p->move_count > 0 ? p->value : ended);
    put_moves(out, sample, p, info->has_policy ? p->move_count : 0);
    buffer_putc(out, '\n');
}

static void put_header(Buffer *out) {
    buffer_puts(out, "game,ply,fen,move,value,p_move");
    for (int rank = 1; rank <= args.top; rank++) buffer_printf(out, ",move%d,p%d", rank, rank);
    buffer_putc(out, '\n');
}

static Status predict_chunk(Predicting *p, Error *err) {
    const TestChunk *chunk = &p->chunk;
    const ModelInfo *info = model_info(predictor_model(p->predictor));
    for (size_t i = 0; args.rating && i < chunk->sample_count; i++)
        chunk->samples[i].elo[WHITE] = chunk->samples[i].elo[BLACK] = (uint16_t)args.rating;
    const TestGame *game = chunk->games;
    for (size_t at = 0; at < chunk->sample_count; at += p->batch) {
        const size_t count = MIN(p->batch, chunk->sample_count - at);
        TRY(predictor_evaluate(p->predictor, chunk->samples + at, count, p->predictions, err));
        buffer_truncate(&p->text, 0);
        if (p->rows == 0) put_header(&p->text);
        for (size_t i = 0; i < count; i++, p->rows++) {
            game += at + i == game->first_sample + game->count;
            put_row(&p->text, info, &game->id, &chunk->samples[at + i], &p->predictions[i]);
        }
        TRY(buffer_status(&p->text, err));
        if (fputs(buffer_text(&p->text), stdout) == EOF)
            return error_errno(err, "standard output: cannot write");
    }
    return OK;
}

static Status open_net(Predicting *p, const Invocation *call, Error *err) {
    TRY(backend_open(&(BackendOptions){args.device, call->threads}, &p->backend, err));
    p->batch = (size_t)examinee_batch(p->backend, call->threads);
    if (!(p->predictions = malloc(p->batch * sizeof(Prediction)))) return error_no_memory(err);
    Net *net;
    TRY(checkpoint_or_net_read(call->operands[0], &net, NULL, err));
    const Status status = predictor_create(net, p->backend, (int)p->batch, &p->predictor, err);
    net_free(net);
    TRY(error_prefix(err, status, "%s", call->operands[0]));
    if (!args.rating || model_info(predictor_model(p->predictor))->uses_ratings) return OK;
    return error_set(err, ERR_USAGE, "--rating: %s sees no ratings", call->operands[0]);
}

static Status predict_all(Predicting *p, const Invocation *call, const char *file, Error *err) {
    const TestSetOptions wanted = {
        args.data, file, (Split)args.split, args.filter, (uint64_t)args.max_positions, call->seed};
    TRY(test_set_open(&wanted, &p->set, err));
    TRY(open_net(p, call, err));
    do {
        TRY(test_set_next(p->set, &p->chunk, err));
        TRY(predict_chunk(p, err));
    } while (p->chunk.game_count > 0);
    if (p->rows == 0)
        return skips_refuse_file(test_set_skips(p->set), file, "wanted position", err);
    warn_of_skips(test_set_skips(p->set), "games");
    return OK;
}

static Status run(Invocation *call, Error *err) {
    const char *file = call->operand_count > 1 ? call->operands[1] : NULL;
    if (!file == !args.data) return error_set(err, ERR_USAGE, "give either a FILE or --data DIR");
    if (file && (args.has_split || args.max_positions))
        return error_set(err, ERR_USAGE, "--split and --max-positions need --data");
    if (call->json) return error_set(err, ERR_USAGE, "the result is CSV, so there is no --json");
    Predicting p = {0};
    const Status status = predict_all(&p, call, file, err);
    predictor_free(p.predictor);
    backend_close(p.backend);
    test_set_close(p.set);
    test_chunk_free(&p.chunk);
    buffer_free(&p.text);
    free(p.predictions);
    return status;
}

const Command command_predict = {
    .name = "predict",
    .synopsis = "NET (--data DIR | FILE)",
    .summary = "Write a net's move probabilities and value for each position, as CSV",
    .details =
        "FILE is PGN, or has a FEN or EPD on each line. The columns are\n"
        "game,ply,fen,move,value,p_move,move1,p1,... `value` is the mover's, from -1 to 1, and\n"
        "`p_move` the probability of the move played. What is unknown is empty.",
    .example = "plykiln-eval predict human games.pgn --top 5 >predictions.csv",
    .options = options,
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
