/* Values: constants, and the typed getters. */
#include <assert.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/parse.h"
#include "model/config_internal.h"

static const char *find_constant(const Constants *constants, const char *name, size_t length) {
    for (; constants; constants = constants->outer)
        for (size_t i = 0; i < constants->count; i++) {
            const ConfigEntry *entry = &constants->entries[i];
            if (strlen(entry->key) != length || memcmp(entry->key, name, length) != 0) continue;
            if (constants->used) constants->used[i] = true;
            return entry->value;
        }
    return NULL;
}

Status config_substitute(ConfigEntry *entry, const Constants *constants, TextPool *pool,
                         Error *err) {
    if (!strchr(entry->value, '$')) return OK;
    char result[CONFIG_MAX_VALUE];
    size_t size = 0;
    for (const char *c = entry->value; *c;) {
        const char *piece = c++;
        size_t length = 1;
        if (*piece == '$') {
            const char *name = c;
            while (isalnum((unsigned char)*c) || *c == '_') c++;
            piece = find_constant(constants, name, (size_t)(c - name));
            if (!piece)
                return error_set(err, ERR_FORMAT, "%s: $%.*s is not defined; add it to [define]",
                                 entry->place, (int)(c - name), name);
            length = strlen(piece);
        }
        if (length > sizeof result - size)
            return error_set(err, ERR_LIMIT,
                             "%s: with its constants, the value passes %d characters", entry->place,
                             CONFIG_MAX_VALUE);
        memcpy(result + size, piece, length);
        size += length;
    }
    entry->value = text_pool_printf(pool, "%.*s", (int)size, result);
    return text_pool_status(pool, err);
}

bool config_parse_product(const char *start, const char *end, int64_t *out) {
    int64_t product = 1;
    for (bool more = true; more;) {
        const char *star = memchr(start, '*', (size_t)(end - start));
        const char *stop = star ? star : end;
        while (start < stop && *start == ' ') start++;
        while (start < stop && stop[-1] == ' ') stop--;
        char digits[24] = "";
        int64_t factor = 0;
        if ((size_t)(stop - start) >= sizeof digits) return false;
        memcpy(digits, start, (size_t)(stop - start));
        if (!parse_i64(digits, &factor) || __builtin_mul_overflow(product, factor, &product))
            return false;
        more = star != NULL;
        if (more) start = star + 1;
    }
    *out = product;
    return true;
}

void config_list_words(Buffer *out, const char *const *words, size_t count) {
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s %s", i == 0 ? "" : i + 1 == count ? " or" : ",", words[i]);
}

ConfigReader config_reader(const Config *config, const char *section, Error *err) {
    return (ConfigReader){
        .section = config_section(config, section), .origin = config_origin(config), .err = err};
}

bool config_has(const ConfigReader *r, const char *key) {
    return config_entry(r->section, key) != NULL;
}

void config_fail(ConfigReader *r, const char *key, const char *format, ...) {
    if (r->status != OK) return;
    char message[ERROR_MESSAGE_CAP];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    const ConfigEntry *entry = config_entry(r->section, key);
    const char *place = entry ? entry->place : r->section ? r->section->place : r->origin;
    r->status = error_set(r->err, ERR_FORMAT, "%s: %s", place, message);
}

static bool is_known(const ConfigReader *r, const char *key) {
    for (size_t i = 0; i < r->known_count; i++)
        if (strcmp(r->known[i], key) == 0) return true;
    return false;
}

const char *config_string(ConfigReader *r, const char *key, const char *fallback) {
    if (!is_known(r, key)) {
        assert(r->known_count < CONFIG_MAX_KEYS);
        r->known[r->known_count++] = key;
    }
    const ConfigEntry *entry = config_entry(r->section, key);
    return entry && r->status == OK ? entry->value : fallback;
}

void config_require(ConfigReader *r, const char *key) {
    if (config_string(r, key, NULL)) return;
    for (size_t i = 0; r->section && i < r->section->count; i++) {
        const char *given = r->section->entries[i].key;
        if (!is_known(r, given) && text_is_near(given, (int)strlen(given), key))
            config_fail(r, given, "unknown key '%s'; did you mean '%s'?", given, key);
    }
    config_fail(r, key, "'%s' is missing", key);
}

int64_t config_int(ConfigReader *r, const char *key, int64_t fallback, int64_t min, int64_t max) {
    const char *text = config_string(r, key, NULL);
    int64_t value = 0;
    if (!text) return fallback;
    if (config_parse_product(text, text + strlen(text), &value) && value >= min && value <= max)
        return value;
    config_fail(r, key, "%s is '%s', but must be a whole number from %" PRId64 " to %" PRId64, key,
                text, min, max);
    return fallback;
}

double config_double(ConfigReader *r, const char *key, double fallback, double min, double max) {
    const char *text = config_string(r, key, NULL);
    double value = 0;
    if (!text) return fallback;
    if (parse_double(text, &value) && value >= min && value <= max) return value;
    config_fail(r, key, "%s is '%s', but must be a number from %g to %g", key, text, min, max);
    return fallback;
}

bool config_bool(ConfigReader *r, const char *key, bool fallback) {
    const char *text = config_string(r, key, NULL);
    bool value = fallback;
    if (text && !parse_bool(text, &value))
        config_fail(r, key, "%s is '%s', but must be yes or no", key, text);
    return value;
}

static void fail_choice(ConfigReader *r, const char *key, const char *text,
                        const char *const *choices) {
    size_t count = 0;
    while (choices[count]) count++;
    Buffer list = {0};
    config_list_words(&list, choices, count);
    config_fail(r, key, "%s cannot be '%s'; it takes%s", key, text, buffer_text(&list));
    buffer_free(&list);
}

int config_choice(ConfigReader *r, const char *key, int fallback, const char *const *choices) {
    const char *text = config_string(r, key, NULL);
    if (!text) return fallback;
    const int index = parse_choice(text, choices);
    if (index < 0) fail_choice(r, key, text, choices);
    return index < 0 ? fallback : index;
}

int config_choices(ConfigReader *r, const char *key, const char *const *choices, int *out) {
    const char *text = config_string(r, key, NULL);
    if (!text) return 0;
    char words[CONFIG_MAX_VALUE + 1], *rest = words;
    snprintf(words, sizeof words, "%s", text);
    int count = 0;
    for (const char *word; (word = strsep(&rest, " ,"));) {
        if (*word == '\0') continue;
        const int index = parse_choice(word, choices);
        if (index < 0) fail_choice(r, key, word, choices);
        for (int i = 0; i < count; i++)
            if (out[i] == index) config_fail(r, key, "%s lists '%s' twice", key, word);
        if (r->status != OK) return 0;
        out[count++] = index;
    }
    if (count == 0) fail_choice(r, key, text, choices);
    return count;
}

static void fail_unknown(ConfigReader *r, const char *key) {
    for (size_t i = 0; i < r->known_count; i++)
        if (text_is_near(key, (int)strlen(key), r->known[i]))
            config_fail(r, key, "unknown key '%s'; did you mean '%s'?", key, r->known[i]);
    Buffer list = {0};
    config_list_words(&list, r->known, r->known_count);
    config_fail(r, key, "unknown key '%s'; %s takes%s", key, r->section->name,
                r->known_count ? buffer_text(&list) : " none");
    buffer_free(&list);
}

Status config_finish(ConfigReader *r) {
    for (size_t i = 0; r->status == OK && r->section && i < r->section->count; i++)
        if (!is_known(r, r->section->entries[i].key)) fail_unknown(r, r->section->entries[i].key);
    return r->status;
}
