/* words.h: cuts a command line into words, in place. `rest` moves along the line. */
#pragma once
#include <stdbool.h>

/* NULL at the end of the line. */
char *words_next(char **rest);
/* Consumes the next word if it is this one. */
bool words_take(char **rest, const char *word);
/* Everything before the keyword, trimmed; the keyword goes too. The whole rest if it is absent or
 * NULL. */
char *words_until(char **rest, const char *keyword);
/* Leaves one space between words. */
void words_single_space(char *text);
