#include "chess/pgn_fast.h"

#include "base/ascii.h"
#include "base/bytes.h"
#include "base/bytes16.h"
#include "chess/movegen.h"

/* What stands on a target square, as bits of CachedWord.refused. */
enum { CONTENT_NOTHING = 1, CONTENT_THEIRS = 2, CONTENT_OURS = 4 };

#define EVERY_BYTE UINT64_C(0x0101010101010101)

void word_cache_init(WordCache *cache) {
    for (Square square = 0; square < SQUARE_COUNT; square++) {
        cache->straight[square] = attacks_rook(square, 0);
        cache->diagonal[square] = attacks_bishop(square, 0);
    }
}

static Bitboard push_origins(Color us, Square to) {
    const Bitboard behind = bb_forward(color_other(us), bb_square(to));
    const bool may_be_double = square_rank(square_relative(us, to)) == 3;
    return may_be_double ? behind | bb_forward(color_other(us), behind) : behind;
}

static size_t slot_of(uint64_t key) {
    return (size_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - WORD_CACHE_BITS));
}

void word_cache_add(WordCache *cache, TextSpan text, const SanWord *word) {
    if (text.length >= 8 || word->form != SAN_MOVE || word->type == NO_PIECE_TYPE) return;
    if (word->promotion != NO_PIECE_TYPE) return;
    CachedWord entry = {.to = word->to, .type = word->type, .refused = CONTENT_OURS};
    Bitboard origins[COLOR_COUNT];
    origins[WHITE] = origins[BLACK] = attacks_piece(piece_make(WHITE, word->type), word->to, 0);
    if (word->type == PAWN) {
        const bool is_push = !(word->sources & ~bb_file(square_file(word->to)));
        if (bb_has(BB_RANK_1 | BB_RANK_8, word->to) || word->sources == ~(Bitboard)0) return;
        entry.refused |= is_push ? CONTENT_THEIRS : CONTENT_NOTHING;
        for (Color us = WHITE; us <= BLACK; us++)
            origins[us] =
                is_push ? push_origins(us, word->to) : attacks_pawn(color_other(us), word->to);
    }
    for (Color us = WHITE; us <= BLACK; us++) entry.origins[us] = origins[us] & word->sources;
    memcpy(&entry.key, text.text, text.length);
    CachedWord *pair = cache->words[slot_of(entry.key)];
    if (pair[0].key != entry.key && pair[1].key != entry.key) pair[pair[0].key != 0] = entry;
}

/* move_keeps_king_safe() in a third of the work, as few sliders ever line up with a king. */
static inline bool is_safe(const WordCache *cache, const Board *board, Square king, Bitboard source,
                           Bitboard target) {
    const Bitboard *type = board->by_type, enemies = board->by_color[board->side ^ 1] & ~target;
    const Bitboard occupied = (board_occupied(board) ^ source) | target;
    Bitboard suspects =
        enemies & ((cache->straight[king] & board_straight_sliders(board)) |
                   (cache->diagonal[king] & board_diagonal_sliders(board)) |
                   (attacks_knight(king) & type[KNIGHT]) | (attacks_king(king) & type[KING]) |
                   (attacks_pawn(board_side(board), king) & type[PAWN]));
    while (suspects)
        if (!(bb_between(king, bb_pop(&suspects)) & occupied)) return false;
    return true;
}

/* MOVE_NONE unless just one piece can get there, and may. */
static inline Move find_move(const WordCache *cache, const CachedWord *word, const Board *board) {
    const Square to = word->to;
    const Bitboard ours = board->by_color[board->side], occupied = board_occupied(board);
    const Bitboard pieces = word->origins[board->side] & ours & board->by_type[word->type];
    const unsigned content = bb_has(occupied, to) + bb_has(ours, to);
    if (UNLIKELY(!pieces || (word->refused >> content & 1))) return MOVE_NONE;
    Square from = bb_first(pieces);
    Bitboard others = pieces & (pieces - 1);
    if (bb_between(to, from) & occupied) {
        if (!others) return MOVE_NONE;
        from = bb_pop(&others);
        if (bb_between(to, from) & occupied) return MOVE_NONE;
    }
    while (others)
        if (!(bb_between(to, bb_pop(&others)) & occupied)) return MOVE_NONE;
    const Bitboard source = bb_square(from), target = bb_square(to), kings = board->by_type[KING];
    const Square king = bb_first(kings & source ? target : kings & ours);
    return is_safe(cache, board, king, source, target) ? move_make(from, to) : MOVE_NONE;
}

static inline bool is_gap(char c) { return c == ' ' || c == '\n'; }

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

static inline const CachedWord *look_up(const WordCache *cache, const char *text,
                                        const char **end) {
    const unsigned gaps = bytes16_mask(load_bytes16(text) <= ' ');
    const unsigned length = (unsigned)__builtin_ctz(gaps | 0x80);
    const uint64_t key = load_u64(text) & ((UINT64_C(1) << 8 * length) - 1);
    const CachedWord *word = cache->words[slot_of(key)];
    word += word->key != key;
    *end = text + length;
    return word->key == key && (unsigned char)**end <= ' ' ? word : NULL;
}

static Move find_castling(const Board *board, const char *text, const char **end) {
    const bool is_short = is_gap(text[3]);
    if (memcmp(text, "O-O", 3) != 0 ||
        !(is_short || (memcmp(text + 3, "-O", 2) == 0 && is_gap(text[5]))))
        return MOVE_NONE;
    const Square rook = board_castling_rook(board, board_side(board), is_short);
    if (rook == NO_SQUARE) return MOVE_NONE;
    const Move move = move_make_kind(board_king(board, board_side(board)), rook, MOVE_CASTLING);
    *end = text + (is_short ? 3 : 5);
    return move_is_legal(board, move) ? move : MOVE_NONE;
}

void pgn_fast_moves(const WordCache *restrict cache, PgnCursor *restrict cursor,
                    Board *restrict board, GameRecord *restrict game) {
    if (game->streams & ~(unsigned)(STREAM_EVALS | STREAM_CLOCKS)) return;
    const char *at = cursor->at;
    size_t plies = game->plies;
    while (plies < RECORD_MAX_PLIES) {
        const int clock_s = read_clock_comment(at);
        if (clock_s >= 0 && plies > 0) {
            if (UNLIKELY(!(game->streams & STREAM_CLOCKS))) {
                game->plies = plies;
                record_add_streams(game, STREAM_CLOCKS);
            }
            game->clocks_s[plies - 1] = (uint16_t)clock_s;
            at += CLOCK_COMMENT_BYTES;
        }
        /* This may start the next game, which is for the scanner to say. */
        if (UNLIKELY((load_u32(at) & 0xffffff) == load_u32("\n1."))) break;
        const char *start = skip_to_word(at), *end;
        const CachedWord *word = look_up(cache, start, &end);
        const Move move =
            UNLIKELY(!word) ? find_castling(board, start, &end) : find_move(cache, word, board);
        if (move == MOVE_NONE) break;
        board_make(board, move);
        game->moves[plies++] = move;
        game->evals[plies] = EVAL_NONE;
        game->clocks_s[plies] = CLOCK_UNKNOWN;
        at = end;
    }
    game->plies = plies;
    game->moves[plies] = MOVE_NONE;
    cursor->at = at;
    cursor->saw_word |= plies > 0;
}
