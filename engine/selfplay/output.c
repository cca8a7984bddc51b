#include "engine/selfplay/output.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/rng.h"
#include "chess/pgn.h"

bool output_is_stream(const char *path) {
    struct stat info;
    return strcmp(path, "-") == 0 || strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
           (stat(path, &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode));
}

static bool is_pgn(const char *path) {
    if (path_is_dir(path) || path_has_suffix(path, "/")) return false;
    return output_is_stream(path) || path_exists(path) || strcasestr(path_basename(path), ".pgn");
}

Status output_check(const char *path, bool may_replace, Error *err) {
    if (is_pgn(path)) return file_refuse_overwrite(path, may_replace, err);
    ShardFolder folder;
    const Status status =
        folder_open(&folder, path, may_replace ? FOLDER_CONTINUE : FOLDER_NEW, err);
    folder_close(&folder);
    return status;
}

Status output_open(SelfplayOutput *o, OutputOptions options, Error *err) {
    *o = (SelfplayOutput){options};
    if (!is_pgn(options.path))
        return shard_writer_open(options.path, FOLDER_REPLACE, SHARD_DEFAULT_BYTES, &o->shards,
                                 err);
    if (!(o->record = record_create())) return error_no_memory(err);
    return atomic_file_open(&o->file, options.path, err);
}

static Status add_pgn(SelfplayOutput *o, const StoredGame *game, Error *err) {
    char round[GAME_ID_SIZE];
    if (!stored_game_to_record(game, o->record))
        return error_set(err, ERR_FORMAT, "game %s is damaged", game_id_text(&game->id, round));
    const PgnTag tags[] = {{"Event", "Self-play"},
                           {"Round", game_id_text(&game->id, round)},
                           {"White", o->options.player},
                           {"Black", o->options.player}};
    buffer_truncate(&o->text, 0);
    TRY(pgn_write(&o->text, o->record, tags, COUNT_OF(tags), NULL, err));
    if (fwrite(o->text.data, o->text.size, 1, o->file.stream) == 1) return OK;
    return error_errno(err, "%s", o->options.path);
}

Status output_add(SelfplayOutput *o, const StoredGame *game, Error *err) {
    o->games++;
    o->positions += (int64_t)game->plies;
    o->outcomes[game->info.outcome]++;
    if (!o->shards) return add_pgn(o, game, err);
    /* By its moves and by no seed, so that copies of a game stay on one side in every run. */
    Rng rng = rng_seeded(1, stored_game_hash(game));
    const Split split = rng_uniform(&rng) < o->options.val_fraction ? SPLIT_VAL : SPLIT_TRAIN;
    return shard_writer_add(o->shards, split, game, err);
}

Status output_commit(SelfplayOutput *o, Error *err) {
    return o->shards ? shard_writer_commit(o->shards, true, o->options.origin, err)
                     : atomic_file_commit(&o->file, err);
}

void output_close(SelfplayOutput *o) {
    shard_writer_close(o->shards);
    atomic_file_abort(&o->file);
    free(o->record);
    buffer_free(&o->text);
}
