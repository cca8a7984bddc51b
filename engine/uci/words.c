#include "engine/uci/words.h"

#include <string.h>

static const char BLANKS[] = " \t\r";

static char *skip_blanks(char *text) { return text + strspn(text, BLANKS); }

char *words_next(char **rest) {
    char *word = skip_blanks(*rest), *end = word + strcspn(word, BLANKS);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

bool words_take(char **rest, const char *word) {
    char *next = skip_blanks(*rest);
    const size_t length = strcspn(next, BLANKS);
    if (length != strlen(word) || memcmp(next, word, length) != 0) return false;
    *rest = next + length;
    return true;
}

char *words_until(char **rest, const char *keyword) {
    char *start = skip_blanks(*rest), *end = start;
    while (*(*rest = skip_blanks(*rest)) && !(keyword && words_take(rest, keyword))) {
        *rest += strcspn(*rest, BLANKS);
        end = *rest;
    }
    *end = '\0';
    return start;
}

void words_single_space(char *text) {
    char *out = text;
    while (*text) {
        char *word = skip_blanks(text);
        if (word > text)
            *out++ = ' ';
        else
            *out++ = *word++;
        text = word;
    }
    *out = '\0';
}
