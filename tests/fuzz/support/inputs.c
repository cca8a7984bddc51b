#include "tests/fuzz/support/inputs.h"

#include <string.h>

#include "base/bytes.h"
#include "pgn2bin/formats/export.h"
#include "pgn2bin/formats/lc0_record.h"
#include "shard/game.h"
#include "tests/fuzz/support/properties.h"
#include "tests/pgn2bin/support/read_input.h"

/* Every game is legal. Returns how many positions they show. */
static uint64_t check_games(const Buffer *games, void (*write)(Export *, const GameRecord *),
                            Export *export) {
    static GameRecord game;
    uint64_t positions = 0;
    StoredGame stored;
    for (size_t at = 0; at < games->size; at += stored.size) {
        REQUIRE(stored_game_parse((const uint8_t *)games->data + at, games->size - at, &stored));
        REQUIRE(stored_game_to_record(&stored, &game));
        positions += stored_game_counts(&stored).positions;
        if (write) write(export, &game);
    }
    return positions;
}

/* Whatever is read can be written in another format, and all of that reads back without complaint.
 */
static void check_input(const void *data, size_t size, const char *format) {
    static const struct {
        const char *name;
        void (*write)(Export *, const GameRecord *);
    } writers[] = {{"binpack", binpack_write}, {"bullet", bullet_write}, {"viri", viri_write}};
    const size_t writer = size % COUNT_OF(writers);
    Buffer games = {0}, again = {0}, messages = {0};
    Export export = {.fills = true, .pawn_value = 100};
    Error err;
    const Status status = read_input(fuzz_file(data, size), format, &games, &messages, &err);
    REQUIRE(status != ERR_MEMORY);
    check_games(&games, writers[writer].write, &export);
    binpack_flush(&export);
    buffer_truncate(&messages, 0);
    if (export.written > 0)
        REQUIRE(read_input(fuzz_file(export.out.data, export.out.size), writers[writer].name,
                           &again, &messages, &err) == OK);
    REQUIRE(check_games(&again, NULL, NULL) == export.written && messages.size == 0);
    Buffer *buffers[] = {&games, &again, &messages, &export.out, &export.pending};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}

/* A record of lc0's is too large to mutate well, so the data is only what follows its shares, which
 * are made by repeating that. */
static void check_lc0(const uint8_t *data, size_t size) {
    const size_t head = offsetof(Lc0Record, planes), tail = sizeof(Lc0Record) - head;
    Buffer records = {0};
    for (size_t at = 0; at < size; at += tail) {
        const size_t given = MIN(tail, size - at);
        uint8_t *record = buffer_extend(&records, head + given);
        REQUIRE(record);
        for (size_t i = 0; i < head; i += given)
            memcpy(record + i, data + at, MIN(given, head - i));
        memcpy(record + head, data + at, given);
        store_u32(record, 6);
        store_u32(record + 4, 1 + data[size - 1] % 2);
    }
    check_input(buffer_text(&records), records.size, "lc0");
    buffer_free(&records);
}

void check_record_readers(const uint8_t *data, size_t size) {
    static const char *const names[] = {"binpack", "bullet", "viri", "marlin", "lc0", NULL};
    if (size == 0) return;
    const size_t choice = data[0] % (COUNT_OF(names) + 1);
    if (choice == COUNT_OF(names))
        check_lc0(data + 1, size - 1);
    else
        check_input(data + 1, size - 1, names[choice]);
}

void check_row_readers(const uint8_t *data, size_t size) { check_input(data, size, NULL); }
