/* config_internal.h: what the config's parts and the graph builder share. */
#pragma once
#include "base/buffer.h"
#include "model/config.h"
#include "model/text_pool.h"

enum {
    CONFIG_MAX_SECTIONS = 128,
    CONFIG_MAX_ENTRIES = 4096, /* In one section. */
    CONFIG_MAX_NAME = 48,      /* inih cuts longer names short. */
    CONFIG_MAX_VALUE = 1024,
};

typedef struct {
    ConfigSection visible;
    ConfigEntry *entries; /* visible.entries, writable. */
    size_t capacity;
} Section;

struct Config {
    Section sections[CONFIG_MAX_SECTIONS];
    size_t section_count;
    const char *origin, *name;
    Buffer text;
    TextPool pool;
};

/* Each copies the strings that it is given. */
MUST_CHECK Status config_add_section(Config *config, const char *name, const char *place,
                                     Section **out, Error *err);
MUST_CHECK Status config_add_entry(Config *config, Section *section, ConfigEntry entry, Error *err);
MUST_CHECK Status config_check_value(const char *value, const char *place, Error *err);

/* Fills an empty config from INI text. */
MUST_CHECK Status config_read_ini(Config *config, const char *text, Error *err);

/* Letters, digits, '_' and '.'. */
bool config_is_name(const char *text);
/* "policy" for the section "head policy" and the kind "head"; NULL for another kind. */
const char *config_section_label(const ConfigSection *section, const char *kind);

/* Where $names are looked up: a block's arguments, then its caller's, and last [define]. */
typedef struct Constants {
    const ConfigEntry *entries;
    size_t count;
    bool *used; /* Optional: one for each entry. */
    const struct Constants *outer;
} Constants;

MUST_CHECK Status config_substitute(ConfigEntry *entry, const Constants *constants, TextPool *pool,
                                    Error *err);

/* A whole number, or a product of them such as "3*128". */
MUST_CHECK bool config_parse_product(const char *start, const char *end, int64_t *out);
/* Reads a list of words from choices, split by spaces or commas, none twice. Returns how many. */
int config_choices(ConfigReader *r, const char *key, const char *const *choices, int *out);
/* Appends " a, b or c". */
void config_list_words(Buffer *out, const char *const *words, size_t count);
