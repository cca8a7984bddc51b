#include "train/run/changes.h"

#include <math.h>
#include <string.h>

#include "base/buffer.h"
#include "base/parse.h"
#include "train/step/recipe.h"

enum { MAX_CHANGES_NAMED = 5 };

typedef struct {
    bool steps_may_change;
    int count;
    Buffer text;
} Changes;

static bool may_change(const Changes *changes, const char *section, const char *key) {
    if (strcmp(section, "train") != 0) return false;
    return recipe_key_may_change(key) || (changes->steps_may_change && strcmp(key, "steps") == 0);
}

/* Whether there is room to name one more. */
static bool begin_change(Changes *changes) {
    if (++changes->count > MAX_CHANGES_NAMED) return false;
    if (changes->count > 1) buffer_puts(&changes->text, ", ");
    return true;
}

static bool same_value(const char *a, const char *b) {
    int64_t whole_a, whole_b;
    double real_a, real_b;
    if (parse_i64(a, &whole_a) && parse_i64(b, &whole_b)) return whole_a == whole_b;
    if (parse_double(a, &real_a) && parse_double(b, &real_b) && fabs(real_a) < 0x1p53)
        return real_a == real_b;
    return strcmp(a, b) == 0;
}

static void compare_key(Changes *changes, const char *section, const char *key,
                        const ConfigEntry *before, const ConfigEntry *now) {
    if (may_change(changes, section, key)) return;
    if (before && now && same_value(before->value, now->value)) return;
    if (!begin_change(changes)) return;
    for (const char *c = section; *c; c++) buffer_putc(&changes->text, *c == ' ' ? '.' : *c);
    buffer_printf(&changes->text, ".%s was %s and is now %s", key, before ? before->value : "unset",
                  now ? now->value : "unset");
}

/* A node with no named input reads the one before it, so the order of nodes is part of the net. */
static void compare_order(Changes *changes, const ConfigSection *before, const ConfigSection *now) {
    if (strcmp(now->name, "net") != 0 && strncmp(now->name, "block ", strlen("block ")) != 0)
        return;
    for (size_t i = 0; before->count == now->count && i < now->count; i++) {
        if (strcmp(before->entries[i].key, now->entries[i].key) == 0) continue;
        if (begin_change(changes))
            buffer_printf(&changes->text, "the order of [%s] differs", now->name);
        return;
    }
}

/* Either section may be NULL. */
static void compare_section(Changes *changes, const char *name, const ConfigSection *before,
                            const ConfigSection *now) {
    const int earlier_changes = changes->count;
    for (size_t i = 0; before && i < before->count; i++) {
        const ConfigEntry *entry = &before->entries[i];
        compare_key(changes, name, entry->key, entry, config_entry(now, entry->key));
    }
    for (size_t i = 0; now && i < now->count; i++) {
        const ConfigEntry *entry = &now->entries[i];
        if (!config_entry(before, entry->key)) compare_key(changes, name, entry->key, NULL, entry);
    }
    if (before && now && changes->count == earlier_changes) compare_order(changes, before, now);
}

Status check_same_config(const Config *before, const Config *now, bool steps_may_change,
                         Error *err) {
    Changes changes = {.steps_may_change = steps_may_change};
    for (size_t i = 0; i < config_section_count(before); i++) {
        const ConfigSection *section = config_section_at(before, i);
        compare_section(&changes, section->name, section, config_section(now, section->name));
    }
    for (size_t i = 0; i < config_section_count(now); i++) {
        const ConfigSection *section = config_section_at(now, i);
        if (!config_section(before, section->name))
            compare_section(&changes, section->name, NULL, section);
    }
    if (changes.count > MAX_CHANGES_NAMED)
        buffer_printf(&changes.text, ", and %d more", changes.count - MAX_CHANGES_NAMED);
    const Status status =
        changes.count == 0
            ? OK
            : error_set(err, ERR_FORMAT, "the config changed: %.600s", buffer_text(&changes.text));
    buffer_free(&changes.text);
    return status;
}

Status check_same_data(const DataIdentity *before, const DataMix *now, const char *option,
                       Error *err) {
    if (before->count != now->count)
        return error_set(err, ERR_FORMAT, "the data changed: the run had %d %s and now has %d",
                         before->count, option, now->count);
    for (int i = 0; i < now->count; i++)
        if (before->fingerprints[i] != dataset_fingerprint(now->datasets[i]))
            return error_set(err, ERR_FORMAT,
                             "the data changed: %s %s is not the data set that the run had there",
                             option, dataset_path(now->datasets[i]));
    return OK;
}

Status check_same_shares(const DataIdentity *before, const DataMix *now, Error *err) {
    for (int i = 0; i < now->count; i++)
        if (fabs(before->shares[i] - now->shares[i]) > 1e-12)
            return error_set(err, ERR_FORMAT,
                             "the data changed: the share of %s was %.4g and is now %.4g",
                             dataset_path(now->datasets[i]), before->shares[i], now->shares[i]);
    return OK;
}
