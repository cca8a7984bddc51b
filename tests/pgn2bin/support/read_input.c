#include "tests/pgn2bin/support/read_input.h"

#include "base/parse.h"
#include "pgn2bin/formats/input_files.h"

Status read_input(const char *path, const char *format, Buffer *games, Buffer *messages,
                  Error *err) {
    /* Kept between calls, as a fuzzer makes thousands a second. */
    static const Filter filter = {.sample = 1};
    static ReadOptions options = {.pawn_value = 100};
    static ParseThread thread = {&filter, &options};
    static InputBatch batch;
    options.format = format ? parse_choice(format, format_names) : -1;
    InputFiles files = {&(char *){(char *)path}, 1, 1, &options};
    Status status = input_files_check(&files, false, err);
    for (bool found = true;
         status == OK && (status = input_files_take(&files, &batch, &found, err)) == OK && found;) {
        status = batch_parse(&batch, &thread, err);
        buffer_append(games, batch.games.data, batch.games.size);
        buffer_append(messages, batch.messages.data, batch.messages.size);
    }
    input_files_close(&files);
    return status;
}
