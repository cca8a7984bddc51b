#include "shard/game.h"

#include <xxhash.h>

#include "base/bytes.h"
#include "chess/movegen.h"
#include "shard/context.h"

enum {
    HEADER_BYTES = 16,
    VISIT_BYTES = 4,
    FLAG_ID = 32,
    FLAG_PLAYERS = 64,
    FLAG_START = 128,
    KIND_EXCERPT = 128,
    MAX_VARINT_BYTES = 10,
    PREFETCH_BYTES = 1024, /* The loader replays straight into memory that is not in cache. */
};

/* Outside a block, so that a game with no id needs no bytes to say so. */
#define NO_LAST_NUMBER UINT64_MAX

/* PackedBoard, Move and Visit are stored as they lie in memory. */
_Static_assert(offsetof(PackedBoard, castling) == 32 && offsetof(PackedBoard, ply) == 38, "layout");
_Static_assert(sizeof(Visit) == VISIT_BYTES && sizeof(Move) == 2, "layout");

static size_t visit_count(const Visit visits[SAMPLE_MAX_VISITS]) {
    size_t count = 0;
    while (count < SAMPLE_MAX_VISITS && visits[count].count > 0) count++;
    return count;
}

static bool is_known(const GameRecord *record, unsigned stream, size_t i) {
    switch (stream) {
    case STREAM_EVALS: return record->evals[i] != EVAL_NONE;
    case STREAM_CLOCKS: return record->clocks_s[i] != CLOCK_UNKNOWN;
    case STREAM_BEST: return record->best[i] != MOVE_NONE;
    case STREAM_HIDDEN: return record->hidden[i];
    default: return record->visits[i][0].count > 0;
    }
}

static unsigned streams_in_use(const GameRecord *record) {
    unsigned used = 0;
    for (unsigned stream = 1; stream <= record->streams; stream *= 2)
        for (size_t i = 0; stream & record->streams & ~used && i < record_positions(record); i++)
            used |= is_known(record, stream, i) ? stream : 0;
    return used;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size) {
    return bytes ? (uint8_t *)memcpy(at, bytes, size) + size : at;
}

static uint8_t *put_varint(uint8_t *at, uint64_t value) {
    for (; value >= 128; value >>= 7) *at++ = (uint8_t)(value | 128);
    *at = (uint8_t)value;
    return at + 1;
}

/* Writes nothing for the number that follows the last. */
static uint8_t *put_id(uint8_t *at, const GameId *id, uint64_t spare_number,
                       uint64_t *last_number) {
    if (id->text[0]) {
        const size_t length = strlen(id->text);
        return put(put_varint(at, 2 * length + 1), id->text, length);
    }
    const uint64_t number = id->number ? id->number : spare_number, step = number - *last_number;
    *last_number = number;
    return step == 1 ? at : put_varint(at, (int64_t)step < 0 ? 4 * -step + 2 : 4 * step);
}

static unsigned streams_of(const StoredGame *game) {
    return (game->evals ? STREAM_EVALS : 0) | (game->clocks ? STREAM_CLOCKS : 0) |
           (game->best ? STREAM_BEST : 0) | (game->hidden ? STREAM_HIDDEN : 0) |
           (game->visits ? STREAM_VISITS : 0);
}

static void put_header(uint8_t header[HEADER_BYTES], const StoredGame *game, unsigned flags) {
    const GameInfo *info = &game->info;
    store_u16(header, (uint16_t)game->plies);
    header[2] = (uint8_t)flags;
    header[3] = (uint8_t)(info->outcome | info->is_bot[WHITE] << 2 | info->is_bot[BLACK] << 3 |
                          info->speed << 4 | (info->is_excerpt ? KIND_EXCERPT : 0));
    store_u16(header + 4, info->elo[WHITE]);
    store_u16(header + 6, info->elo[BLACK]);
    store_u32(header + 8, info->date);
    store_u16(header + 12, info->base_s);
    store_u16(header + 14, info->increment_s);
}

size_t stored_game_max_size(const StoredGame *game) {
    const size_t a_position =
        2 * (1 + !!game->evals + !!game->clocks + !!game->best) + !!game->hidden;
    return HEADER_BYTES + sizeof game->start + a_position * game->positions + game->visit_bytes +
           sizeof game->info.players + MAX_VARINT_BYTES + GAME_ID_SIZE;
}

void stored_game_append_next(Buffer *out, const StoredGame *game, uint64_t spare_number,
                             uint64_t *last_number) {
    uint8_t *header = buffer_extend(out, stored_game_max_size(game));
    if (!header) return;
    const uint32_t *players = game->info.players;
    const bool has_start = !packed_is_start(&game->start),
               has_players = players[WHITE] | players[BLACK];
    uint8_t *at = put(header + HEADER_BYTES, has_start ? &game->start : NULL, sizeof game->start);
    at = put(at, game->moves, 2 * game->plies);
    at = put(at, game->evals, 2 * game->positions);
    at = put(at, game->clocks, 2 * game->positions);
    at = put(at, game->best, 2 * game->positions);
    at = put(at, game->hidden, game->positions);
    at = put(at, game->visits, game->visit_bytes);
    at = put(at, has_players ? players : NULL, sizeof game->info.players);
    const uint8_t *end = put_id(at, &game->id, spare_number, last_number);
    put_header(header, game,
               streams_of(game) | (end > at ? FLAG_ID : 0) | (has_players ? FLAG_PLAYERS : 0) |
                   (has_start ? FLAG_START : 0));
    buffer_truncate(out, (size_t)((const char *)end - out->data));
}

void stored_game_append(Buffer *out, const StoredGame *game) {
    stored_game_append_next(out, game, 0, &(uint64_t){NO_LAST_NUMBER});
}

void stored_game_view(const GameRecord *record, Buffer *visits, StoredGame *game) {
    const unsigned streams = streams_in_use(record);
    game->info = record->info;
    game->id = record->id;
    game->start = record->start;
    game->plies = record->plies;
    game->positions = record_positions(record);
    game->moves = (const uint8_t *)record->moves;
    game->evals = streams & STREAM_EVALS ? (const uint8_t *)record->evals : NULL;
    game->clocks = streams & STREAM_CLOCKS ? (const uint8_t *)record->clocks_s : NULL;
    game->best = streams & STREAM_BEST ? (const uint8_t *)record->best : NULL;
    game->hidden = streams & STREAM_HIDDEN ? record->hidden : NULL;
    game->bytes = game->visits = NULL;
    game->size = game->visit_bytes = 0;
    if (!(streams & STREAM_VISITS)) return;
    buffer_truncate(visits, 0);
    for (size_t i = 0; i < game->positions; i++) {
        const size_t count = visit_count(record->visits[i]);
        buffer_putc(visits, (char)count);
        buffer_append(visits, record->visits[i], count * VISIT_BYTES);
    }
    if (visits->failed) return;
    game->visits = (const uint8_t *)visits->data;
    game->visit_bytes = visits->size;
}

void stored_game_encode(Buffer *out, const GameRecord *record) {
    StoredGame game;
    Buffer visits = {0};
    stored_game_view(record, &visits, &game);
    stored_game_append(out, &game);
    out->failed |= visits.failed;
    buffer_free(&visits);
}

/* Adds an array to the game's size. The pointer is only formed once it is known to be in range. */
static const uint8_t *claim(StoredGame *game, size_t available, bool is_present, size_t size) {
    const size_t start = game->size;
    game->size += is_present ? size : 0;
    return is_present && game->size <= available ? game->bytes + start : NULL;
}

static bool read_id(StoredGame *game, const uint8_t *bytes, size_t available,
                    uint64_t *last_number) {
    uint64_t code = 0;
    for (int shift = 0, byte = 128; byte & 128; shift += 7) {
        if (game->size >= available || shift >= 64) return false;
        byte = bytes[game->size++];
        code |= (uint64_t)(byte & 127) << shift;
    }
    if (code % 2 == 0) {
        game_id_set_number(&game->id, *last_number += code & 2 ? -(code / 4) : code / 4);
        return true;
    }
    const size_t length = code / 2;
    const uint8_t *text = length < GAME_ID_SIZE ? claim(game, available, true, length) : NULL;
    if (!text) return false;
    game->id.number = 0;
    memcpy(game->id.text, text, length);
    game->id.text[length] = '\0';
    return true;
}

bool stored_game_parse_next(const uint8_t *bytes, size_t available, uint64_t *last_number,
                            StoredGame *game) {
    if (available < HEADER_BYTES) return false;
    const unsigned flags = bytes[2], kinds = bytes[3], speed = kinds >> 4 & 7;
    game->bytes = bytes;
    game->size = HEADER_BYTES;
    game->plies = load_u16(bytes);
    if (game->plies > RECORD_MAX_PLIES || speed >= SPEED_COUNT) return false;
    game->info = (GameInfo){.outcome = (Outcome)(kinds & 3),
                            .speed = (Speed)speed,
                            .elo = {load_u16(bytes + 4), load_u16(bytes + 6)},
                            .date = load_u32(bytes + 8),
                            .base_s = load_u16(bytes + 12),
                            .increment_s = load_u16(bytes + 14),
                            .is_bot = {kinds & 4, kinds & 8},
                            .is_excerpt = kinds & KIND_EXCERPT};
    const size_t positions = game->positions = MAX(game->plies, 1);
    const uint8_t *start = claim(game, available, flags & FLAG_START, sizeof game->start);
    if (start)
        memcpy(&game->start, start, sizeof game->start);
    else
        packed_start(&game->start);
    game->moves = claim(game, available, true, 2 * game->plies);
    game->evals = claim(game, available, flags & STREAM_EVALS, 2 * positions);
    game->clocks = claim(game, available, flags & STREAM_CLOCKS, 2 * positions);
    game->best = claim(game, available, flags & STREAM_BEST, 2 * positions);
    game->hidden = claim(game, available, flags & STREAM_HIDDEN, positions);
    game->visits = claim(game, available, flags & STREAM_VISITS, 0);
    for (size_t i = 0; game->visits && i < positions; i++) {
        if (game->size >= available || bytes[game->size] > SAMPLE_MAX_VISITS) return false;
        game->size += 1 + (size_t)bytes[game->size] * VISIT_BYTES;
    }
    game->visit_bytes = game->visits ? game->size - (size_t)(game->visits - bytes) : 0;
    const uint8_t *players =
        claim(game, available, flags & FLAG_PLAYERS, sizeof game->info.players);
    if (players) memcpy(game->info.players, players, sizeof game->info.players);
    if (flags & FLAG_ID) return read_id(game, bytes, available, last_number);
    game_id_set_number(&game->id, ++*last_number);
    return game->size <= available;
}

bool stored_game_parse(const uint8_t *bytes, size_t available, StoredGame *game) {
    return stored_game_parse_next(bytes, available, &(uint64_t){NO_LAST_NUMBER}, game);
}

static uint16_t item(const uint8_t *array, size_t i, uint16_t otherwise) {
    return array ? load_u16(array + 2 * i) : otherwise;
}

DatasetCounts stored_game_counts(const StoredGame *game) {
    DatasetCounts counts = {.games = 1, .positions = game->positions};
    const uint8_t *visits = game->visits;
    const bool has_labels = game->evals || game->best || game->hidden || visits;
    for (size_t i = 0; has_labels && i < game->positions; i++) {
        const bool is_shown = !game->hidden || !game->hidden[i];
        counts.positions -= !is_shown;
        counts.evals +=
            is_shown && (WhiteEval)item(game->evals, i, (uint16_t)EVAL_NONE) != EVAL_NONE;
        counts.best_moves += is_shown && item(game->best, i, MOVE_NONE) != MOVE_NONE;
        counts.visits += is_shown && visits && *visits > 0;
        if (visits) visits += 1 + *visits * VISIT_BYTES;
    }
    counts.moves = game->plies > 0 ? counts.positions : 0;
    counts.results = game->info.outcome != OUTCOME_UNKNOWN ? counts.positions : 0;
    return counts;
}

void dataset_counts_add(DatasetCounts *total, DatasetCounts more) {
    total->games += more.games;
    total->positions += more.positions;
    total->moves += more.moves;
    total->evals += more.evals;
    total->results += more.results;
    total->best_moves += more.best_moves;
    total->visits += more.visits;
}

uint64_t stored_game_hash(const StoredGame *game) {
    const uint64_t start = XXH3_64bits(&game->start, offsetof(PackedBoard, halfmoves));
    return XXH3_64bits_withSeed(game->moves, 2 * game->plies, start);
}

bool stored_game_has_valid_start(const StoredGame *game) {
    return packed_is_start(&game->start) || packed_is_valid(&game->start);
}

/* Returns where the next position's visits start. */
static const uint8_t *read_visits(const uint8_t *at, Visit visits[SAMPLE_MAX_VISITS]) {
    memset(visits, 0, SAMPLE_MAX_VISITS * sizeof *visits);
    memcpy(visits, at + 1, (size_t)*at * VISIT_BYTES);
    return at + 1 + *at * VISIT_BYTES;
}

/* Writes what a sample holds between its board and its visits; `blank` has what all share. */
static ALWAYS_INLINE void put_labels(Sample *sample, const Sample *blank, const StoredGame *game,
                                     size_t i, uint64_t moves, bool has_streams) {
    const size_t start = offsetof(Sample, best);
    memcpy((char *)sample + start, (const char *)blank + start, offsetof(Sample, visits) - start);
    sample->move = (Move)moves;
    sample->previous[0] = (Move)(moves >> 16);
    sample->previous[1] = (Move)(moves >> 32);
    if (!has_streams) return;
    sample->best = item(game->best, i, MOVE_NONE);
    sample->eval = (WhiteEval)item(game->evals, i, (uint16_t)EVAL_NONE);
    sample->clock_s = item(game->clocks, i, CLOCK_UNKNOWN);
}

/* Returns the end of the samples, or NULL. Inlined twice, as most games have no streams. */
static ALWAYS_INLINE char *replay(const StoredGame *restrict game, char *restrict out,
                                  size_t stride, bool has_streams) {
    const GameInfo *info = &game->info;
    const Sample blank = {.eval = EVAL_NONE,
                          .elo = {info->elo[WHITE], info->elo[BLACK]},
                          .clock_s = CLOCK_UNKNOWN,
                          .outcome = (uint8_t)info->outcome,
                          .speed = (uint8_t)info->speed};
    PackedBoard board;
    packed_copy(&board, &game->start);
    const uint8_t *visits = game->visits;
    uint64_t moves = 0; /* The latest in the lowest bits. */
    for (size_t i = 0; i < game->positions; i++) {
        Sample *sample = (Sample *)out;
        const bool has_move = !has_streams || game->plies > 0;
        __builtin_prefetch(out + PREFETCH_BYTES, 1);
        moves = moves << 16 | (has_move ? load_u16(game->moves + 2 * i) : MOVE_NONE);
        packed_copy(&sample->board, &board);
        put_labels(sample, &blank, game, i, moves, has_streams);
        if (has_streams && visits && stride > offsetof(Sample, visits)) {
            sample->visit_count = *visits;
            visits = read_visits(visits, sample->visits);
        }
        out += has_streams && game->hidden && game->hidden[i] ? 0 : stride;
        if (has_move && !packed_make(&board, (Move)moves)) return NULL;
    }
    return out;
}

bool stored_game_to_samples(const StoredGame *game, void *samples, size_t stride, size_t *count) {
    if (!stored_game_has_valid_start(game)) return false;
    const bool is_plain = game->plies > 0 && !streams_of(game);
    const char *end =
        is_plain ? replay(game, samples, stride, false) : replay(game, samples, stride, true);
    if (!end) return false;
    *count = (size_t)(end - (char *)samples) / stride;
    ((Sample *)samples)->starts_game = 1;
    if (stride == sizeof(Sample)) stored_game_add_contexts(game, samples);
    return true;
}

static bool labels_are_legal(const GameRecord *record, size_t i, const Board *board) {
    if (record->streams & STREAM_BEST && record->best[i] != MOVE_NONE &&
        !move_is_legal(board, record->best[i]))
        return false;
    for (size_t j = 0; record->streams & STREAM_VISITS && j < visit_count(record->visits[i]); j++)
        if (!move_is_legal(board, record->visits[i][j].move)) return false;
    return true;
}

bool stored_game_to_record(const StoredGame *game, GameRecord *record) {
    if (!stored_game_has_valid_start(game)) return false;
    record_clear(record);
    record->id = game->id;
    record->info = game->info;
    record->start = game->start;
    record->plies = game->plies;
    record_add_streams(record, streams_of(game));
    memcpy(record->moves, game->moves, 2 * game->plies);
    record->moves[game->plies] = MOVE_NONE;
    if (game->evals) memcpy(record->evals, game->evals, 2 * game->positions);
    if (game->clocks) memcpy(record->clocks_s, game->clocks, 2 * game->positions);
    if (game->best) memcpy(record->best, game->best, 2 * game->positions);
    if (game->hidden) memcpy(record->hidden, game->hidden, game->positions);

    Board board;
    packed_to_board(&record->start, &board);
    const uint8_t *visits = game->visits;
    for (size_t i = 0; i < game->positions; i++) {
        if (visits) visits = read_visits(visits, record->visits[i]);
        if (!labels_are_legal(record, i, &board)) return false;
        if (i == game->plies) break;
        if (!move_is_legal(&board, record->moves[i])) return false;
        board_make(&board, record->moves[i]);
    }
    return true;
}
