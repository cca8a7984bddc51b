#include "chess/record.h"

#include <stdlib.h>
#include <string.h>

GameInfo game_info_unknown(void) {
    return (GameInfo){.base_s = TIME_UNKNOWN, .increment_s = TIME_UNKNOWN};
}

GameRecord *record_create(void) {
    GameRecord *record = malloc(sizeof *record);
    if (record) record_clear(record);
    return record;
}

void record_clear(GameRecord *record) {
    record->info = game_info_unknown();
    game_id_set_number(&record->id, 0);
    packed_start(&record->start);
    record->plies = 0;
    record->streams = 0;
    record->moves[0] = MOVE_NONE;
}

static void set_unknown(GameRecord *record, unsigned streams, size_t index) {
    if (streams & STREAM_EVALS) record->evals[index] = EVAL_NONE;
    if (streams & STREAM_CLOCKS) record->clocks_s[index] = CLOCK_UNKNOWN;
    if (streams & STREAM_BEST) record->best[index] = MOVE_NONE;
    if (streams & STREAM_HIDDEN) record->hidden[index] = 0;
    if (streams & STREAM_VISITS) memset(record->visits[index], 0, sizeof *record->visits);
}

void record_add_streams(GameRecord *record, unsigned streams) {
    const unsigned added = streams & ~record->streams;
    if (!added) return;
    for (size_t i = 0; i <= record->plies; i++) set_unknown(record, added, i);
    record->streams |= added;
}

bool record_push(GameRecord *record, Move move) {
    if (record->plies == RECORD_MAX_PLIES) return false;
    record->moves[record->plies++] = move;
    record->moves[record->plies] = MOVE_NONE;
    set_unknown(record, record->streams, record->plies);
    return true;
}

void visits_insert(Visit visits[SAMPLE_MAX_VISITS], Visit visit) {
    int place = SAMPLE_MAX_VISITS;
    for (; place > 0 && visits[place - 1].count < visit.count; place--)
        if (place < SAMPLE_MAX_VISITS) visits[place] = visits[place - 1];
    if (place < SAMPLE_MAX_VISITS) visits[place] = visit;
}

const char *outcome_text(Outcome outcome) {
    static const char *const texts[] = {"*", "1-0", "1/2-1/2", "0-1"};
    return texts[outcome];
}

const char *speed_name(Speed speed) {
    static const char *const names[SPEED_COUNT] = {
        "unknown", "ultrabullet", "bullet", "blitz", "rapid", "classical", "correspondence"};
    return names[speed];
}
