/* command.h: a user's command line as the words of an argv. No shell ever sees it. */
#pragma once
#include "base/error.h"
#include "base/file.h"

/* Debian installs engines where root's PATH does not look. */
#define COMMAND_GAMES_DIR "/usr/games"

enum { COMMAND_MAX_BYTES = 4096, COMMAND_MAX_WORDS = 64 };

typedef struct {
    char *words[COMMAND_MAX_WORDS + 1]; /* Into `text`, and ending in NULL. */
    char text[COMMAND_MAX_BYTES];
} CommandWords;

/* Splits at blanks. Single or double quotes keep blanks in a word, and nothing else is special:
 * $, *, ; and > are plain text. A line that is the path of a file is one word as it stands. */
MUST_CHECK Status command_split(const char *line, CommandWords *out, Error *err);
/* The file that a command's first word starts: a bare name is sought in PATH, and then in
 * COMMAND_GAMES_DIR. False if there is none. */
bool command_find_program(const char *word, Path *path);
