#include "pgn2bin/spool.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "shard/block.h"
#include "shard/scratch.h"

#define RELEASE_BYTES (64 * MIB)

typedef struct {
    uint64_t hash, offset;
} Copy;

struct Spool {
    FILE *file;
    uint64_t size, at;
    bool is_reading;
    Copy *copies;
    size_t copy_count, copy_capacity;
    Buffer bytes, copy_bytes, visits;
    GameRecord game, copy;
};

Status spool_open(const char *folder, Spool **out, Error *err) {
    if (!(*out = calloc(1, sizeof **out))) return error_no_memory(err);
    return scratch_file_open(folder, &(*out)->file, err);
}

void spool_close(Spool *spool) {
    if (!spool) return;
    if (spool->file) fclose(spool->file);
    free(spool->copies);
    buffer_free(&spool->bytes);
    buffer_free(&spool->copy_bytes);
    buffer_free(&spool->visits);
    free(spool);
}

static Status cannot_hold(Error *err) {
    return error_errno(err, "cannot hold the games for --dedupe or --balance on disk");
}

Status spool_add(Spool *spool, SpooledGame entry, const StoredGame *game, Error *err) {
    if (entry.is_copy) {
        TRY(array_reserve(&spool->copies, &spool->copy_capacity, spool->copy_count + 1,
                          sizeof(Copy), err));
        spool->copies[spool->copy_count++] = (Copy){entry.judgement.hash, spool->size};
    }
    buffer_truncate(&spool->bytes, 0);
    buffer_extend(&spool->bytes, sizeof entry);
    stored_game_append(&spool->bytes, game);
    TRY(buffer_status(&spool->bytes, err));
    entry.size = (uint32_t)(spool->bytes.size - sizeof entry);
    memcpy(spool->bytes.data, &entry, sizeof entry);
    spool->size += spool->bytes.size;
    return fwrite_unlocked(spool->bytes.data, spool->bytes.size, 1, spool->file) == 1
               ? OK
               : cannot_hold(err);
}

static int compare_copies(const void *first, const void *second) {
    const Copy *a = first, *b = second;
    return a->hash != b->hash ? (a->hash > b->hash) - (a->hash < b->hash)
                              : (a->offset > b->offset) - (a->offset < b->offset);
}

static size_t find_first_copy(const Spool *spool, uint64_t hash) {
    size_t low = 0;
    for (size_t high = spool->copy_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (spool->copies[middle].hash < hash)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int count_labels(const GameRecord *game, size_t i) {
    return game->hidden[i] ? -1
                           : (game->evals[i] != EVAL_NONE) + (game->best[i] != MOVE_NONE) +
                                 (game->visits[i][0].count > 0);
}

static void gain_labels(GameRecord *game, const GameRecord *copy) {
    for (size_t i = 0; i < record_positions(game); i++) {
        const bool prefers_copy = count_labels(copy, i) > count_labels(game, i);
        if (copy->hidden[i]) continue;
        game->hidden[i] = 0;
        if (copy->evals[i] != EVAL_NONE && (prefers_copy || game->evals[i] == EVAL_NONE))
            game->evals[i] = copy->evals[i];
        if (copy->best[i] != MOVE_NONE && (prefers_copy || game->best[i] == MOVE_NONE))
            game->best[i] = copy->best[i];
        if (copy->visits[i][0].count > 0 && (prefers_copy || game->visits[i][0].count == 0))
            memcpy(game->visits[i], copy->visits[i], sizeof *game->visits);
    }
    if (game->info.outcome == OUTCOME_UNKNOWN) game->info.outcome = copy->info.outcome;
}

static Status unpack(const StoredGame *stored, GameRecord *game, Error *err) {
    if (!stored_game_to_record(stored, game))
        return error_set(
            err, ERR_FORMAT,
            "a data set holds an illegal move or position; see plykiln-pgn2bin verify");
    record_add_streams(game, STREAM_EVALS | STREAM_BEST | STREAM_HIDDEN | STREAM_VISITS);
    return OK;
}

static uint8_t *make_room(Buffer *bytes, size_t size) {
    buffer_truncate(bytes, 0);
    return buffer_extend(bytes, size);
}

static Status read_copy(Spool *spool, uint64_t offset, Error *err) {
    SpooledGame entry;
    StoredGame stored;
    TRY(shard_read_at(fileno(spool->file), &entry, sizeof entry, offset, err));
    uint8_t *bytes = make_room(&spool->copy_bytes, entry.size);
    if (!bytes) return error_no_memory(err);
    TRY(shard_read_at(fileno(spool->file), bytes, entry.size, offset + sizeof entry, err));
    return stored_game_parse(bytes, entry.size, &stored) ? unpack(&stored, &spool->copy, err)
                                                         : cannot_hold(err);
}

static Status add_copies(Spool *spool, uint64_t hash, StoredGame *game, Error *err) {
    size_t i = find_first_copy(spool, hash);
    if (i == spool->copy_count || spool->copies[i].hash != hash) return OK;
    TRY(unpack(game, &spool->game, err));
    for (; i < spool->copy_count && spool->copies[i].hash == hash; i++) {
        if (spool->copies[i].offset < spool->at)
            continue; /* Of a game that was seen and forgotten. */
        TRY(read_copy(spool, spool->copies[i].offset, err));
        if (spool->copy.plies == spool->game.plies) gain_labels(&spool->game, &spool->copy);
    }
    stored_game_view(&spool->game, &spool->visits, game);
    return buffer_status(&spool->visits, err);
}

/* Gives the disk back as it goes, where the file system can, so that the output has the room. */
static Status read_next(Spool *spool, SpooledGame *entry, StoredGame *game, Error *err) {
    if (fread_unlocked(entry, sizeof *entry, 1, spool->file) != 1) return cannot_hold(err);
    uint8_t *bytes = make_room(&spool->bytes, entry->size);
    if (!bytes) return error_no_memory(err);
    if (fread_unlocked(bytes, entry->size, 1, spool->file) != 1 ||
        !stored_game_parse(bytes, entry->size, game))
        return cannot_hold(err);
    const uint64_t before = spool->at;
    spool->at += sizeof *entry + entry->size;
    if (before / RELEASE_BYTES != spool->at / RELEASE_BYTES)
        fallocate(fileno(spool->file), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  (off_t)before);
    return OK;
}

Status spool_next(Spool *spool, SpooledGame *entry, StoredGame *game, bool *found, Error *err) {
    if (!spool->is_reading) {
        if (fflush(spool->file) != 0 || fseek(spool->file, 0, SEEK_SET) != 0)
            return cannot_hold(err);
        if (spool->copies) qsort(spool->copies, spool->copy_count, sizeof(Copy), compare_copies);
        spool->is_reading = true;
    }
    for (*found = false; !*found && spool->at < spool->size; *found = !entry->is_copy)
        TRY(read_next(spool, entry, game, err));
    return *found ? add_copies(spool, entry->judgement.hash, game, err) : OK;
}
