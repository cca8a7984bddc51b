/* The rules of chess and PGN, so that no client needs its own. */
#include <stdlib.h>
#include <string.h>

#include "chess/pgn_moves.h"
#include "engine/core/game_pgn.h"
#include "engine/serve/describe.h"
#include "engine/serve/service.h"

enum { MAX_PGN_BYTES = 1 << 18, MAX_PGN_UPLOADS = 64 };

#define TAG_PARAMETERS "Event Site Date White Black WhiteElo BlackElo"

static const struct {
    const char *name;
    PgnTagName id;
} kept_tags[] = {
    {"Event", TAG_EVENT},        {"Site", TAG_SITE},   {"Date", TAG_DATE},
    {"White", TAG_WHITE},        {"Black", TAG_BLACK}, {"WhiteElo", TAG_WHITE_ELO},
    {"BlackElo", TAG_BLACK_ELO},
};

static Status get_game(void *state, Request *request, Reply *reply, Error *err) {
    (void)state;
    Game game = {0};
    Status status = question_read_game(request, &game, err);
    if (status == OK) status = reply_json(reply, describe_game(&game), err);
    game_free(&game);
    return status;
}

static Status get_pgn(void *state, Request *request, Reply *reply, Error *err) {
    (void)state;
    PgnTag tags[COUNT_OF(kept_tags)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(kept_tags); i++) {
        const char *value = request_text(request, kept_tags[i].name);
        if (value) tags[count++] = (PgnTag){kept_tags[i].name, value};
    }
    const char *result = request_text(request, "Result");
    const Outcome outcome = pgn_parse_outcome(span_of(result ? result : "*"));
    if (result && strcmp(result, outcome_text(outcome)) != 0)
        return error_set(err, ERR_USAGE, "Result takes 1-0, 0-1, 1/2-1/2 or *, not '%.40s'",
                         result);
    Game game = {0};
    Status status = question_read_game(request, &game, err);
    if (status == OK) status = game_write_pgn(&reply->body, &game, outcome, tags, count, err);
    reply->content_type = "application/x-chess-pgn; charset=utf-8";
    game_free(&game);
    return status;
}

typedef struct {
    Buffer text;
    size_t size; /* Without the padding. */
    PgnParser *parser;
    GameRecord *record;
    Game game;
    json_t *answer;
} Import;

/* Makes the text as the PGN scanner wants it: no byte order mark, LF line ends, and padding. */
static void copy_text(Import *import, const Buffer *body) {
    const char *bytes = buffer_text(body);
    for (size_t i = strncmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < body->size; i++)
        if (bytes[i] != '\r' || bytes[i + 1] != '\n')
            buffer_putc(&import->text, bytes[i] == '\r' ? '\n' : bytes[i] ? bytes[i] : ' ');
    buffer_putc(&import->text, '\n');
    import->size = import->text.size;
    buffer_append(&import->text, (char[PGN_PADDING]){0}, PGN_PADDING);
}

static json_t *describe_tag_value(TextSpan span) {
    Buffer plain = {0};
    for (size_t i = 0; i < span.length; i++) {
        const bool has_next = i + 1 < span.length;
        i += span.text[i] == '\\' && has_next && strchr("\\\"", span.text[i + 1]);
        buffer_putc(&plain, span.text[i]);
    }
    json_t *value = json_text(buffer_text(&plain));
    buffer_free(&plain);
    return value;
}

static json_t *describe_tags(const PgnTags *tags, Outcome outcome) {
    json_t *object = json_pack("{ss}", "Result", outcome_text(outcome));
    for (size_t i = 0; i < COUNT_OF(kept_tags); i++) {
        const TextSpan value = tags->value[kept_tags[i].id];
        if (!value.text) continue;
        object =
            describe_both(object, json_pack("{so}", kept_tags[i].name, describe_tag_value(value)));
    }
    return object;
}

static Status replay(const GameRecord *record, Game *game, Error *err) {
    if (record->plies > QUESTION_MAX_PLIES)
        return error_set(err, ERR_FORMAT, "the game is longer than %d plies", QUESTION_MAX_PLIES);
    Board start;
    packed_to_board(&record->start, &start);
    TRY(game_reset(game, &start, err));
    for (size_t i = 0; i < record->plies; i++) TRY(game_push(game, record->moves[i], err));
    return OK;
}

static Status read_first_game(void *context, int worker, Error *err) {
    (void)worker;
    Import *import = context;
    TRY(buffer_status(&import->text, err));
    if (!(import->parser = pgn_parser_create()) || !(import->record = record_create()))
        return error_no_memory(err);
    const char *text = import->text.data;
    PgnCursor cursor = pgn_cursor(text, import->size);
    PgnTags tags, next_tags;
    if (!pgn_next_game(&cursor, &tags))
        return error_set(err, ERR_FORMAT, "no game found: PGN starts with a [tag] or with 1.");
    const GameInfo info = pgn_game_info(&tags);
    PgnVerdict verdict;
    pgn_parse_game(import->parser, &cursor, &tags, &info, import->record, &verdict);
    if (verdict.fault != PGN_SOUND)
        return error_set(err, ERR_FORMAT, "line %zu: %s",
                         1 + pgn_count_lines(text, (size_t)(verdict.where - text)),
                         verdict.cause.message);
    TRY(replay(import->record, &import->game, err));
    import->answer = describe_both(describe_game(&import->game),
                                   json_pack("{so sb}", "tags",
                                             describe_tags(&tags, import->record->info.outcome),
                                             "more_games", pgn_next_game(&cursor, &next_tags)));
    return OK;
}

static Status post_pgn(void *state, Request *request, Reply *reply, Error *err) {
    Import import = {0};
    copy_text(&import, request_body(request));
    Status status = pool_run(((Service *)state)->quick_pool, read_first_game, &import, err);
    if (status == OK) status = reply_json(reply, import.answer, err);
    buffer_free(&import.text);
    free(import.parser);
    free(import.record);
    game_free(&import.game);
    return status;
}

const Route game_routes[] = {
    {"GET", "/game", get_game, GAME_PARAMETERS},
    {"GET", "/pgn", get_pgn, GAME_PARAMETERS " " TAG_PARAMETERS " Result"},
    {"POST", "/pgn", post_pgn, .max_body_bytes = MAX_PGN_BYTES, .max_active = MAX_PGN_UPLOADS},
    {0},
};
