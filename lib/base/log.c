#include "base/log.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

static const char *program_name = "plykiln";
static bool status_line_shown; /* Guarded by stderr's lock. */

void log_set_program(const char *name) { program_name = name; }

bool log_is_terminal(FILE *stream) {
    const char *terminal = getenv("TERM");
    return isatty(fileno(stream)) && !(terminal && strcmp(terminal, "dumb") == 0);
}

bool log_wants_color(FILE *stream) {
    const char *no_color = getenv("NO_COLOR");
    return log_is_terminal(stream) && !(no_color && *no_color);
}

/* Messages quote users' files, whose bytes must not steer the terminal. */
static void mask_control_characters(char *text) {
    for (; *text; text++)
        if (((unsigned char)*text < ' ' && *text != '\n' && *text != '\t') || *text == 0x7F)
            *text = '?';
}

PRINTF_LIKE(3, 0)
static void print_message(const char *label, int color, const char *format, va_list args) {
    char text[4096];
    vsnprintf(text, sizeof text, format, args);
    mask_control_characters(text);
    flockfile(stderr);
    if (status_line_shown) fputs(ERASE_LINE, stderr);
    status_line_shown = false;
    if (!label)
        fprintf(stderr, "%s\n", text);
    else if (log_wants_color(stderr))
        fprintf(stderr, "%s: \033[1;%dm%s:\033[0m %s\n", program_name, color, label, text);
    else
        fprintf(stderr, "%s: %s: %s\n", program_name, label, text);
    funlockfile(stderr);
}

void log_info(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_message(NULL, 0, format, args);
    va_end(args);
}

void log_warning(const char *format, ...) {
    enum { YELLOW = 33 };
    va_list args;
    va_start(args, format);
    print_message("warning", YELLOW, format, args);
    va_end(args);
}

void log_error(const char *format, ...) {
    enum { RED = 31 };
    va_list args;
    va_start(args, format);
    print_message("error", RED, format, args);
    va_end(args);
}

void log_status_line(const char *text) {
    char shown[512];
    snprintf(shown, sizeof shown, "%s", text);
    mask_control_characters(shown);
    flockfile(stderr);
    if (status_line_shown || *shown) fprintf(stderr, ERASE_LINE "%s", shown);
    status_line_shown = *shown != '\0';
    funlockfile(stderr);
}
