/* Writes Stockfish's binpack. A position that is hidden or left out gets the filler score, which
 * trainers skip, so that the game stays one chain. */
#include "base/bytes.h"
#include "pgn2bin/formats/binpack_chain.h"
#include "pgn2bin/formats/export.h"

typedef struct {
    Buffer *out;
    size_t stem;
    int free_bits; /* In the last byte. */
    uint16_t further;
    int16_t score;
    /* The chain as it stood after its last real score, so that it does not end in fillers. */
    size_t kept_size;
    int kept_free_bits;
    uint16_t kept_further;
} ChainWriter;

static void store_big_u16(void *at, unsigned value) {
    store_u16(at, __builtin_bswap16((uint16_t)value));
}

static void put_bits(ChainWriter *chain, unsigned value, int count) {
    while (count-- > 0 && !chain->out->failed) {
        if (chain->free_bits == 0) buffer_putc(chain->out, '\0');
        chain->free_bits = (chain->free_bits + 7) % 8;
        chain->out->data[chain->out->size - 1] |= (char)((value >> count & 1) << chain->free_bits);
    }
}

static int count_below(Bitboard set, Square square) {
    return bb_count(set & (bb_square(square) - 1));
}

static void put_further(ChainWriter *chain, const Board *board, Move move, int16_t score) {
    const Bitboard ours = board->by_color[board->side];
    const PieceMoves moves = piece_moves(board, move_from(move));
    int choice = moves.each * count_below(moves.targets, move_to(move));
    if (move_kind(move) == MOVE_PROMOTION) choice += (int)(move_promotion(move) - KNIGHT);
    if (move_kind(move) == MOVE_CASTLING)
        choice = bb_count(moves.targets) + count_below(moves.rooks, move_to(move));
    put_bits(chain, (unsigned)count_below(ours, move_from(move)), choice_bits(bb_count(ours)));
    put_bits(chain, (unsigned)choice, choice_bits(moves.count));
    unsigned code = zigzag((int16_t)(score + chain->score));
    do put_bits(chain, (code & 15) | (code > 15) << 4, 5);
    while (code >>= 4);
    chain->further++;
}

static void put_stem(ChainWriter *chain, const Board *board, Move move, int16_t score,
                     Outcome outcome) {
    uint8_t stem[STEM_BYTES] = {0}, codes[SQUARE_COUNT];
    for (Square square = 0; square < SQUARE_COUNT; square++) {
        const Piece piece = board->squares[square];
        codes[square] = (uint8_t)((bb_has(board->castling, square) ? CODE_CASTLING_ROOK
                                                                   : 2 * piece_type(piece)) +
                                  piece_color(piece));
    }
    if (board->en_passant != NO_SQUARE) codes[board->en_passant ^ 8] = CODE_PASSED_PAWN;
    if (board->side == BLACK) codes[board_king(board, BLACK)] = CODE_KING_TO_MOVE;
    const unsigned ply = MIN(2 * (board->fullmove_number - 1), STEM_MAX_PLY - 1) + board->side;
    store_u64(stem, __builtin_bswap64(board_occupied(board)));
    nibbles_from_codes(board_occupied(board), codes, stem + 8);
    store_big_u16(stem + STEM_MOVE,
                  swap_kind(move_kind(move)) << 14 |
                      (unsigned)(move_from(move) << 8 | move_to(move) << 2 | (move >> 12 & 3)));
    store_big_u16(stem + STEM_SCORE, zigzag(score));
    store_big_u16(stem + STEM_PLY,
                  (unsigned)zigzag((int16_t)result_of_mover(board_side(board), outcome)) << 14 |
                      ply);
    store_big_u16(stem + STEM_CLOCK, board->halfmove_clock);
    buffer_append(chain->out, stem, sizeof stem);
}

static void end_chain(const ChainWriter *chain) {
    Buffer *out = chain->out;
    if (out->failed) return;
    buffer_truncate(out, chain->kept_size);
    if (out->size == chain->stem) return;
    out->data[out->size - 1] &= (char)(0xff << chain->kept_free_bits);
    store_big_u16(out->data + chain->stem + STEM_FURTHER, chain->kept_further);
}

void binpack_write(Export *export, const GameRecord *game) {
    ChainWriter chain = {&export->pending, export->pending.size, .kept_size = export->pending.size};
    Board board;
    packed_to_board(&game->start, &board);
    for (size_t i = 0; i < record_positions(game); i++) {
        if (i > 0) board_make(&board, game->moves[i - 1]);
        if (board_needs_chess960(&board)) { /* Rights only dwindle, so no chain has begun. */
            export->omitted[HAS_CHESS960_RIGHTS] += !record_hides(game, i);
            continue;
        }
        const WhiteEval eval = eval_seen_by(board_side(&board), record_eval(game, i));
        const bool is_real = export_admits(export, game, i, true);
        const int16_t score = !is_real            ? STOCKFISH_NO_SCORE
                              : eval == EVAL_NONE ? 0
                                                  : eval_to_engine(eval, export->pawn_value);
        if (chain.out->size == chain.stem)
            put_stem(&chain, &board, game->plies > 0 ? game->moves[i] : record_best(game, 0), score,
                     game->info.outcome);
        else
            put_further(&chain, &board, game->moves[i], score);
        chain.score = score;
        if (!is_real) continue;
        chain.kept_size = chain.out->size;
        chain.kept_free_bits = chain.free_bits;
        chain.kept_further = chain.further;
    }
    end_chain(&chain);
    if (export->pending.size >= MIB) binpack_flush(export);
}

void binpack_flush(Export *export) {
    uint8_t header[BINPACK_HEADER_BYTES] = BINPACK_MAGIC;
    export->out.failed |= export->pending.failed;
    if (export->pending.size == 0) return;
    store_u32(header + 4, (uint32_t) export->pending.size);
    buffer_append(&export->out, header, sizeof header);
    buffer_append(&export->out, export->pending.data, export->pending.size);
    buffer_truncate(&export->pending, 0);
}
