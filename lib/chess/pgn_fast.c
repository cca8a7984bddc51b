#include "chess/pgn_fast.h"

#include "base/bytes.h"
#include "base/bytes16.h"

/* Rows of WordCache.origins after those of the piece types; Black's follows White's. */
enum { PAWN_PUSH = KING + 1, PAWN_CAPTURE = PAWN_PUSH + 2, ANY_RANK = 8 };

#define EVERY_BYTE UINT64_C(0x0101010101010101)

void word_cache_init(WordCache *cache) {
    memset(cache, 0, sizeof *cache);
    for (Square to = 0; to < SQUARE_COUNT; to++) {
        for (PieceType type = KNIGHT; type <= KING; type++)
            cache->origins[type][to] = attacks_piece(piece_make(WHITE, type), to, 0);
        for (Color us = WHITE; us <= BLACK; us++) {
            const Color them = color_other(us);
            Bitboard pushers = bb_forward(them, bb_square(to));
            if (square_rank(square_relative(us, to)) == 3) pushers |= bb_forward(them, pushers);
            cache->origins[PAWN_PUSH + us][to] = pushers;
            cache->origins[PAWN_CAPTURE + us][to] = attacks_pawn(them, to);
        }
    }
}

static size_t slot_of(uint64_t key) {
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WORD_CACHE_BITS));
}

void word_cache_add(WordCache *cache, TextSpan text, const SanWord *word) {
    if (text.length >= 8 || word->form != SAN_MOVE || word->type == NO_PIECE_TYPE) return;
    if (word->promotion != NO_PIECE_TYPE || !word->sources) return;
    uint8_t files = 0;
    for (int file = 0; file < 8; file++)
        files |= (uint8_t)(!!(word->sources & bb_file(file)) << file);
    const int rank = square_rank(bb_first(word->sources));
    CachedWord entry = {
        .to = word->to,
        .type = word->type,
        .files = files,
        .ranks = (uint8_t)(rank == square_rank(bb_last(word->sources)) ? rank : ANY_RANK),
        .reach = word->type,
        .is_pawn = word->type == PAWN,
    };
    if (entry.is_pawn) {
        if (files == 0xff || bb_has(BB_RANK_1 | BB_RANK_8, word->to)) return;
        entry.reach = files == 1 << square_file(word->to) ? PAWN_PUSH : PAWN_CAPTURE;
    }
    memcpy(&entry.key, text.text, text.length);
    cache->words[slot_of(entry.key)] = entry;
}

/* MOVE_NONE unless just one piece can get there, and may. */
static inline Move find_move(const WordCache *cache, const CachedWord *word, const Board *board) {
    static const Bitboard rank_masks[ANY_RANK + 1] = {
        BB_RANK_1,       BB_RANK_1 << 8,  BB_RANK_1 << 16, BB_RANK_1 << 24, BB_RANK_1 << 32,
        BB_RANK_1 << 40, BB_RANK_1 << 48, BB_RANK_8,       ~(Bitboard)0};
    const Square to = word->to;
    const unsigned us = board->side;
    const Bitboard ours = board->by_color[us], occupied = board_occupied(board);
    const Bitboard pieces = cache->origins[word->reach + (word->is_pawn & us)][to] & ours &
                            board->by_type[word->type] & word->files * EVERY_BYTE &
                            rank_masks[word->ranks];
    if (!pieces) return MOVE_NONE;
    /* Two rooks often share a line with the target, so try the first and the last alike. */
    const Square first = bb_first(pieces), last = bb_last(pieces);
    const bool first_clear = !(bb_between(to, first) & occupied);
    const bool last_clear = !(bb_between(to, last) & occupied);
    const Square from = first_clear ? first : last;
    const bool is_taken = bb_has(occupied, to);
    const bool in_doubt = (pieces != (bb_square(first) | bb_square(last))) |
                          !(first_clear | last_clear) |
                          (first_clear & last_clear & (first != last)) | bb_has(ours, to) |
                          (word->is_pawn & (is_taken != (word->reach == PAWN_CAPTURE)));
    const Move move = move_make(from, to);
    return in_doubt || !move_keeps_king_safe(board, move) ? MOVE_NONE : move;
}

static inline bool is_gap(char c) { return c == ' ' || c == '\n'; }
static inline bool is_digit(char c) { return (unsigned char)(c - '0') < 10; }

/* Steps over a space, and over "12." or "12..." with any space after it. */
static inline const char *skip_to_word(const char *at) {
    at += is_gap(*at);
    if ((unsigned char)(*at - '1') >= 9) return at;
    const char *dots = at + 1;
    while (is_digit(*dots)) dots++;
    if (*dots != '.') return at;
    dots += load_u16(dots + 1) == load_u16("..") ? 3 : 1;
    return dots + is_gap(*dots);
}

enum { CLOCK_COMMENT_BYTES = sizeof " { [%clk 0:01:00] }" - 1 };

/* The seconds in a comment of exactly Lichess's form, or -1. */
static inline int read_clock_comment(const char *at) {
    const uint64_t time = load_u64(at + 9) ^ load_u64("0:00:00]");
    const uint64_t separators = UINT64_C(0xff0000ff0000ff00);
    const uint64_t over_nine = ((time + 6 * EVERY_BYTE) | time) & 0xf0 * EVERY_BYTE;
    if (load_u64(at) != load_u64(" { [%clk") || at[8] != ' ' || (time & separators) || over_nine ||
        load_u16(at + 17) != load_u16(" }"))
        return -1;
    const uint64_t pairs = time * 10 + (time >> 8);
    return (int)((time & 0xff) * 3600 + (pairs >> 16 & 0xff) * 60 + (pairs >> 40 & 0xff));
}

void pgn_fast_moves(const WordCache *cache, PgnCursor *cursor, Board *board, GameRecord *game) {
    if (game->streams & ~(unsigned)(STREAM_EVALS | STREAM_CLOCKS)) return;
    const char *at = cursor->at;
    size_t plies = game->plies;
    while (plies < RECORD_MAX_PLIES) {
        const char *text = skip_to_word(at);
        const unsigned length =
            (unsigned)__builtin_ctz(bytes16_mask(load_bytes16(text) <= ' ') | 0x80);
        const uint64_t key = load_u64(text) & ((UINT64_C(1) << 8 * length) - 1);
        const CachedWord *word = &cache->words[slot_of(key)];
        if (word->key != key || (unsigned char)text[length] > ' ') break;
        const Move move = find_move(cache, word, board);
        if (move == MOVE_NONE) break;
        board_make(board, move);
        game->moves[plies++] = move;
        game->evals[plies] = EVAL_NONE;
        game->clocks_s[plies] = CLOCK_UNKNOWN;
        at = text + length;
        /* The general path starts the stream of clocks. */
        const int clock_s = game->streams & STREAM_CLOCKS ? read_clock_comment(at) : -1;
        if (clock_s < 0) continue;
        game->clocks_s[plies - 1] = (uint16_t)clock_s;
        at += CLOCK_COMMENT_BYTES;
    }
    if (plies == game->plies) return;
    game->plies = plies;
    game->moves[plies] = MOVE_NONE;
    cursor->at = at;
    cursor->saw_word = true;
}
