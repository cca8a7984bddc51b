/* Reads Stockfish's binpack: chunks of chains, each of which becomes a game. */
#include <string.h>

#include "base/bytes.h"
#include "chess/movegen.h"
#include "pgn2bin/formats/binpack_chain.h"

#define MAX_CHUNK_BYTES (100 * MIB)

static uint16_t load_big_u16(const uint8_t *at) { return __builtin_bswap16(load_u16(at)); }

typedef struct {
    const uint8_t *bytes;
    size_t at, end; /* In bits. `at` goes past the end when the data runs out. */
} BitReader;

static inline unsigned take_bits(BitReader *bits, int count) {
    const size_t at = bits->at;
    bits->at += (size_t)count;
    /* The batch's data is followed by a NUL, so the second byte is there to be read. */
    return bits->at > bits->end || count == 0
               ? 0
               : (uint16_t)(load_big_u16(bits->bytes + at / 8) << at % 8) >> (16 - count);
}

static inline Square nth_square(Bitboard set, unsigned n) {
    while (n-- > 0) set &= set - 1;
    return bb_first(set);
}

static inline Move take_move(BitReader *bits, const Board *board) {
    const Bitboard ours = board->by_color[board->side];
    const unsigned piece = take_bits(bits, choice_bits(bb_count(ours)));
    if (piece >= (unsigned)bb_count(ours)) return MOVE_NONE;
    const Square from = nth_square(ours, piece);
    const PieceMoves moves = piece_moves(board, from);
    const unsigned choice = take_bits(bits, choice_bits(moves.count)),
                   steps = (unsigned)bb_count(moves.targets);
    if (choice >= (unsigned)moves.count) return MOVE_NONE;
    if (moves.each == 4)
        return move_make_promotion(from, nth_square(moves.targets, choice / 4),
                                   (PieceType)(KNIGHT + choice % 4));
    if (choice >= steps)
        return move_make_kind(from, nth_square(moves.rooks, choice - steps), MOVE_CASTLING);
    const Square to = nth_square(moves.targets, choice);
    return move_make_kind(from, to,
                          to == board->en_passant && piece_type(board->squares[from]) == PAWN
                              ? MOVE_EN_PASSANT
                              : MOVE_NORMAL);
}

static inline int16_t take_score(BitReader *bits, int16_t previous) {
    unsigned code = 0;
    for (unsigned shift = 0, group = 16; group & 16 && shift < 16; shift += 4) {
        group = take_bits(bits, 5);
        code |= (group & 15) << shift;
    }
    return (int16_t)(unzigzag((uint16_t)code) - previous);
}

static Status read_stem(const uint8_t *stem, GameRecord *game, Board *board, Error *err) {
    const Bitboard occupied = __builtin_bswap64(load_u64(stem));
    Bitboard planes[4];
    if (!nibbles_to_planes(occupied, stem + 8, planes))
        return error_set(err, ERR_FORMAT, "there are over 32 pieces");
    const Bitboard passed = planes_select(occupied, planes, CODE_PASSED_PAWN),
                   king = planes_select(occupied, planes, CODE_KING_TO_MOVE);
    const Bitboard rooks[] = {planes_select(occupied, planes, CODE_CASTLING_ROOK),
                              planes_select(occupied, planes, CODE_CASTLING_ROOK + 1)};
    const unsigned ply = load_big_u16(stem + STEM_PLY), side = king != 0, result = ply >> 14;
    PackedBoard *start = &game->start;
    *start =
        (PackedBoard){.black = (planes[0] & ~rooks[WHITE]) | rooks[BLACK] | (passed & bb_rank(4)),
                      .castling = {(uint8_t)rooks[WHITE], (uint8_t)(rooks[BLACK] >> 56)},
                      .side = (uint8_t)side,
                      .en_passant = (uint8_t)(passed ? bb_first(passed) ^ 8 : NO_SQUARE),
                      .halfmoves = (uint8_t)MIN(load_big_u16(stem + STEM_CLOCK), UINT8_MAX),
                      .ply = (uint16_t)((ply & STEM_MAX_PLY & ~1u) | side)};
    for (PieceType type = PAWN; type <= KING; type++)
        position_put(start, type,
                     planes_select(occupied, planes, 2 * type) |
                         planes_select(occupied, planes, 2 * type + 1));
    position_put(start, PAWN, passed);
    position_put(start, ROOK, rooks[WHITE] | rooks[BLACK]);
    position_put(start, KING, king);
    if (result > 2) return error_set(err, ERR_FORMAT, "the result is not a win, a draw or a loss");
    game->info.outcome = outcome_of_mover((Color)side, unzigzag((uint16_t)result));
    return position_settle(start, board, err);
}

static Move stem_move(const uint8_t *stem) {
    const unsigned code = load_big_u16(stem + STEM_MOVE), kind = swap_kind(code >> 14);
    return (Move)(move_make_kind(code >> 8 & 63, code >> 2 & 63, (MoveKind)kind) |
                  (kind == MOVE_PROMOTION ? (code & 3) << 12 : 0));
}

static inline void set_score(GameRecord *game, Color mover, int16_t score, int pawn_value) {
    const bool is_filler = score == STOCKFISH_NO_SCORE;
    game->hidden[game->plies] = is_filler;
    game->evals[game->plies] =
        is_filler ? EVAL_NONE
                  : eval_seen_by(mover, eval_from_engine(score, STOCKFISH_MATE, pawn_value));
}

/* Ends the game, and starts another where it stopped. */
static void split_long_chain(InputBatch *batch, ParseThread *worker, const Board *board) {
    batch_keep(batch, worker, worker->game, (Judgement){0});
    packed_from_board(&worker->game->start, board);
    worker->game->plies = 0;
}

/* Reads the chain at *at and moves past it. A chain's size is only known by reading it, so after
 * an error the rest of its chunk cannot be found. ERR_LIMIT if it runs past the end. */
static Status read_chain(InputBatch *batch, ParseThread *worker, const uint8_t **at,
                         const uint8_t *end, Error *err) {
    const uint8_t *stem = *at;
    GameRecord *game = worker->game;
    Board board = {0};
    if (end - stem < STEM_BYTES) return error_set(err, ERR_LIMIT, "a chain is cut short");
    record_clear(game);
    game->streams = STREAM_EVALS | STREAM_HIDDEN;
    TRY(read_stem(stem, game, &board, err));
    BitReader bits = {stem + STEM_BYTES, 0, 8 * (size_t)(end - stem - STEM_BYTES)};
    Move move = stem_move(stem);
    int16_t score = unzigzag(load_big_u16(stem + STEM_SCORE));
    for (unsigned further = load_big_u16(stem + STEM_FURTHER);; further--) {
        if (game->plies == RECORD_MAX_PLIES) split_long_chain(batch, worker, &board);
        set_score(game, board_side(&board), score, (int)worker->options->pawn_value);
        if (move == MOVE_NONE && further == 0 && bits.at == 0) break;
        if (!move_is_legal(&board, move))
            return error_set(err, ERR_FORMAT, "a chain holds an illegal move");
        game->moves[game->plies++] = move;
        if (further == 0) break;
        board_make(&board, move);
        move = take_move(&bits, &board);
        score = take_score(&bits, score);
        if (bits.at > bits.end) return error_set(err, ERR_LIMIT, "a chain is cut short");
    }
    batch_keep(batch, worker, game, (Judgement){0});
    *at = bits.bytes + DIV_UP(bits.at, 8);
    return OK;
}

static bool is_header(const uint8_t *at) {
    return memcmp(at, BINPACK_MAGIC, 4) == 0 && load_u32(at + 4) <= MAX_CHUNK_BYTES;
}

static void read_chunk(InputBatch *batch, ParseThread *worker, const uint8_t *at,
                       const uint8_t *end, bool is_cut) {
    Error cause;
    Status status = OK;
    while (status == OK && (at < end || is_cut))
        status = read_chain(batch, worker, &at, end, &cause);
    if (status == ERR_LIMIT && is_cut) {
        binary_skip(batch, FATE_CUT_SHORT, at, "the file is cut short in this chain");
    } else if (status != OK) {
        error_set(&cause, ERR_FORMAT, "%s, which costs the %zu bytes left of its chunk",
                  cause.message, (size_t)(end - at));
        binary_skip(batch, FATE_BAD_RECORD, at, cause.message);
    }
}

static Status parse(InputBatch *batch, ParseThread *worker, Error *err) {
    const uint8_t *at = batch_bytes(batch), *end = at + batch->data.size;
    while (end - at >= BINPACK_HEADER_BYTES) {
        if (!is_header(at))
            return binary_fail(
                batch, at, "no chunk of a binpack starts here, or it is over the limit of 100 MiB",
                err);
        const size_t size = load_u32(at + 4), left = (size_t)(end - at) - BINPACK_HEADER_BYTES;
        const uint8_t *payload = at + BINPACK_HEADER_BYTES;
        at = payload + MIN(size, left);
        read_chunk(batch, worker, payload, at, size > left);
    }
    if (at < end) binary_skip(batch, FATE_CUT_SHORT, at, "the file is cut short in this chunk");
    return OK;
}

static size_t whole_bytes(const uint8_t *bytes, size_t size) {
    size_t at = 0;
    while (size - at >= BINPACK_HEADER_BYTES) {
        if (!is_header(bytes + at)) return size; /* For parse() to report. */
        if (load_u32(bytes + at + 4) > size - at - BINPACK_HEADER_BYTES) break;
        at += BINPACK_HEADER_BYTES + load_u32(bytes + at + 4);
    }
    return at;
}

static Status take(OpenInput *in, InputBatch *batch, Error *err) {
    return binary_take(in, batch, whole_bytes, err);
}

static bool recognises(TextSpan start) {
    return start.length >= BINPACK_HEADER_BYTES && is_header((const uint8_t *)start.text);
}

const InputFormat format_binpack = {
    .is_binary = true, .recognises = recognises, .take = take, .parse = parse};
