/* The formats of the bullet trainer. Its own records and marlinformat's are lone positions of 32
 * bytes; a game of viriformat is one of marlinformat's, and then four bytes a ply. */
#include <stdlib.h>

#include "base/bytes.h"
#include "chess/movegen.h"
#include "pgn2bin/formats/binary.h"
#include "pgn2bin/formats/export.h"

enum {
    RECORD_BYTES = 32,
    BULLET_SCORE = 24,
    BULLET_RESULT = 26,
    BULLET_KINGS = 27,
    MARLIN_SIDE = 24,
    MARLIN_CLOCK = 25,
    MARLIN_MOVE_NUMBER = 26,
    MARLIN_SCORE = 28,
    MARLIN_RESULT = 30,
    CODE_CASTLING_ROOK = 6,
    PLY_BYTES = 4,
    MAX_GAME_BYTES = 1 << 20,
    RECORDS_TO_RECOGNISE = 8,
};

/* Leaves `rooks` with those that may castle. */
static Status read_pieces(const uint8_t *record, PackedBoard *position, Bitboard *rooks,
                          Error *err) {
    const Bitboard occupied = load_u64(record);
    Bitboard bit[4];
    if (!nibbles_to_planes(occupied, record + 8, bit) || bit[0] & bit[1] & bit[2])
        return error_set(err, ERR_FORMAT, "there are over 32 pieces, or one of no known kind");
    /* Our codes are theirs plus one, and their castling rook's is our rook's. */
    *rooks = bit[1] & bit[2];
    *position = (PackedBoard){.kind = {occupied & ~bit[0] & ~*rooks, (bit[0] ^ bit[1]) & ~*rooks,
                                       bit[2] | (bit[0] & bit[1])},
                              .black = bit[3],
                              .en_passant = NO_SQUARE};
    return OK;
}

static Status read_labels(const uint8_t *score, unsigned points, int pawn_value, GameRecord *game,
                          Error *err) {
    if (points > 2) return error_set(err, ERR_FORMAT, "the result is not 0, 1 or 2");
    game->info.outcome = outcome_of_mover(WHITE, (int)points - 1);
    game->streams = STREAM_EVALS;
    game->evals[0] = eval_from_engine((int16_t)load_u16(score), STOCKFISH_MATE, pawn_value);
    return OK;
}

typedef Status RecordReader(const uint8_t *record, int pawn_value, GameRecord *game, Board *board,
                            Error *err);

/* The board is stored as the mover sees it, so White is always to move. */
static Status read_bullet(const uint8_t *record, int pawn_value, GameRecord *game, Board *board,
                          Error *err) {
    PackedBoard *start = &game->start;
    Bitboard rooks = 0;
    TRY(read_pieces(record, start, &rooks, err));
    if (!packed_is_valid(start)) TRY(position_settle(start, board, err)); /* For its message. */
    const Bitboard kings = packed_type(start, KING);
    if (rooks || record[BULLET_KINGS] != bb_first(kings & ~start->black) ||
        record[BULLET_KINGS + 1] != (bb_first(kings & start->black) ^ 56))
        return error_set(err, ERR_FORMAT, "the kings' squares do not match the board");
    return read_labels(record + BULLET_SCORE, record[BULLET_RESULT], pawn_value, game, err);
}

static Status read_marlin(const uint8_t *record, int pawn_value, GameRecord *game, Board *board,
                          Error *err) {
    PackedBoard *start = &game->start;
    Bitboard rooks = 0;
    TRY(read_pieces(record, start, &rooks, err));
    const unsigned number = CLAMP(load_u16(record + MARLIN_MOVE_NUMBER), 1, INT16_MAX);
    start->castling[WHITE] = (uint8_t)rooks;
    start->castling[BLACK] = (uint8_t)(rooks >> 56);
    start->side = record[MARLIN_SIDE] >> 7;
    start->en_passant = record[MARLIN_SIDE] & 127;
    start->halfmoves = record[MARLIN_CLOCK];
    start->ply = (uint16_t)(2 * (number - 1) + start->side);
    if (start->en_passant > NO_SQUARE)
        return error_set(err, ERR_FORMAT, "the en passant square is off the board");
    TRY(position_settle(start, board, err));
    return read_labels(record + MARLIN_SCORE, record[MARLIN_RESULT], pawn_value, game, err);
}

static ALWAYS_INLINE void parse_records(InputBatch *batch, ParseThread *worker,
                                        RecordReader *read) {
    const uint8_t *at = batch_bytes(batch), *end = at + batch->data.size;
    Error cause;
    Board board;
    record_clear(worker->game);
    for (; end - at >= RECORD_BYTES; at += RECORD_BYTES)
        if (read(at, (int)worker->options->pawn_value, worker->game, &board, &cause) == OK)
            batch_keep(batch, worker, worker->game, (Judgement){0});
        else
            binary_skip(batch, FATE_BAD_RECORD, at, cause.message);
    if (at < end) binary_skip(batch, FATE_CUT_SHORT, at, "the file is cut short in this record");
}

static Status parse_bullet(InputBatch *batch, ParseThread *worker, Error *err) {
    (void)err;
    parse_records(batch, worker, read_bullet);
    return OK;
}

static Status parse_marlin(InputBatch *batch, ParseThread *worker, Error *err) {
    (void)err;
    parse_records(batch, worker, read_marlin);
    return OK;
}

/* Its kinds are 1 for en passant, 2 for castling and 3 for a promotion. */
static Move move_from_viri(unsigned code) {
    static const MoveKind kinds[] = {MOVE_NORMAL, MOVE_EN_PASSANT, MOVE_CASTLING, MOVE_PROMOTION};
    return (Move)((code & (code >> 14 == 3 ? 0x3fff : 0xfff)) | kinds[code >> 14] << 14);
}

static uint16_t move_to_viri(Move move) {
    static const unsigned kinds[] = {
        [MOVE_EN_PASSANT] = 1, [MOVE_CASTLING] = 2, [MOVE_PROMOTION] = 3};
    return (uint16_t)((move & 0x3fffu) | kinds[move_kind(move)] << 14);
}

/* With its closing zeros; 0 if it does not end within `size`. */
static size_t viri_game_bytes(const uint8_t *game, size_t size) {
    for (size_t at = RECORD_BYTES; at + PLY_BYTES <= size; at += PLY_BYTES)
        if (load_u32(game + at) == 0) return at + PLY_BYTES;
    return 0;
}

static Fate read_viri(const uint8_t *at, size_t size, int pawn_value, GameRecord *game,
                      Error *err) {
    const size_t plies = (size - RECORD_BYTES) / PLY_BYTES - 1;
    Board board;
    if (read_marlin(at, pawn_value, game, &board, err) != OK) return FATE_BAD_RECORD;
    if (plies == 0 || plies > RECORD_MAX_PLIES) {
        error_set(err, ERR_FORMAT,
                  plies ? "the game is over the limit of 16384 plies" : "the game has no moves");
        return plies ? FATE_TOO_LARGE : FATE_EMPTY;
    }
    for (game->plies = 0, at += RECORD_BYTES; game->plies < plies; game->plies++, at += PLY_BYTES) {
        const Move move = game->moves[game->plies] = move_from_viri(load_u16(at));
        if (!move_is_legal(&board, move)) {
            error_set(err, ERR_FORMAT, "ply %zu of the game is illegal", game->plies + 1);
            return FATE_ILLEGAL_MOVE;
        }
        game->evals[game->plies] =
            eval_from_engine((int16_t)load_u16(at + 2), STOCKFISH_MATE, pawn_value);
        board_make(&board, move);
    }
    return FATE_KEPT;
}

static Status parse_viri(InputBatch *batch, ParseThread *worker, Error *err) {
    const uint8_t *at = batch_bytes(batch), *end = at + batch->data.size;
    record_clear(worker->game);
    for (size_t size; (size = viri_game_bytes(at, (size_t)(end - at))) > 0; at += size) {
        Error cause;
        const Fate fate =
            read_viri(at, size, (int)worker->options->pawn_value, worker->game, &cause);
        if (fate == FATE_KEPT)
            batch_keep(batch, worker, worker->game, (Judgement){0});
        else
            binary_skip(batch, fate, at, cause.message);
    }
    if (end - at > MAX_GAME_BYTES)
        return binary_fail(batch, at, "no game of viriformat ends within 1 MiB of here", err);
    if (at < end) binary_skip(batch, FATE_CUT_SHORT, at, "the file is cut short in this game");
    return OK;
}

static size_t whole_records(const uint8_t *bytes, size_t size) {
    (void)bytes;
    return size / RECORD_BYTES * RECORD_BYTES;
}

static size_t whole_games(const uint8_t *bytes, size_t size) {
    size_t at = 0;
    for (size_t game; (game = viri_game_bytes(bytes + at, size - at)) > 0;) at += game;
    return size - at > MAX_GAME_BYTES ? size : at;
}

static Status take_records(OpenInput *in, InputBatch *batch, Error *err) {
    return binary_take(in, batch, whole_records, err);
}
static Status take_games(OpenInput *in, InputBatch *batch, Error *err) {
    return binary_take(in, batch, whole_games, err);
}

/* None has a signature, but other bytes are all but never several sound positions in a row. */
static bool starts_with_records(TextSpan start, size_t count, RecordReader *read, Board *last) {
    GameRecord *game = start.length >= RECORD_BYTES ? record_create() : NULL;
    bool are_sound = game;
    for (size_t i = 0; are_sound && i < MIN(count, start.length / RECORD_BYTES); i++)
        are_sound =
            read((const uint8_t *)start.text + i * RECORD_BYTES, 100, game, last, NULL) == OK;
    free(game);
    return are_sound;
}

static bool recognises_bullet(TextSpan start) {
    return starts_with_records(start, RECORDS_TO_RECOGNISE, read_bullet, &(Board){0});
}

/* A bullet file with one damaged record must not pass for this, with its labels' bytes misread. */
static bool recognises_marlin(TextSpan start) {
    return start.length >= RECORDS_TO_RECOGNISE * RECORD_BYTES &&
           starts_with_records(start, RECORDS_TO_RECOGNISE, read_marlin, &(Board){0}) &&
           !starts_with_records(start, 1, read_bullet, &(Board){0});
}

static bool recognises_viri(TextSpan start) {
    Board board;
    return start.length >= RECORD_BYTES + 2 * PLY_BYTES &&
           starts_with_records(start, 1, read_marlin, &board) &&
           move_is_legal(&board, move_from_viri(load_u16(start.text + RECORD_BYTES))) &&
           !recognises_marlin(start);
}

const InputFormat format_bullet = {.is_binary = true,
                                   .recognises = recognises_bullet,
                                   .take = take_records,
                                   .parse = parse_bullet};
const InputFormat format_marlin = {.is_binary = true,
                                   .recognises = recognises_marlin,
                                   .take = take_records,
                                   .parse = parse_marlin};
const InputFormat format_viri = {
    .is_binary = true, .recognises = recognises_viri, .take = take_games, .parse = parse_viri};

static int16_t score_of(const Export *export, WhiteEval eval) {
    return eval == EVAL_NONE ? 0 : eval_to_engine(eval, export->pawn_value);
}

static void put_bullet(Export *export, const Board *board, WhiteEval eval, Outcome outcome) {
    const Color us = board_side(board);
    const Bitboard occupied =
        us == WHITE ? board_occupied(board) : bb_flip_ranks(board_occupied(board));
    uint8_t record[RECORD_BYTES] = {0}, codes[SQUARE_COUNT];
    for (Square square = 0; square < SQUARE_COUNT; square++)
        codes[square] = (uint8_t)(board->squares[square_relative(us, square)] ^ 8 * us);
    store_u64(record, occupied);
    nibbles_from_codes(occupied, codes, record + 8);
    store_u16(record + BULLET_SCORE, (uint16_t)score_of(export, eval_seen_by(us, eval)));
    record[BULLET_RESULT] = (uint8_t)(result_of_mover(us, outcome) + 1);
    record[BULLET_KINGS] = (uint8_t)square_relative(us, board_king(board, us));
    record[BULLET_KINGS + 1] =
        (uint8_t)square_relative(color_other(us), board_king(board, color_other(us)));
    buffer_append(&export->out, record, sizeof record);
}

void bullet_write(Export *export, const GameRecord *game) {
    Board board;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < record_positions(game); i++) {
        if (i > 0) board_make(&board, game->moves[i - 1]);
        if (export_admits(export, game, i, true))
            put_bullet(export, &board, record_eval(game, i), game->info.outcome);
    }
}

static void put_marlin(Buffer *out, const Board *board, Outcome outcome) {
    uint8_t record[RECORD_BYTES] = {0}, codes[SQUARE_COUNT];
    for (Square square = 0; square < SQUARE_COUNT; square++)
        codes[square] = bb_has(board->castling, square)
                            ? (board->squares[square] & 8) | CODE_CASTLING_ROOK
                            : board->squares[square];
    store_u64(record, board_occupied(board));
    nibbles_from_codes(board_occupied(board), codes, record + 8);
    record[MARLIN_SIDE] = (uint8_t)(board->side << 7 | board->en_passant);
    record[MARLIN_CLOCK] = (uint8_t)MIN(board->halfmove_clock, UINT8_MAX);
    store_u16(record + MARLIN_MOVE_NUMBER, (uint16_t)board->fullmove_number);
    record[MARLIN_RESULT] = (uint8_t)(result_of_mover(WHITE, outcome) + 1);
    buffer_append(out, record, sizeof record);
}

/* The format cannot hide a position, so each run of those that are written is a game. */
void viri_write(Export *export, const GameRecord *game) {
    static const uint8_t closing[PLY_BYTES];
    Board board;
    bool is_open = false;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < record_positions(game); i++) {
        if (i > 0) board_make(&board, game->moves[i - 1]);
        const Move move = game->plies > 0 ? game->moves[i] : record_best(game, 0);
        const bool is_written = move == MOVE_NONE && !record_hides(game, i)
                                    ? export_omit(export, LACKS_MOVE)
                                    : export_admits(export, game, i, true);
        if (is_written && !is_open) put_marlin(&export->out, &board, game->info.outcome);
        if (!is_written && is_open) buffer_append(&export->out, closing, sizeof closing);
        if (!(is_open = is_written)) continue;
        const Color us = board_side(&board);
        const int16_t movers = score_of(export, eval_seen_by(us, record_eval(game, i)));
        const uint16_t ply[] = {move_to_viri(move), (uint16_t)(us == WHITE ? movers : -movers)};
        buffer_append(&export->out, ply, sizeof ply);
    }
    if (is_open) buffer_append(&export->out, closing, sizeof closing);
}
