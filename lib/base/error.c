#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Builds the message aside, since the arguments and the cause may point into the old one. */
PRINTF_LIKE(3, 0)
static void compose(Error *err, const char *cause, const char *format, va_list args) {
    if (!err) return;
    Error fresh;
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    if (cause) {
        const size_t used = strlen(fresh.message);
        const size_t room = sizeof fresh.message - used;
        if (room > 3) snprintf(fresh.message + used, room, ": %.*s", (int)room - 3, cause);
    }
    *err = fresh;
}

Status error_set(Error *err, Status status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    compose(err, NULL, format, args);
    va_end(args);
    return status;
}

Status error_errno(Error *err, const char *format, ...) {
    const int code = errno;
    va_list args;
    va_start(args, format);
    compose(err, strerror(code), format, args);
    va_end(args);
    errno = code;
    return ERR_IO;
}

Status error_prefix(Error *err, Status status, const char *format, ...) {
    if (status == OK || !err) return status;
    va_list args;
    va_start(args, format);
    compose(err, err->message, format, args);
    va_end(args);
    return status;
}
