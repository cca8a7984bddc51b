#include <stdlib.h>

#include "base/bytes.h"
#include "model/checkpoint.h"
#include "tests/support/test.h"

static Error err;

static Path write_example(void) {
    Checkpoint checkpoint = {.step = 12, .state = strdup("{\"note\": \"caf\xC3\xA9\"}")};
    ASSERT_OK(config_parse("[model]\nname = example\n", "text", NULL, 0, &checkpoint.config, &err),
              err);
    const int64_t dims[] = {2, 3, 1, 4};
    float *values;
    ASSERT_OK(
        weights_add(&checkpoint.groups[CHECKPOINT_WEIGHTS], "a.weight", 4, dims, &values, &err),
        err);
    for (int i = 0; i < 24; i++) values[i] = (float)i / 7;
    const Path path = test_path("example.h5");
    ASSERT_OK(checkpoint_write(&checkpoint, path.text, &err), err);
    checkpoint_free(&checkpoint);
    return path;
}

static Buffer example_bytes(void) {
    Buffer bytes = {0};
    ASSERT_OK(file_read_all(write_example().text, MIB, &bytes, &err), err);
    return bytes;
}

static Status read_bytes(const void *bytes, size_t size) {
    Checkpoint checkpoint;
    const Status status =
        checkpoint_read(test_file("changed.h5", bytes, size).text, &checkpoint, &err);
    checkpoint_free(&checkpoint);
    return status;
}

static void reads_back_what_it_wrote(void **state) {
    (void)state;
    Checkpoint checkpoint;
    ASSERT_OK(checkpoint_read(write_example().text, &checkpoint, &err), err);
    assert_int_equal(checkpoint.step, 12);
    assert_string_equal(config_name(checkpoint.config), "example");
    assert_string_equal(checkpoint.state, "{\"note\": \"caf\xC3\xA9\"}");
    assert_int_equal(checkpoint.groups[CHECKPOINT_OPTIMIZER].count, 0);
    const Weight *tensor = weights_find(checkpoint_playing_weights(&checkpoint), "a.weight");
    assert_non_null(tensor);
    assert_memory_equal(tensor->dims, ((int64_t[]){2, 3, 1, 4}), sizeof tensor->dims);
    for (int i = 0; i < 24; i++) assert_true(tensor->values[i] == (float)i / 7);
    checkpoint_free(&checkpoint);
}

/* ERR_FORMAT is what lets a run fall back to an earlier checkpoint. */
static void a_changed_byte_or_a_cut_is_damage(void **state) {
    (void)state;
    Buffer bytes = example_bytes();
    for (size_t at = 0; at < bytes.size; at += at < 48 ? 1 : 97) {
        bytes.data[at] ^= 0x10;
        if (read_bytes(bytes.data, bytes.size) != ERR_FORMAT) fail_msg("a flip at %zu passed", at);
        bytes.data[at] ^= 0x10;
        if (read_bytes(bytes.data, at) != ERR_FORMAT) fail_msg("a cut at %zu passed", at);
        assert_non_null(strstr(err.message, "changed.h5"));
    }
    assert_int_equal(read_bytes(bytes.data, bytes.size), OK);
    assert_int_equal(read_bytes(bytes.data, bytes.size + 1), ERR_FORMAT);
    buffer_free(&bytes);
}

static void a_newer_format_is_not_damage(void **state) {
    (void)state;
    Buffer bytes = example_bytes();
    store_u32(bytes.data + 16, 7);
    store_u32(bytes.data + 20, ~7u);
    assert_int_equal(read_bytes(bytes.data, bytes.size), ERR_UNSUPPORTED);
    assert_non_null(strstr(err.message, "format 7 is newer"));
    buffer_free(&bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_back_what_it_wrote),
        cmocka_unit_test(a_changed_byte_or_a_cut_is_damage),
        cmocka_unit_test(a_newer_format_is_not_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
