#include "match/journal.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/json.h"
#include "base/parse.h"

#define JOURNAL_FORMAT "plykiln-match"
#define MAX_LINE_BYTES (2 * MIB) /* Twice the longest game's. */

struct MatchJournal {
    FILE *stream; /* NULL until a new journal has its first game. */
    Path path;
    json_t *settings;
};

/* *value is NULL for a line that is not JSON. False at the end of the file. */
static bool read_line(FILE *stream, char *line, json_t **value) {
    *value = NULL;
    if (!fgets(line, MAX_LINE_BYTES, stream)) return false;
    *value = json_loads(line, 0, NULL);
    return true;
}

static Status check_header(const json_t *header, const json_t *settings, Error *err) {
    const char *format = json_string_value(json_object_get(header, "format"));
    const json_int_t version = json_integer_value(json_object_get(header, "version"));
    if (!format || strcmp(format, JOURNAL_FORMAT) != 0)
        return error_set(err, ERR_FORMAT, "not the journal of a match");
    if (version != JOURNAL_VERSION)
        return error_set(err, ERR_FORMAT, "has format version %lld, and this program reads %d",
                         version, JOURNAL_VERSION);
    const json_t *earlier = json_object_get(header, "settings");
    if (json_object_size(earlier) == 0) return error_set(err, ERR_FORMAT, "has no settings");
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)settings, key, value) {
        /* A journal from before a setting was recorded stays good. */
        const json_t *recorded = json_object_get(earlier, key);
        if (recorded && !json_equal(value, recorded))
            return error_set(err, ERR_FORMAT, "belongs to a match with another %s", key);
    }
    return OK;
}

static bool game_from_json(json_t *value, FinishedGame *game) {
    json_int_t number, plies;
    const char *cause;
    if (json_unpack(value, "{sI si sI ss si ss ss}", "game", &number, "half_points",
                    &game->half_points, "plies", &plies, "forfeit", &cause, "culprit",
                    &game->culprit, "reason", &game->reason, "pgn", &game->pgn) != 0)
        return false;
    const int forfeit = parse_choice(cause, forfeit_names);
    game->number = number;
    game->plies = plies;
    game->forfeit = (Forfeit)forfeit;
    return number >= 0 && plies >= 0 && plies <= INT32_MAX && forfeit >= 0 &&
           game->half_points >= 0 && game->half_points <= 2 &&
           (game->culprit == 0 || game->culprit == 1);
}

static Status replay(FILE *stream, char *line, const JournalOptions *options, Error *err) {
    Status status = OK;
    for (json_t *value; status == OK && read_line(stream, line, &value); json_decref(value)) {
        FinishedGame game;
        if (value && game_from_json(value, &game))
            status = options->on_game(options->context, &game, err);
    }
    return status == OK && ferror(stream) ? error_errno(err, "cannot read %s", options->path)
                                          : status;
}

/* *resumed is false if the journal has to be begun. */
static Status read_earlier_run(const JournalOptions *options, bool *resumed, Error *err) {
    *resumed = false;
    if (!path_exists(options->path)) return OK;
    FILE *stream = fopen(options->path, "re");
    if (!stream) return error_errno(err, "cannot open %s", options->path);
    char *line = malloc(MAX_LINE_BYTES);
    Status status = line ? OK : error_no_memory(err);
    if (status == OK) {
        json_t *header;
        read_line(stream, line, &header);
        *resumed = check_header(header, options->settings, err) == OK;
        json_decref(header);
        if (*resumed)
            status = replay(stream, line, options, err);
        else if (!options->replace)
            status = error_set(err, ERR_FORMAT,
                               "%s: %s; choose another --out, or start again with --force",
                               options->path, err->message);
    }
    free(line);
    fclose(stream);
    return status;
}

static Status begin(const MatchJournal *journal, Error *err) {
    AtomicFile file;
    TRY(atomic_file_open(&file, journal->path.text, err));
    const Status status =
        json_print_line(file.stream,
                        json_pack("{ss si sO}", "format", JOURNAL_FORMAT, "version",
                                  JOURNAL_VERSION, "settings", journal->settings),
                        err);
    if (status == OK) return atomic_file_commit(&file, err);
    atomic_file_abort(&file);
    return status;
}

static Status open_for_adding(MatchJournal *journal, Error *err) {
    journal->stream = fopen(journal->path.text, "a+e");
    if (!journal->stream) return error_errno(err, "cannot open %s", journal->path.text);
    /* A line that a kill cut short must not spoil the next. */
    const bool whole = fseek(journal->stream, -1, SEEK_END) == 0 && fgetc(journal->stream) == '\n';
    fseek(journal->stream, 0, SEEK_END);
    if (!whole) fputc('\n', journal->stream);
    return OK;
}

Status journal_open(const JournalOptions *options, MatchJournal **out, Error *err) {
    *out = NULL;
    bool resumed;
    TRY(read_earlier_run(options, &resumed, err));
    MatchJournal *journal = calloc(1, sizeof *journal);
    if (!journal) return error_no_memory(err);
    journal->settings = json_incref((json_t *)options->settings);
    Status status = path_format(&journal->path, err, "%s", options->path);
    if (status == OK && resumed) status = open_for_adding(journal, err);
    if (status == OK)
        *out = journal;
    else
        journal_close(journal);
    return status;
}

Status journal_add(MatchJournal *journal, const FinishedGame *game, Error *err) {
    if (!journal->stream) {
        TRY(begin(journal, err));
        TRY(open_for_adding(journal, err));
    }
    json_t *value = json_pack("{sI si sI ss si so so}", "game", (json_int_t)game->number,
                              "half_points", game->half_points, "plies", (json_int_t)game->plies,
                              "forfeit", forfeit_names[game->forfeit], "culprit", game->culprit,
                              "reason", json_text(game->reason), "pgn", json_text(game->pgn));
    TRY(error_prefix(err, json_print_line(journal->stream, value, err), "%s", journal->path.text));
    return fflush(journal->stream) == 0 ? OK
                                        : error_errno(err, "cannot write %s", journal->path.text);
}

void journal_close(MatchJournal *journal) {
    if (!journal) return;
    if (journal->stream) fclose(journal->stream);
    json_decref(journal->settings);
    free(journal);
}
