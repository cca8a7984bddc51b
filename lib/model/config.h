/* config.h: the INI file that describes a net and its training recipe (docs/config.md).
 * A Config never changes after it is made, so threads may share one. */
#pragma once
#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    CONFIG_MAX_BYTES = 256 * 1024,
    CONFIG_MAX_LINE = 197, /* inih's 200-byte buffer also holds "\r\n\0". */
    CONFIG_MAX_KEYS = 64,  /* In one section of settings, or among one node's arguments. */
};

typedef struct Config Config;

typedef struct {
    const char *key;
    const char *value; /* With each $name replaced, except in a block. */
    const char *place; /* For messages: "configs/a.ini:12" or "--set train.lr". */
} ConfigEntry;

typedef struct {
    const char *name; /* "train", "head policy" */
    const char *place;
    const ConfigEntry *entries; /* In file order. */
    size_t count;
} ConfigSection;

/* Each override is "section.key=value"; [head policy] is addressed as "head.policy.key". */
MUST_CHECK Status config_read(const char *path, const char *const *overrides, size_t override_count,
                              Config **out, Error *err);
/* The same from text; origin stands for the file name in messages. */
MUST_CHECK Status config_parse(const char *text, const char *origin, const char *const *overrides,
                               size_t override_count, Config **out, Error *err);
/* A copy that keeps the original's line numbers. */
MUST_CHECK Status config_copy(const Config *config, Config **out, Error *err);
void config_free(Config *config); /* Accepts NULL. */

/* The resolved text that checkpoints and nets embed: overrides applied, comments dropped, spacing
 * made regular. Parsing it gives the same text again. */
const char *config_text(const Config *config);
const char *config_origin(const Config *config);
/* [model] name, or "unnamed". */
const char *config_name(const Config *config);

size_t config_section_count(const Config *config);
const ConfigSection *config_section_at(const Config *config, size_t index);
const ConfigSection *config_section(const Config *config, const char *name); /* NULL if absent. */
const ConfigEntry *config_entry(const ConfigSection *section, const char *key); /* Accepts NULL. */

/* Reads one section's keys with their types and ranges. The first error sticks and later getters
 * return their fallback, so a caller reads every key and checks once:
 *
 *     ConfigReader r = config_reader(config, "train", err);
 *     recipe.steps = config_int(&r, "steps", 1000, 1, INT32_MAX);
 *     return config_finish(&r);
 *
 * Keys must be string literals. */
typedef struct {
    const ConfigSection *section; /* NULL reads as empty. */
    const char *origin;
    Error *err;
    Status status;
    const char *known[CONFIG_MAX_KEYS];
    size_t known_count;
} ConfigReader;

ConfigReader config_reader(const Config *config, const char *section, Error *err);
bool config_has(const ConfigReader *r, const char *key);
/* Fails unless the key is there. */
void config_require(ConfigReader *r, const char *key);
int64_t config_int(ConfigReader *r, const char *key, int64_t fallback, int64_t min, int64_t max);
double config_double(ConfigReader *r, const char *key, double fallback, double min, double max);
bool config_bool(ConfigReader *r, const char *key, bool fallback); /* yes/no, true/false, on/off */
/* The text lives as long as the config. */
const char *config_string(ConfigReader *r, const char *key, const char *fallback);
/* The index of the value among choices, which ends with NULL. */
int config_choice(ConfigReader *r, const char *key, int fallback, const char *const *choices);
/* Records an error of the caller's own at the key's line, or at the section's if it is absent. */
PRINTF_LIKE(3, 4) void config_fail(ConfigReader *r, const char *key, const char *format, ...);
/* The first error, or else one for a key that no getter asked for. */
MUST_CHECK Status config_finish(ConfigReader *r);
