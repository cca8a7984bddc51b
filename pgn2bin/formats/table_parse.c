/* Makes games of a batch of rows. */
#include <inttypes.h>
#include <string.h>

#include "chess/fen.h"
#include "chess/san_parse.h"
#include "pgn2bin/formats/cells.h"
#include "pgn2bin/formats/chain.h"
#include "pgn2bin/formats/movetext.h"
#include "pgn2bin/formats/row.h"
#include "pgn2bin/formats/table.h"

/* worker->game holds the game that is open, and worker->row the row that may join it. */
typedef struct {
    InputBatch *batch;
    ParseThread *worker;
    const TableLayout *layout;
    bool is_open, takes_moves;
    Judgement judgement;
    GameInfo info;
    Board end;    /* After the open game's moves. */
    double depth; /* Of the search that its eval is from. */
} Joiner;

static void close_game(Joiner *joiner) {
    if (joiner->is_open)
        batch_keep(joiner->batch, joiner->worker, joiner->worker->game, joiner->judgement);
    joiner->is_open = false;
}

static void open_game(Joiner *joiner, const RowResult *row, double depth) {
    ParseThread *worker = joiner->worker;
    GameRecord *game = worker->row;
    worker->row = worker->game;
    worker->game = game;
    game->info.is_excerpt =
        joiner->layout->has_game_ids && game->plies <= 1 && (game->id.number || game->id.text[0]);
    joiner->is_open = true;
    joiner->takes_moves = game->plies == 1 && !joiner->layout->is_puzzle &&
                          joiner->layout->columns.column[TAG_FEN] >= 0;
    joiner->judgement = row->judgement;
    joiner->info = row->info;
    joiner->depth = depth;
    if (!joiner->takes_moves) return;
    packed_to_board(&game->start, &joiner->end);
    board_make(&joiner->end, game->moves[0]);
}

static bool is_same_game(const Joiner *joiner, const GameInfo *b) {
    const GameInfo *a = &joiner->info;
    const GameId *id = &joiner->worker->game->id, *other = &joiner->worker->row->id;
    return a->outcome == b->outcome && a->speed == b->speed && a->date == b->date &&
           memcmp(a->elo, b->elo, sizeof a->elo) == 0 &&
           memcmp(a->players, b->players, sizeof a->players) == 0 &&
           (!joiner->layout->has_game_ids || game_id_hash(id) == game_id_hash(other));
}

/* A FEN without counters has them as at the start, and the game's then stand. */
static bool is_at(const Board *board, const PackedBoard *position) {
    PackedBoard packed;
    packed_from_board(&packed, board);
    const bool has_counters = position->halfmoves > 0 || position->ply > 1;
    return memcmp(&packed, position, offsetof(PackedBoard, halfmoves)) == 0 &&
           (!has_counters ||
            (packed.halfmoves == position->halfmoves && packed.ply == position->ply));
}

/* With an id to go by, one side's rows are enough: the other's moves lie between them. */
static bool join(Joiner *joiner, const RowResult *result) {
    GameRecord *game = joiner->worker->game;
    const GameRecord *row = joiner->worker->row;
    if (!joiner->takes_moves || row->plies != 1 || game->plies + 2 > RECORD_MAX_PLIES ||
        !is_same_game(joiner, &result->info))
        return false;
    Board board = joiner->end, start;
    Move reply = MOVE_NONE;
    if (game->info.is_excerpt && board.side != row->start.side) {
        packed_to_board(&row->start, &start);
        if ((reply = move_between(&board, &start)) != MOVE_NONE) board_make(&board, reply);
    }
    if (!is_at(&board, &row->start)) return false;
    if (reply != MOVE_NONE) chain_push_hidden(game, reply);
    chain_push(game, row);
    board_make(&board, row->moves[0]);
    joiner->end = board;
    game->info.outcome = row->info.outcome;
    joiner->judgement.result_corrected = result->judgement.result_corrected;
    joiner->judgement.result_dropped = result->judgement.result_dropped;
    joiner->judgement.evals_dropped += result->judgement.evals_dropped;
    return true;
}

static int movers_eval(const GameRecord *game) {
    return game->streams & STREAM_EVALS ? eval_seen_by((Color)game->start.side, game->evals[0])
                                        : EVAL_NONE;
}

static void add_sound_row(Joiner *joiner, const RowFields *fields, const RowResult *result) {
    const GameRecord *game = joiner->worker->game, *row = joiner->worker->row;
    const double depth =
        joiner->layout->lists_lines ? cell_read_number(fields->field[FIELD_DEPTH]).value : 0;
    if (joiner->is_open && joiner->layout->lists_lines &&
        memcmp(&game->start, &row->start, sizeof row->start) == 0) {
        batch_skip(joiner->batch, FATE_OTHER_LINE, 0, "");
        if (depth > joiner->depth ||
            (depth == joiner->depth && movers_eval(row) > movers_eval(game)))
            open_game(joiner, result, depth);
    } else if (!joiner->is_open || !join(joiner, result)) {
        close_game(joiner);
        open_game(joiner, result, depth);
    }
    movetext_report_unread(joiner->batch, fields->line, &result->verdict.unread);
}

/* Where a row's move led to its FEN, the move played from there is the next row's, if that fits. */
static TextSpan move_played(const RowFields *fields, const Buffer *rows, size_t next_offset,
                            const TableLayout *layout) {
    TextRow next;
    Board board, after;
    Move move;
    if (!rows_next(rows, &next_offset, &next) || next.fate != FATE_KEPT) return span_of("");
    const TextSpan text = row_cell(&next, layout->columns.column[FIELD_MOVES]);
    if (fen_parse(fields->field[TAG_FEN].text, &board, NULL) != OK ||
        fen_parse(row_cell(&next, layout->columns.column[TAG_FEN]).text, &after, NULL) != OK ||
        san_parse(&board, text.text, text.length, &move, NULL) != OK)
        return span_of("");
    board_make(&board, move);
    return boards_match(&board, &after) ? text : span_of("");
}

Status table_parse(InputBatch *batch, ParseThread *worker, Error *err) {
    TableHead head;
    TextRow row;
    memcpy(&head, batch->data.data, sizeof head);
    for (size_t offset = head.rows_end; rows_next(&batch->data, &offset, &row);)
        batch_add_unread(batch, row.line, UNREAD_COLUMN, span_of(row.cells), 1);
    const Buffer rows = {batch->data.data, head.rows_end};
    Joiner joiner = {batch, worker, &head.layout};
    for (size_t offset = sizeof head; rows_next(&rows, &offset, &row);) {
        RowFields fields;
        RowResult result;
        result.judgement.fate = (uint8_t)row.fate;
        if (row.fate == FATE_KEPT) {
            row_split(&row, &head.layout, &fields);
            if (head.layout.move_came_before)
                fields.field[FIELD_MOVES] = move_played(&fields, &rows, offset, &head.layout);
            TRY(error_prefix(err, row_read(&fields, &head.layout, worker, &result, err),
                             "%s:%" PRIu64, batch->input_name, row.line));
        }
        if (result.judgement.fate == FATE_KEPT) {
            add_sound_row(&joiner, &fields, &result);
            continue;
        }
        close_game(&joiner);
        batch_skip(batch, result.judgement.fate, row.line,
                   row.fate == FATE_KEPT ? result.verdict.cause.message : row.cells);
    }
    close_game(&joiner);
    return OK;
}
