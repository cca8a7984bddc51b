#include "model/config.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/shipped.h"
#include "model/config_internal.h"

bool config_is_name(const char *text) {
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '_' && *c != '.') return false;
    return *text && strlen(text) <= CONFIG_MAX_NAME;
}

static const char *label_after(const char *name, const char *kind) {
    const size_t length = strlen(kind);
    return strncmp(name, kind, length) == 0 && name[length] == ' ' ? name + length + 1 : NULL;
}

const char *config_section_label(const ConfigSection *section, const char *kind) {
    return label_after(section->name, kind);
}

static bool is_section_name(const char *name) {
    static const char *const plain[] = {"model", "define", "encoder", "net", "quantise", "train"};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (strcmp(name, plain[i]) == 0) return true;
    const char *label = label_after(name, "block");
    if (!label) label = label_after(name, "head");
    return label && config_is_name(label) && !strchr(label, '.') && strlen(name) <= CONFIG_MAX_NAME;
}

Status config_add_section(Config *config, const char *name, const char *place, Section **out,
                          Error *err) {
    if (!is_section_name(name))
        return error_set(err, ERR_FORMAT,
                         "%s: unknown section [%s]; the sections are model, define, encoder, "
                         "block NAME, net, head NAME, quantise and train",
                         place, name);
    const ConfigSection *earlier = config_section(config, name);
    if (earlier)
        return error_set(err, ERR_FORMAT, "%s: [%s] is already at %s", place, name, earlier->place);
    if (config->section_count == CONFIG_MAX_SECTIONS)
        return error_set(err, ERR_LIMIT, "%s: more than %d sections", place, CONFIG_MAX_SECTIONS);
    *out = &config->sections[config->section_count++];
    (*out)->visible.name = text_pool_printf(&config->pool, "%s", name);
    (*out)->visible.place = text_pool_printf(&config->pool, "%s", place);
    return text_pool_status(&config->pool, err);
}

Status config_check_value(const char *value, const char *place, Error *err) {
    if (strlen(value) > CONFIG_MAX_VALUE)
        return error_set(err, ERR_LIMIT, "%s: a value holds at most %d characters", place,
                         CONFIG_MAX_VALUE);
    for (const char *c = value; *c; c++)
        if (iscntrl((unsigned char)*c) || *c == ';' || *c == '#')
            return error_set(err, ERR_FORMAT,
                             "%s: a value cannot hold ';', '#' or a control character", place);
    /* Nets keep the text in JSON, which takes only UTF-8. */
    json_t *as_json = json_string(value);
    if (!as_json) return error_set(err, ERR_FORMAT, "%s: the value is not UTF-8", place);
    json_decref(as_json);
    return OK;
}

Status config_add_entry(Config *config, Section *section, ConfigEntry entry, Error *err) {
    if (!config_is_name(entry.key))
        return error_set(err, ERR_FORMAT, "%s: a key is 1 to %d letters, digits, '_' or '.'",
                         entry.place, CONFIG_MAX_NAME);
    TRY(config_check_value(entry.value, entry.place, err));
    const ConfigEntry *earlier = config_entry(&section->visible, entry.key);
    if (earlier)
        return error_set(err, ERR_FORMAT, "%s: '%s' is already set at %s", entry.place, entry.key,
                         earlier->place);
    if (section->visible.count == CONFIG_MAX_ENTRIES)
        return error_set(err, ERR_LIMIT, "%s: more than %d keys in one section", entry.place,
                         CONFIG_MAX_ENTRIES);
    TRY(array_reserve(&section->entries, &section->capacity, section->visible.count + 1,
                      sizeof(ConfigEntry), err));
    section->visible.entries = section->entries;
    section->entries[section->visible.count++] = (ConfigEntry){
        text_pool_printf(&config->pool, "%s", entry.key),
        text_pool_printf(&config->pool, "%s", entry.value),
        text_pool_printf(&config->pool, "%s", entry.place),
    };
    return text_pool_status(&config->pool, err);
}

/* A Section starts with its visible part. */
static Section *find_section(Config *config, const char *name) {
    return (Section *)config_section(config, name);
}

static bool mentions_constant(const Config *config, const char *name) {
    const size_t length = strlen(name);
    for (size_t s = 0; s < config->section_count; s++)
        for (size_t e = 0; e < config->sections[s].visible.count; e++)
            for (const char *c = config->sections[s].entries[e].value; (c = strchr(c, '$')); c++)
                if (strncmp(c + 1, name, length) == 0 && !isalnum((unsigned char)c[length + 1]) &&
                    c[length + 1] != '_')
                    return true;
    return false;
}

/* Splits "head.value.weight=1" into the section "head value" and an entry. */
static Status split_override(TextPool *pool, const char *text, const char **section,
                             ConfigEntry *entry, Error *err) {
    const char *equals = strchr(text, '='), *dot = strchr(text, '.');
    const bool labelled = strncmp(text, "head.", 5) == 0 || strncmp(text, "block.", 6) == 0;
    const char *last_dot = labelled ? strchr(dot + 1, '.') : dot;
    if (!equals || !last_dot || last_dot > equals)
        return error_set(err, ERR_USAGE,
                         "--set %s: expected section.key=value, such as train.lr=0.001 or "
                         "head.value.weight=0.5",
                         text);
    *section = text_pool_trimmed(pool, text, dot);
    if (labelled)
        *section =
            text_pool_printf(pool, "%s %s", *section, text_pool_trimmed(pool, dot + 1, last_dot));
    entry->key = text_pool_trimmed(pool, last_dot + 1, equals);
    entry->value = text_pool_trimmed(pool, equals + 1, equals + strlen(equals));
    entry->place = text_pool_printf(pool, "--set %s", text_pool_trimmed(pool, text, equals));
    return text_pool_status(pool, err);
}

static Status apply_override(Config *config, const char *text, Error *err) {
    const char *name = "";
    ConfigEntry entry = {"", "", ""};
    TRY(split_override(&config->pool, text, &name, &entry, err));
    Section *section = find_section(config, name);
    if (!section && strncmp(name, "block ", 6) == 0)
        return error_set(err, ERR_FORMAT, "%s: %s has no [%s]", entry.place, config->origin, name);
    if (!section) TRY(config_add_section(config, name, entry.place, &section, err));
    const ConfigEntry *old = config_entry(&section->visible, entry.key);
    if (old) {
        section->entries[old - section->entries] = entry;
        return config_check_value(entry.value, entry.place, err);
    }
    if (strcmp(name, "define") == 0 && !mentions_constant(config, entry.key))
        return error_set(err, ERR_FORMAT, "%s: nothing in %s uses $%s", entry.place, config->origin,
                         entry.key);
    return config_add_entry(config, section, entry, err);
}

/* A long value is broken at spaces, so that the text can be parsed again. */
static void write_entry(Buffer *text, const ConfigEntry *entry) {
    size_t line_start = text->size;
    buffer_printf(text, "%s =", entry->key);
    for (const char *word = entry->value; *word; word += strspn(word, " ")) {
        const size_t length = strcspn(word, " ");
        if (text->size - line_start + 1 + length > CONFIG_MAX_LINE) {
            buffer_putc(text, '\n');
            line_start = text->size;
        }
        buffer_printf(text, " %.*s", (int)length, word);
        word += length;
    }
    buffer_putc(text, '\n');
}

static Status write_text(Config *config, Error *err) {
    for (size_t s = 0; s < config->section_count; s++) {
        const ConfigSection *section = &config->sections[s].visible;
        buffer_printf(&config->text, "%s[%s]\n", s ? "\n" : "", section->name);
        for (size_t e = 0; e < section->count; e++)
            write_entry(&config->text, &section->entries[e]);
    }
    return buffer_status(&config->text, err);
}

static Status substitute_constants(Config *config, Error *err) {
    Section *defines = find_section(config, "define");
    Constants constants = {.entries = defines ? defines->entries : NULL};
    for (; defines && constants.count < defines->visible.count; constants.count++)
        TRY(config_substitute(&defines->entries[constants.count], &constants, &config->pool, err));
    for (size_t s = 0; s < config->section_count; s++) {
        Section *section = &config->sections[s];
        if (config_section_label(&section->visible, "block")) continue;
        for (size_t e = 0; e < section->visible.count; e++)
            TRY(config_substitute(&section->entries[e], &constants, &config->pool, err));
    }
    return OK;
}

static Status read_name(Config *config, Error *err) {
    ConfigReader r = config_reader(config, "model", err);
    config->name = config_string(&r, "name", "unnamed");
    return config_finish(&r);
}

static Status fill(Config *config, const char *text, const char *const *overrides, size_t count,
                   Error *err) {
    if (strlen(text) > CONFIG_MAX_BYTES)
        return error_set(err, ERR_LIMIT, "%s: a config holds at most %d bytes", config->origin,
                         CONFIG_MAX_BYTES);
    TRY(config_read_ini(config, text, err));
    for (size_t i = 0; i < count; i++) TRY(apply_override(config, overrides[i], err));
    TRY(write_text(config, err));
    TRY(substitute_constants(config, err));
    TRY(read_name(config, err));
    return text_pool_status(&config->pool, err);
}

static Status create(const char *origin, Config **out, Error *err) {
    *out = calloc(1, sizeof(Config));
    if (!*out) return error_no_memory(err);
    (*out)->origin = text_pool_printf(&(*out)->pool, "%s", origin);
    return OK;
}

static Status keep_if_ok(Status status, Config **config) {
    if (status != OK) {
        config_free(*config);
        *config = NULL;
    }
    return status;
}

/* An override can hold what no file could, and a checkpoint with it would never open. */
static Status check_text_parses(const Config *config, Error *err) {
    Config *again = NULL;
    TRY(create("the config after --set", &again, err));
    const Status status = fill(again, config_text(config), NULL, 0, err);
    config_free(again);
    return status;
}

Status config_parse(const char *text, const char *origin, const char *const *overrides,
                    size_t override_count, Config **out, Error *err) {
    TRY(create(origin, out, err));
    Status status = fill(*out, text, overrides, override_count, err);
    if (status == OK && override_count > 0) status = check_text_parses(*out, err);
    return keep_if_ok(status, out);
}

Status config_read(const char *path, const char *const *overrides, size_t override_count,
                   Config **out, Error *err) {
    *out = NULL;
    Path found;
    TRY(shipped_resolve(SHIPPED_CONFIG, path, &found, err));
    Buffer file = {0};
    Status status = file_read_all(found.text, CONFIG_MAX_BYTES, &file, err);
    if (status == OK && strlen(buffer_text(&file)) != file.size)
        status =
            error_set(err, ERR_FORMAT, "%s: not a config; one is INI text in ASCII or UTF-8", path);
    if (status == OK)
        status = config_parse(buffer_text(&file), path, overrides, override_count, out, err);
    buffer_free(&file);
    return status;
}

static Status copy_into(Config *copy, const Config *config, Error *err) {
    for (size_t s = 0; s < config->section_count; s++) {
        const ConfigSection *source = &config->sections[s].visible;
        Section *section = NULL;
        TRY(config_add_section(copy, source->name, source->place, &section, err));
        for (size_t e = 0; e < source->count; e++)
            TRY(config_add_entry(copy, section, source->entries[e], err));
    }
    buffer_puts(&copy->text, config_text(config));
    TRY(buffer_status(&copy->text, err));
    return read_name(copy, err);
}

Status config_copy(const Config *config, Config **out, Error *err) {
    TRY(create(config->origin, out, err));
    return keep_if_ok(copy_into(*out, config, err), out);
}

void config_free(Config *config) {
    if (!config) return;
    for (size_t s = 0; s < config->section_count; s++) free(config->sections[s].entries);
    buffer_free(&config->text);
    text_pool_free(&config->pool);
    free(config);
}

const char *config_text(const Config *config) { return buffer_text(&config->text); }
const char *config_origin(const Config *config) { return config->origin; }
const char *config_name(const Config *config) { return config->name; }
size_t config_section_count(const Config *config) { return config->section_count; }

const ConfigSection *config_section_at(const Config *config, size_t index) {
    return &config->sections[index].visible;
}

const ConfigSection *config_section(const Config *config, const char *name) {
    for (size_t i = 0; i < config->section_count; i++)
        if (strcmp(config->sections[i].visible.name, name) == 0)
            return config_section_at(config, i);
    return NULL;
}

const ConfigEntry *config_entry(const ConfigSection *section, const char *key) {
    for (size_t i = 0; section && i < section->count; i++)
        if (strcmp(section->entries[i].key, key) == 0) return &section->entries[i];
    return NULL;
}
