/* log.h: a program's messages on standard error. Safe from any thread; a progress bar gives way. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

#include "base/macros.h"

void log_set_program(const char *name); /* Keeps the pointer. */
PRINTF_LIKE(1, 2) void log_info(const char *format, ...);
PRINTF_LIKE(1, 2) void log_warning(const char *format, ...); /* "PROGRAM: warning: ..." */
PRINTF_LIKE(1, 2) void log_error(const char *format, ...);   /* "PROGRAM: error: ..." */
/* Draws a line on the terminal that the next message or status line replaces. "" erases it. */
void log_status_line(const char *text);
/* Whether the stream is a terminal that takes escape codes. */
bool log_is_terminal(FILE *stream);
/* The same, and NO_COLOR is not set. */
bool log_wants_color(FILE *stream);
