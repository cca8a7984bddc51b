#include "engine/selfplay/journal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/bytes.h"
#include "base/memory.h"

#define FORMAT_NAME "plykiln-selfplay"
enum { VERSION = 1, FRAME_BYTES = 12, MAX_HEADER_BYTES = 1 << 16, MAX_GAME_BYTES = 1 << 21 };

Status selfplay_journal_path(const char *output, Path *path, Error *err) {
    size_t length = strlen(output);
    while (length > 1 && output[length - 1] == '/') length--;
    return path_format(path, err, "%.*s" JOURNAL_SUFFIX, (int)length, output);
}

static Status add_entry(SelfplayJournal *j, uint64_t number, size_t bytes, Error *err) {
    TRY(array_reserve(&j->entries, &j->capacity, j->count + 1, sizeof *j->entries, err));
    j->entries[j->count++] = (JournalEntry){(int64_t)number, j->size};
    j->size += bytes;
    return OK;
}

/* The game at the stream's position. False at the end, and where a write was cut short. */
static bool read_game(SelfplayJournal *j, StoredGame *game) {
    uint8_t frame[FRAME_BYTES];
    if (fread(frame, sizeof frame, 1, j->stream) != 1) return false;
    const size_t size = load_u32(frame);
    buffer_truncate(&j->bytes, 0);
    uint8_t *bytes = size <= MAX_GAME_BYTES ? buffer_extend(&j->bytes, size) : NULL;
    return bytes && fread(bytes, size, 1, j->stream) == 1 &&
           XXH3_64bits(bytes, size) == load_u64(frame + sizeof(uint32_t)) &&
           stored_game_parse(bytes, size, game);
}

static Status check_header(const SelfplayJournal *j, const json_t *header, json_t *settings,
                           Error *err) {
    const char *format = json_string_value(json_object_get(header, "format"));
    if (!format || strcmp(format, FORMAT_NAME) != 0)
        return error_set(err, ERR_FORMAT, "%s is in the way, and is not self-play's; move it",
                         j->path.text);
    if (json_integer_value(json_object_get(header, "version")) != VERSION)
        return error_set(err, ERR_UNSUPPORTED, "%s is from a newer plykiln; resume it with that",
                         j->path.text);
    const char *key;
    json_t *value;
    json_object_foreach(settings, key, value) {
        if (!json_equal(value, json_object_get(json_object_get(header, "settings"), key)))
            return error_set(err, ERR_IO,
                             "%s holds the games of a run with a different %s; repeat that run's "
                             "command to resume it, or use --force to start again",
                             j->path.text, key);
    }
    return OK;
}

/* Leaves j->size at 0 if the file is to be started afresh. */
static Status read_header(SelfplayJournal *j, json_t *settings, bool force, Error *err) {
    char *line = buffer_extend(&j->bytes, MAX_HEADER_BYTES);
    if (!line) return error_no_memory(err);
    if (!fgets(line, MAX_HEADER_BYTES, j->stream)) return OK;
    json_t *header = json_loads(line, 0, NULL);
    const Status status = check_header(j, header, settings, err);
    json_decref(header);
    if (status == OK) j->size = strlen(line);
    return status == ERR_IO && force ? OK : status;
}

static Status write_header(SelfplayJournal *j, json_t *settings, Error *err) {
    TRY(json_print_line(j->stream,
                        json_pack("{s:s, s:i, s:O}", "format", FORMAT_NAME, "version", VERSION,
                                  "settings", settings),
                        err));
    if (fflush(j->stream) != 0) return error_errno(err, "%s", j->path.text);
    j->size = (uint64_t)ftello(j->stream);
    return OK;
}

static Status read_all(SelfplayJournal *j, json_t *settings, bool force, Error *err) {
    TRY(read_header(j, settings, force, err));
    for (StoredGame game; j->size > 0 && read_game(j, &game);)
        TRY(add_entry(j, game.id.number, FRAME_BYTES + j->bytes.size, err));
    TRY(buffer_status(&j->bytes, err));
    if (ferror(j->stream) || ftruncate(fileno(j->stream), (off_t)j->size) != 0 ||
        fseeko(j->stream, (off_t)j->size, SEEK_SET) != 0)
        return error_errno(err, "%s", j->path.text);
    selfplay_journal_sort(j);
    return j->size > 0 ? OK : write_header(j, settings, err);
}

Status selfplay_journal_open(SelfplayJournal *j, const Path *path, json_t *settings, bool force,
                             Error *err) {
    *j = (SelfplayJournal){*path};
    if (!(j->stream = fopen(path->text, "a+e"))) return error_errno(err, "%s", path->text);
    rewind(j->stream);
    const Status status = flock(fileno(j->stream), LOCK_EX | LOCK_NB) == 0
                              ? read_all(j, settings, force, err)
                              : error_set(err, ERR_IO, "another run is writing %s", path->text);
    if (status == OK) return OK;
    /* Not ours to remove. */
    fclose(j->stream);
    j->stream = NULL;
    return status;
}

void selfplay_journal_close(SelfplayJournal *j, bool is_done) {
    if (j->stream && (is_done || j->count == 0)) unlink(j->path.text);
    if (j->stream) fclose(j->stream);
    free(j->entries);
    buffer_free(&j->bytes);
}

Status selfplay_journal_add(SelfplayJournal *j, const GameRecord *record, Error *err) {
    buffer_truncate(&j->bytes, 0);
    buffer_extend(&j->bytes, FRAME_BYTES);
    stored_game_encode(&j->bytes, record);
    TRY(buffer_status(&j->bytes, err));
    const size_t size = j->bytes.size - FRAME_BYTES;
    store_u32(j->bytes.data, (uint32_t)size);
    store_u64(j->bytes.data + sizeof(uint32_t), XXH3_64bits(j->bytes.data + FRAME_BYTES, size));
    if (fwrite(j->bytes.data, j->bytes.size, 1, j->stream) != 1 || fflush(j->stream) != 0)
        return error_errno(err, "%s", j->path.text);
    return add_entry(j, record->id.number, j->bytes.size, err);
}

static int by_number(const void *a, const void *b) {
    const JournalEntry *x = a, *y = b;
    return (x->number > y->number) - (x->number < y->number);
}

void selfplay_journal_sort(SelfplayJournal *j) {
    if (j->count > 0) qsort(j->entries, j->count, sizeof *j->entries, by_number);
}

Status selfplay_journal_read(SelfplayJournal *j, size_t index, StoredGame *game, Error *err) {
    if (fseeko(j->stream, (off_t)j->entries[index].offset, SEEK_SET) == 0 && read_game(j, game))
        return OK;
    return error_set(err, ERR_IO, "%s has changed since it was written", j->path.text);
}
