/* test.h: cmocka, and what most C tests need. Tests run from the project's root. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "base/file.h"

/* cmocka 1.1 does not say that a failure never returns, which the static analyser needs to know. */
#ifdef __clang_analyzer__
#undef fail
#define fail() __builtin_trap()
#undef skip
#define skip() __builtin_trap()
#undef assert_true
#define assert_true(condition) ((condition) ? (void)0 : __builtin_trap())
#undef assert_non_null
#define assert_non_null(pointer) assert_true(pointer)
#endif

/* Fails, showing the message, unless the call succeeds: ASSERT_OK(shard_open(p, &r, &err), err). */
#define ASSERT_OK(call, err)                                        \
    do {                                                            \
        if ((call) != OK) fail_msg("%s: %s", #call, (err).message); \
    } while (0)

/* Fails unless the call fails with a message that holds the text. */
#define ASSERT_ERROR(call, err, text)                                                       \
    do {                                                                                    \
        if ((call) == OK) fail_msg("%s succeeded", #call);                                  \
        if (!strstr((err).message, text)) fail_msg("'%s' lacks '%s'", (err).message, text); \
    } while (0)

/* Skips the test, with a reason for tests/run to show. */
#define SKIP_BECAUSE(reason)                  \
    do {                                      \
        printf("# skipping: %s\n", (reason)); \
        skip();                               \
    } while (0)

/* A path in this program's scratch folder, which is removed at exit. */
Path test_path(const char *name);
/* Writes a file there and returns its path. */
Path test_file(const char *name, const void *bytes, size_t size);
/* A file of the real corpus. Skips the test when PLYKILN_CORPUS is not set. */
Path test_corpus_path(const char *name);
