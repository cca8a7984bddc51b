/* Reads lc0's training chunks. Records that follow on become a game, and the earlier boards that a
 * record holds fill in the positions that have none, as hidden history. */
#include <math.h>
#include <stdio.h>

#include "base/bytes.h"
#include "chess/movegen.h"
#include "pgn2bin/formats/binary.h"
#include "pgn2bin/formats/chain.h"
#include "pgn2bin/formats/lc0_record.h"

enum { MAX_RECORDS_A_BATCH = 2048 };

/* 0 for a version that is not read. */
static size_t record_bytes(const uint8_t *at) {
    return load_u32(at) == 6 ? LC0_V6_BYTES : load_u32(at) == 7 ? LC0_V7_BYTES : 0;
}

/* The board so many plies ago, with no rights or counters. False if it is absent or impossible. */
static bool read_board(const Lc0Record *record, int plies_ago, Board *board) {
    const Color mover = (Color)(record->side & 1);
    PackedBoard packed = {.side = (uint8_t)((mover + plies_ago) & 1), .en_passant = NO_SQUARE};
    packed.ply = packed.side;
    for (int plane = 0; plane < 2 * PIECE_TYPE_COUNT; plane++) {
        const Bitboard squares = lc0_plane(record->planes[plies_ago][plane], mover);
        if (squares & packed_occupied(&packed)) return false;
        position_put(&packed, (PieceType)(plane % PIECE_TYPE_COUNT), squares);
        if ((plane < PIECE_TYPE_COUNT) == (mover == BLACK)) packed.black |= squares;
    }
    return position_settle(&packed, board, NULL) == OK;
}

/* Input format 1 has a flag for each wing's outermost rook, and format 2 the rook's file. */
static void add_rights(const Lc0Record *record, Board *board) {
    for (int right = 0; right < 4; right++) {
        const Color color = (Color)(board->side ^ right / 2);
        const unsigned code = record->castling[right / 2][right % 2];
        const Bitboard below = bb_square(board_king(board, color)) - 1;
        const Bitboard rooks =
            board_pieces(board, color, ROOK) & bb_back_rank(color) & (right % 2 ? ~below : below);
        if (!code || !rooks) continue;
        board->castling |= record->input_format == 2
                               ? rooks & (Bitboard)code * BB_FILE_A
                               : bb_square(right % 2 ? bb_last(rooks) : bb_first(rooks));
    }
    board->halfmove_clock = record->halfmoves;
}

/* No field holds this right, but the capture is marked among the legal moves. */
static void add_en_passant(const Lc0Record *record, Board *board) {
    const Color us = board_side(board), them = color_other(us);
    for (Bitboard pawns = board_pieces(board, them, PAWN) & bb_rank(us == WHITE ? 4 : 3); pawns;) {
        const Square target = bb_pop(&pawns) ^ 8;
        if (board->squares[target] != NO_PIECE) continue;
        for (Bitboard takers = attacks_pawn(them, target) & board_pieces(board, us, PAWN); takers;)
            if (record->shares[lc0_move_index(move_make(bb_pop(&takers), target), 56 * us)] >= 0)
                board->en_passant = (uint8_t)target;
    }
}

/* Plays from `board`, which matches the one `plies` ago, to the newest. */
static bool walk(const Lc0Record *record, int plies, Board *board, Move moves[LC0_BOARDS]) {
    for (int i = 0; i < plies; i++) {
        Board next;
        if (!read_board(record, plies - 1 - i, &next) ||
            (moves[i] = move_between(board, &next)) == MOVE_NONE)
            return false;
        board_make(board, moves[i]);
    }
    return MIN(board->halfmove_clock, UINT8_MAX) == record->halfmoves;
}

typedef struct {
    InputBatch *batch;
    ParseThread *worker;
    bool is_open; /* Whether worker->game has positions. */
    Board board;  /* After its moves. */
} ChunkReader;

static void close_game(ChunkReader *reader) {
    if (reader->is_open)
        batch_keep(reader->batch, reader->worker, reader->worker->game, (Judgement){0});
    reader->is_open = false;
}

static void add_history(ChunkReader *reader, const Board *board, const Move *moves, int plies) {
    for (int i = 0; i < plies; i++) chain_push_hidden(reader->worker->game, moves[i]);
    reader->board = *board;
}

static bool follow_on(ChunkReader *reader, const Lc0Record *record, const Board *position,
                      Outcome outcome) {
    const GameRecord *game = reader->worker->game;
    if (!reader->is_open || game->info.outcome != outcome ||
        game->plies + LC0_BOARDS > RECORD_MAX_PLIES)
        return false;
    for (int gap = reader->board.side != position->side; gap < LC0_BOARDS; gap += 2) {
        Board board = reader->board, earlier = *position;
        Move moves[LC0_BOARDS];
        if ((gap > 0 && !read_board(record, gap, &earlier)) || !boards_match(&board, &earlier) ||
            !walk(record, gap, &board, moves) || board.castling != position->castling)
            continue;
        add_history(reader, &board, moves, gap);
        return true;
    }
    return false;
}

/* From as far back as the boards make sense. The rights there are not stored, so they are taken to
 * be all that the moves since could have used up. */
static void start_game(ChunkReader *reader, const Lc0Record *record, const Board *position,
                       Outcome outcome) {
    GameRecord *game = reader->worker->game;
    Board start, board;
    Move moves[LC0_BOARDS];
    int plies = LC0_BOARDS - 1;
    for (; plies > 0; plies--) {
        if (!read_board(record, plies, &start)) continue;
        start.castling = position->castling;
        for (Color color = WHITE; color <= BLACK; color++)
            if (board_king(&start, color) == square_relative(color, SQ_E1))
                start.castling |= bb_back_rank(color) & (BB_FILE_A | BB_FILE_H);
        start.halfmove_clock = (uint16_t)MAX(record->halfmoves - plies, 0);
        if (board_validate(&start, NULL) != OK) continue;
        board = start;
        if (walk(record, plies, &board, moves) && !(position->castling & ~board.castling)) break;
    }
    if (plies == 0) start = board = *position;
    start.castling &= ~(board.castling & ~position->castling);
    board.castling = position->castling;
    record_clear(game);
    record_add_streams(game, STREAM_EVALS | STREAM_BEST | STREAM_VISITS | STREAM_HIDDEN);
    packed_from_board(&game->start, &start);
    game->start.chess960 = board_needs_chess960(&start);
    game->info.outcome = outcome;
    add_history(reader, &board, moves, plies);
}

static WhiteEval eval_of(const Lc0Record *record, Color mover) {
    if (record->visits == 0 || isnan(record->best_q)) return EVAL_NONE;
    const double q = CLAMP((double)record->best_q, -1 + 1e-7, 1 - 1e-7);
    return eval_seen_by(mover, eval_from_cp(lround(LC0_EVAL_SCALE * atanh(q))));
}

/* With no search behind it, a record only repeats its move played as the best and the visits. */
static Status add_position(ChunkReader *reader, const Lc0Record *record, Error *err) {
    GameRecord *game = reader->worker->game;
    Board *board = &reader->board;
    const size_t i = game->plies;
    const bool has_best = record->visits > 0 || record->best != record->played;
    MoveList legal;
    Move played = MOVE_NONE;
    movegen_legal(board, &legal);
    for (int k = 0; k < legal.count; k++) {
        const int index = lc0_move_index(legal.moves[k], 56 * board->side);
        const float share = record->shares[index];
        if (index == record->played) played = legal.moves[k];
        if (index == record->best && has_best) game->best[i] = legal.moves[k];
        if (share > 0 && (share < 1 || record->visits > 1))
            visits_insert(game->visits[i],
                          (Visit){legal.moves[k], (uint16_t)(MIN(share, 1) * UINT16_MAX + 0.5f)});
    }
    if (played == MOVE_NONE) return error_set(err, ERR_FORMAT, "the move played is illegal");
    game->evals[i] = eval_of(record, board_side(board));
    game->hidden[i] = (record->flags & LC0_FLAG_DROPPED) != 0;
    record_push(game, played);
    board_make(board, played);
    reader->is_open = true;
    return OK;
}

static Status read_record(ChunkReader *reader, const Lc0Record *record, Error *err) {
    Board position;
    if (!read_board(record, 0, &position) || record->side > BLACK ||
        !(fabsf(record->result_q) <= 1))
        return error_set(err, ERR_FORMAT, "the position or its result is impossible");
    add_rights(record, &position);
    add_en_passant(record, &position);
    TRY(board_validate(&position, err));
    const Outcome outcome = outcome_of_mover(board_side(&position), (int)lroundf(record->result_q));
    if (!follow_on(reader, record, &position, outcome)) {
        close_game(reader);
        start_game(reader, record, &position, outcome);
    }
    return add_position(reader, record, err);
}

static Status check_kind(const InputBatch *batch, const uint8_t *at, Error *err) {
    const uint32_t version = load_u32(at), input_format = load_u32(at + 4);
    char cause[160];
    if (!record_bytes(at))
        snprintf(
            cause, sizeof cause,
            version >= 3 && version <= 5
                ? "these are lc0's V%u records, which lack the move played; only V6 and V7 are read"
                : "no record of lc0's V6 or V7 starts here",
            version);
    else if (input_format != 1 && input_format != 2)
        snprintf(cause, sizeof cause,
                 "lc0's input format %u turns and trims its boards; only 1 and 2 are read",
                 input_format);
    else
        return OK;
    return binary_fail(batch, at, cause, err);
}

static Status parse(InputBatch *batch, ParseThread *worker, Error *err) {
    ChunkReader reader = {batch, worker};
    const uint8_t *at = batch_bytes(batch), *end = at + batch->data.size;
    for (Error cause; end - at >= 8; at += record_bytes(at)) {
        TRY(check_kind(batch, at, err));
        if ((size_t)(end - at) < record_bytes(at)) break;
        if (read_record(&reader, (const Lc0Record *)at, &cause) == OK) continue;
        close_game(&reader);
        binary_skip(batch, FATE_BAD_RECORD, at, cause.message);
    }
    close_game(&reader);
    if (at < end) binary_skip(batch, FATE_CUT_SHORT, at, "the file is cut short in this record");
    return OK;
}

static int count_pieces(const uint8_t *at) {
    const Lc0Record *record = (const Lc0Record *)at;
    uint64_t occupied = 0;
    for (int plane = 0; plane < 2 * PIECE_TYPE_COUNT; plane++) occupied |= record->planes[0][plane];
    return bb_count(occupied);
}

/* Chunks that were joined are cut where pieces come back, as a new game starts there. */
static size_t whole_bytes(const uint8_t *bytes, size_t size) {
    size_t at = 0, cut = 0, count = 0;
    for (int pieces = SQUARE_COUNT; size - at >= LC0_V7_BYTES;
         at += record_bytes(bytes + at), count++) {
        if (!record_bytes(bytes + at)) return size; /* For parse() to report. */
        const int before = pieces;
        if ((pieces = count_pieces(bytes + at)) > before) cut = at;
    }
    return cut > 0 ? cut : count >= MAX_RECORDS_A_BATCH ? at : 0;
}

static Status take(OpenInput *in, InputBatch *batch, Error *err) {
    return binary_take(in, batch, whole_bytes, err);
}

/* Older versions too, so that they are refused by name. */
static bool recognises(TextSpan start) {
    enum { SMALLEST_RECORD = 8276, SHARES_TO_CHECK = 64 };
    if (start.length < SMALLEST_RECORD || load_u32(start.text) < 3 || load_u32(start.text) > 7)
        return false;
    for (size_t i = 0; i < SHARES_TO_CHECK; i++) {
        float share;
        memcpy(&share, start.text + 8 + 4 * i, sizeof share);
        if (share != -1 && !isnan(share) && (share < 0 || share > 1)) return false;
    }
    return true;
}

const InputFormat format_lc0 = {
    .is_binary = true, .recognises = recognises, .take = take, .parse = parse};
