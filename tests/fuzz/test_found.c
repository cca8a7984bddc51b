/* Replays the fuzzers' seeds, which include every input that has ever broken a reader. */
#include <glob.h>

#include "tests/fuzz/support/inputs.h"
#include "tests/fuzz/support/properties.h"
#include "tests/support/test.h"

static void replay(const char *pattern, void (*check)(const uint8_t *, size_t)) {
    glob_t files;
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        Buffer bytes = {0};
        Error err;
        ASSERT_OK(file_read_all(files.gl_pathv[i], MIB, &bytes, &err), err);
        check((const uint8_t *)buffer_text(&bytes), bytes.size);
        buffer_free(&bytes);
    }
    globfree(&files);
}

static void readers_keep_their_properties(void **state) {
    (void)state;
    replay("tests/fuzz/seeds/pgn/*", check_pgn_reader);
    replay("tests/fuzz/seeds/fen/*", check_fen_reader);
    replay("tests/fuzz/seeds/san/*", check_san_reader);
    replay("tests/fuzz/seeds/shard/*", check_shard_reader);
    replay("tests/fuzz/seeds/records/*", check_record_readers);
    replay("tests/fuzz/seeds/rows/*", check_row_readers);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(readers_keep_their_properties)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
