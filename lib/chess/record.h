/* record.h: a game as it is read from PGN or CSV and stored in a shard. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "chess/identity.h"
#include "chess/sample.h"

enum { RECORD_MAX_PLIES = 16384 };

/* Lichess's classes, by base time plus 40 increments. */
typedef enum {
    SPEED_UNKNOWN,
    SPEED_ULTRABULLET,
    SPEED_BULLET,
    SPEED_BLITZ,
    SPEED_RAPID,
    SPEED_CLASSICAL,
    SPEED_CORRESPONDENCE,
    SPEED_COUNT
} Speed;

typedef struct {
    Outcome outcome;
    Speed speed;
    uint16_t elo[2];              /* By Color; ELO_UNKNOWN if not given. */
    uint32_t date;                /* yyyymmdd, with 0 for each unknown part. */
    uint16_t base_s, increment_s; /* TIME_UNKNOWN if not given. */
    uint32_t players[2];          /* By Color: player_hash() of the name. */
    bool is_bot[2];
    bool is_excerpt; /* Other records with this id may hold other positions of the same game. */
} GameInfo;

/* The optional per-position arrays. One whose bit is clear in `streams` holds nothing. */
enum {
    STREAM_EVALS = 1,
    STREAM_CLOCKS = 2,
    STREAM_BEST = 4,
    STREAM_HIDDEN = 8,
    STREAM_VISITS = 16,
};

/* Index i of each array speaks of the position before move i. A record with no move is a lone
 * position, which has index 0. At 700 KB it belongs on the heap: see record_create(). */
typedef struct {
    GameInfo info;
    GameId id;
    PackedBoard start;
    size_t plies;
    unsigned streams;
    Move moves[RECORD_MAX_PLIES + 1];
    WhiteEval evals[RECORD_MAX_PLIES + 1];
    uint16_t clocks_s[RECORD_MAX_PLIES + 1]; /* The mover's clock after move i. */
    Move best[RECORD_MAX_PLIES + 1];
    uint8_t hidden[RECORD_MAX_PLIES + 1]; /* 1: only replayed, never delivered as a sample. */
    Visit visits[RECORD_MAX_PLIES + 1][SAMPLE_MAX_VISITS]; /* A count of 0 ends the list. */
} GameRecord;

GameRecord *record_create(void); /* NULL without memory. Release it with free(). */
/* An empty game from the usual start position, with nothing known of it. */
void record_clear(GameRecord *record);
/* Switches streams on; those that were off are filled with "unknown" up to index `plies`. */
void record_add_streams(GameRecord *record, unsigned streams);
/* Appends a move, with "unknown" for the position after it. False at RECORD_MAX_PLIES. */
bool record_push(GameRecord *record, Move move);

static inline size_t record_positions(const GameRecord *record) {
    return record->plies > 0 ? record->plies : 1;
}

/* Puts a visit in its place by count. The least visited falls off a full list. */
void visits_insert(Visit visits[SAMPLE_MAX_VISITS], Visit visit);

GameInfo game_info_unknown(void);
const char *outcome_text(Outcome outcome); /* "1-0", "1/2-1/2", "0-1" or "*" */
const char *speed_name(Speed speed);       /* "bullet", ...; "unknown" */
