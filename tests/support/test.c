#include "tests/support/test.h"

#include <ftw.h>
#include <stdlib.h>
#include <unistd.h>

static Path scratch;
static pid_t scratch_owner; /* A forked child must not remove its parent's folder. */

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    if (getpid() == scratch_owner) nftw(scratch.text, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

Path test_path(const char *name) {
    Error err;
    if (!scratch_owner) {
        const char *temp = getenv("TMPDIR");
        ASSERT_OK(path_format(&scratch, &err, "%s/plykiln-XXXXXX", temp ? temp : "/tmp"), err);
        assert_non_null(mkdtemp(scratch.text));
        scratch_owner = getpid();
        atexit(remove_scratch);
    }
    Path path;
    ASSERT_OK(path_format(&path, &err, "%s/%s", scratch.text, name), err);
    return path;
}

Path test_file(const char *name, const void *bytes, size_t size) {
    const Path path = test_path(name);
    FILE *file = fopen(path.text, "we");
    assert_non_null(file);
    if (size > 0) assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

Path test_corpus_path(const char *name) {
    const char *corpus = getenv("PLYKILN_CORPUS");
    if (!corpus || !path_is_dir(corpus)) SKIP_BECAUSE("PLYKILN_CORPUS is not set");
    Error err;
    Path path;
    ASSERT_OK(path_format(&path, &err, "%s/%s", corpus, name), err);
    return path;
}
