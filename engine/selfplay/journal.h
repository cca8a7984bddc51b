/* journal.h: the file in which an unfinished run keeps each game as it ends, so that however the
 * run stops, the same command goes on from there. One thread at a time may use it.
 *
 * A line of JSON gives the version and the settings. Each game is then a u32 size, a u64 XXH3 of
 * its bytes, and the game as shards store it, with its number for an id. */
#pragma once
#include "base/file.h"
#include "base/json.h"
#include "shard/game.h"

#define JOURNAL_SUFFIX ".unfinished"

typedef struct {
    int64_t number;
    uint64_t offset;
} JournalEntry;

typedef struct {
    Path path;
    FILE *stream;
    uint64_t size;
    JournalEntry *entries;
    size_t count, capacity;
    Buffer bytes;
} SelfplayJournal;

/* Where the journal of that output is. */
MUST_CHECK Status selfplay_journal_path(const char *output, Path *path, Error *err);
/* Locks the journal and reads its games, in order of number, or starts one. One that has other
 * settings is refused or, with `force`, emptied. Close it even if this fails. */
MUST_CHECK Status selfplay_journal_open(SelfplayJournal *journal, const Path *path,
                                        json_t *settings, bool force, Error *err);
/* Removes the file if the run is done with it, or it holds no game. */
void selfplay_journal_close(SelfplayJournal *journal, bool is_done);

MUST_CHECK Status selfplay_journal_add(SelfplayJournal *journal, const GameRecord *record,
                                       Error *err);
void selfplay_journal_sort(SelfplayJournal *journal); /* By number. */
/* The game lasts until the next call. */
MUST_CHECK Status selfplay_journal_read(SelfplayJournal *journal, size_t index, StoredGame *game,
                                        Error *err);
