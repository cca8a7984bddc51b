#include <dirent.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/json.h"
#include "tests/support/test.h"

static int count_entries(const char *dir) {
    DIR *listing = opendir(dir);
    assert_non_null(listing);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

static void assert_holds(const char *path, const char *want) {
    Buffer text = {0};
    Error err;
    ASSERT_OK(file_read_all(path, MIB, &text, &err), err);
    assert_string_equal(buffer_text(&text), want);
    buffer_free(&text);
}

static void a_failed_write_leaves_the_old_file_and_no_litter(void **state) {
    (void)state;
    Error err;
    ASSERT_OK(dir_make(test_path("full/disk").text, &err), err);
    const Path path = test_file("full/disk/net", "old", 3);
    static const char big[100000];

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max});
    const Status status = file_write_atomic(path.text, big, sizeof big, &err);
    setrlimit(RLIMIT_FSIZE, &before);

    ASSERT_ERROR(status, err, "disk/net: cannot write: File too large");
    assert_holds(path.text, "old");
    assert_int_equal(count_entries(test_path("full/disk").text), 1);
    ASSERT_OK(file_write_atomic(path.text, "new", 3, &err), err);
    assert_holds(path.text, "new");
}

static void errors_name_the_place_and_the_cause(void **state) {
    (void)state;
    Error err;
    Buffer text = {0};
    const Path path = test_file("plain", "12345", 5);
    ASSERT_ERROR(file_read_all(path.text, 4, &text, &err), err, "plain: larger than the limit");
    ASSERT_ERROR(file_read_all(test_path("absent").text, 4, &text, &err), err, "No such file");
    ASSERT_ERROR(file_refuse_overwrite(path.text, false, &err), err, "--force");
    ASSERT_OK(file_refuse_overwrite("/dev/null", false, &err), err);
    ASSERT_ERROR(dir_make(test_path("plain/below").text, &err), err, "Not a directory");
    buffer_free(&text);
}

static void a_folder_has_one_holder_at_a_time(void **state) {
    (void)state;
    Error err;
    const Path dir = test_path("run");
    int first = -1, second = -1;
    ASSERT_OK(dir_make(dir.text, &err), err);
    ASSERT_OK(dir_lock(dir.text, &first, &err), err);
    ASSERT_ERROR(dir_lock(dir.text, &second, &err), err, "another process");
    close(first);
    ASSERT_OK(dir_lock(dir.text, &second, &err), err);
    close(second);
}

static void json_takes_any_text_and_any_number(void **state) {
    (void)state;
    Error err;
    const Path path = test_path("out.json");
    json_t *value = json_pack("[o,o]", json_text("R\xE9ti \"x\""), json_number_or_null(NAN));
    ASSERT_OK(json_write_file(path.text, value, &err), err);
    assert_holds(path.text, "[\n  \"R\xC3\xA9ti \\\"x\\\"\",\n  null\n]\n");
    const Path cut = test_file("cut.json", "{\n\"a\":", 6);
    ASSERT_ERROR(json_read_file(cut.text, MIB, &value, &err), err, "cut.json:2: damaged JSON");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_write_leaves_the_old_file_and_no_litter),
        cmocka_unit_test(errors_name_the_place_and_the_cause),
        cmocka_unit_test(a_folder_has_one_holder_at_a_time),
        cmocka_unit_test(json_takes_any_text_and_any_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
