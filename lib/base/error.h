/* error.h: the one error convention. A function that can fail returns a Status and, on failure,
 * leaves in its Error a message fit to show a user: the place, the cause and, if known, the fix. */
#pragma once
#include "base/macros.h"

typedef enum {
    OK = 0,
    ERR_IO,          /* The system refused: no such file, a full disk, a closed pipe. */
    ERR_FORMAT,      /* Input is damaged or is not what it should be. */
    ERR_USAGE,       /* A wrong command line; programs exit with 2. */
    ERR_LIMIT,       /* Input is past a stated limit. */
    ERR_MEMORY,      /* An allocation failed, or would. */
    ERR_DEVICE,      /* A GPU or its libraries are missing or failed. */
    ERR_NUMERIC,     /* A computation gave NaN or infinity. */
    ERR_TIMEOUT,     /* A deadline passed. */
    ERR_UNSUPPORTED, /* Valid, but not something that this build or this net can do. */
} Status;

enum { ERROR_MESSAGE_CAP = 1024 };

typedef struct {
    char message[ERROR_MESSAGE_CAP]; /* One line, without a final newline. */
} Error;

/* Each of these returns the status, so that a failure is one statement. err may be NULL, and the
 * arguments may point into err->message. */
PRINTF_LIKE(3, 4) Status error_set(Error *err, Status status, const char *format, ...);
/* ERR_IO, with ": " and the text of errno appended. */
PRINTF_LIKE(2, 3) Status error_errno(Error *err, const char *format, ...);
/* Puts "PLACE: " before the message. Does nothing when status is OK, so it can wrap a call. */
PRINTF_LIKE(3, 4) Status error_prefix(Error *err, Status status, const char *format, ...);

static inline Status error_no_memory(Error *err) {
    error_set(err, ERR_MEMORY, "out of memory");
    return ERR_MEMORY;
}

/* Returns from the calling function if the call fails. For functions with nothing to release. */
#define TRY(call)                                \
    do {                                         \
        const Status try_status = (call);        \
        if (try_status != OK) return try_status; \
    } while (0)
