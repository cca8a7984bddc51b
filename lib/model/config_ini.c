/* The INI syntax. inih splits keys from values; feeding it one line at a time gives us the line
 * numbers, and lets us refuse what it would cut short without a word. */
#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "model/config_internal.h"

typedef struct {
    Config *config;
    const char *rest;
    int line;
    const char *place; /* Of the current line. */
    Section *section;
    bool continues; /* The current line goes on with the value above. */
    Status status;
    Error *err;
} IniState;

static size_t length_without_comment(const char *line, size_t length) {
    size_t kept = 0;
    for (size_t i = 0; i < length; i++) {
        if (line[i] == ';' || (line[i] == '#' && (i == 0 || isspace((unsigned char)line[i - 1]))))
            break;
        if (!isspace((unsigned char)line[i])) kept = i + 1;
    }
    return kept;
}

static bool continues_value(const IniState *state, const char *line, size_t length) {
    if (!state->section || state->section->visible.count == 0) return false;
    const char *above = state->section->entries[state->section->visible.count - 1].value;
    if (strchr(above, '(') && !strchr(above, ')')) return true;
    return line[0] != '[' && !memchr(line, '=', length);
}

static Status open_section(IniState *state, const char *line, size_t length) {
    if (line[length - 1] != ']')
        return error_set(state->err, ERR_FORMAT, "%s: a section's name must end with ']'",
                         state->place);
    const char *name = text_pool_trimmed(&state->config->pool, line + 1, line + length - 1);
    return config_add_section(state->config, name, state->place, &state->section, state->err);
}

static Status take_line(IniState *state, char *out, size_t capacity) {
    const char *line = state->rest;
    size_t length = strcspn(line, "\r\n");
    state->rest += length;
    state->rest += *state->rest == '\r';
    state->rest += *state->rest == '\n';
    state->place =
        text_pool_printf(&state->config->pool, "%s:%d", state->config->origin, ++state->line);
    if (length > CONFIG_MAX_LINE || length >= capacity)
        return error_set(state->err, ERR_LIMIT,
                         "%s: the line has %zu characters, and the INI reader's 200-byte buffer "
                         "holds %d; continue it on an indented line",
                         state->place, length, CONFIG_MAX_LINE);
    length = length_without_comment(line, length);
    const size_t indent = MIN(strspn(line, " \t"), length);
    state->continues = indent > 0 && continues_value(state, line + indent, length - indent);
    if (!state->continues) {
        line += indent;
        length -= indent;
    }
    memcpy(out, line, length);
    out[length] = '\0';
    for (char *tab = out; (tab = strchr(tab, '\t'));) *tab = ' ';
    return out[0] == '[' ? open_section(state, out, length) : OK;
}

static char *next_line(char *out, int capacity, void *context) {
    IniState *state = context;
    if (state->status != OK || *state->rest == '\0') return NULL;
    state->status = take_line(state, out, (size_t)capacity);
    return state->status == OK ? out : NULL;
}

static Status take_entry(IniState *state, const char *key, const char *value) {
    Section *section = state->section;
    if (!section)
        return error_set(state->err, ERR_FORMAT, "%s: a key comes before any [section]",
                         state->place);
    if (!state->continues)
        return config_add_entry(state->config, section, (ConfigEntry){key, value, state->place},
                                state->err);
    ConfigEntry *above = &section->entries[section->visible.count - 1];
    above->value = text_pool_printf(&state->config->pool, "%s%s%s", above->value,
                                    *above->value ? " " : "", value);
    return config_check_value(above->value, state->place, state->err);
}

static int on_entry(void *context, const char *section, const char *key, const char *value) {
    (void)section;
    IniState *state = context;
    state->status = take_entry(state, key, value);
    return 1; /* Our own errors stop the parse through next_line. */
}

Status config_read_ini(Config *config, const char *text, Error *err) {
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
    IniState state = {.config = config, .rest = text, .err = err};
    const int bad_line = ini_parse_stream(next_line, &state, on_entry, &state);
    if (bad_line > 0)
        return error_set(err, ERR_FORMAT, "%s:%d: expected 'key = value' or '[section]'",
                         config->origin, bad_line);
    return bad_line < 0 ? error_no_memory(err) : state.status;
}
