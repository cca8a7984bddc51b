#include "uci/command.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/ascii.h"

/* Removes the quotes of the word at *cursor, in place. False if one is left open. */
static bool take_word(char **cursor) {
    char *in = *cursor, *out = *cursor, quote = 0;
    for (; *in && (quote || !is_blank(*in)); in++) {
        if (*in == quote)
            quote = 0;
        else if (!quote && (*in == '"' || *in == '\''))
            quote = *in;
        else
            *out++ = *in;
    }
    *cursor = *in ? in + 1 : in;
    *out = '\0';
    return !quote;
}

Status command_split(const char *line, CommandWords *out, Error *err) {
    const size_t length = strlen(line);
    if (length >= sizeof out->text)
        return error_set(err, ERR_USAGE, "an engine's command may have at most %d bytes",
                         COMMAND_MAX_BYTES - 1);
    memset(out->words, 0, sizeof out->words);
    memcpy(out->text, line, length + 1);
    if (strchr(line, '/') && access(line, F_OK) == 0) {
        out->words[0] = out->text;
        return OK;
    }
    int count = 0;
    for (char *cursor = out->text; *(cursor += strspn(cursor, " \t"));) {
        if (count == COMMAND_MAX_WORDS)
            return error_set(err, ERR_USAGE, "an engine's command may have at most %d words",
                             COMMAND_MAX_WORDS);
        out->words[count++] = cursor;
        if (!take_word(&cursor)) return error_set(err, ERR_USAGE, "a quote is never closed");
    }
    return count > 0 ? OK : error_set(err, ERR_USAGE, "the engine's command is empty");
}

static bool is_program(Path *path, const char *dir, size_t dir_length, const char *word) {
    return path_format(path, NULL, "%.*s%s%s", (int)dir_length, dir, dir_length ? "/" : "", word) ==
               OK &&
           access(path->text, X_OK) == 0 && !path_is_dir(path->text);
}

bool command_find_program(const char *word, Path *path) {
    if (strchr(word, '/')) return is_program(path, "", 0, word);
    for (const char *dirs = getenv("PATH"); dirs && *dirs;) {
        const size_t length = strcspn(dirs, ":");
        if (is_program(path, dirs, length, word)) return true;
        dirs += length + (dirs[length] == ':');
    }
    return is_program(path, COMMAND_GAMES_DIR, strlen(COMMAND_GAMES_DIR), word);
}
