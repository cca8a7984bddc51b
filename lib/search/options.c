#include "search/options.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/parse.h"

const char *const search_kind_names[] = {"auto", "policy", "beam", "puct", "alphabeta", NULL};
static const char *const devices[] = {"auto", "cpu", "cuda", NULL};

#define FIELD(name) offsetof(SearchOptions, name)

const SearchOptionSpec search_option_specs[] = {
    {"Search", SEARCH_OPTION_COMBO, FIELD(kind), "auto", .choices = search_kind_names},
    {"Device", SEARCH_OPTION_COMBO, FIELD(device), "auto", .choices = devices},
    {"Threads", SEARCH_OPTION_SPIN, FIELD(threads), "1", 1, 1024},
    {"Hash", SEARCH_OPTION_SPIN, FIELD(hash_mb), "64", 1, 1 << 20},
    {"MultiPV", SEARCH_OPTION_SPIN, FIELD(multi_pv), "1", 1, 256},
    {"Move Overhead", SEARCH_OPTION_SPIN, FIELD(move_overhead_ms), "30", 0, 10000},
    {"SyzygyPath", SEARCH_OPTION_PATH, FIELD(syzygy_path), "<empty>"},
    {"UCI_LimitStrength", SEARCH_OPTION_CHECK, FIELD(limit_strength), "false"},
    {"UCI_Elo", SEARCH_OPTION_SPIN, FIELD(elo), "1500", SEARCH_MIN_ELO, SEARCH_MAX_ELO},
    {"OpponentElo", SEARCH_OPTION_SPIN, FIELD(opponent_elo), "0", 0, 4000},
    {"Temperature", SEARCH_OPTION_REAL, FIELD(temperature), "auto", 0, 100},
    {"BatchSize", SEARCH_OPTION_SPIN, FIELD(batch_size), "0", 0, 4096},
    {"BeamWidth", SEARCH_OPTION_SPIN, FIELD(beam_width), "5", 1, SEARCH_MAX_BEAM_WIDTH},
    {"Exploration", SEARCH_OPTION_REAL, FIELD(exploration), "1.75", 0, 100},
    {"RootNoise", SEARCH_OPTION_REAL, FIELD(root_noise), "0", 0, 1},
    {0},
};

static Status set_check(const SearchOptionSpec *spec, const char *value, bool *field, Error *err) {
    if (parse_bool(value, field)) return OK;
    return error_set(err, ERR_USAGE, "%s takes true or false, not '%s'", spec->name, value);
}

static Status set_spin(const SearchOptionSpec *spec, const char *value, int *field, Error *err) {
    int64_t number;
    if (!parse_i64(value, &number) || number < spec->min || number > spec->max)
        return error_set(err, ERR_USAGE, "%s takes a whole number from %d to %d, not '%s'",
                         spec->name, spec->min, spec->max, value);
    *field = (int)number;
    return OK;
}

static Status set_real(const SearchOptionSpec *spec, const char *value, float *field, Error *err) {
    double number = SEARCH_AUTO_REAL;
    const bool is_auto = strcmp(spec->default_value, "auto") == 0 && strcasecmp(value, "auto") == 0;
    if (!is_auto && (!parse_double(value, &number) || number < spec->min || number > spec->max))
        return error_set(err, ERR_USAGE, "%s takes a number from %d to %d, not '%s'", spec->name,
                         spec->min, spec->max, value);
    *field = (float)number;
    return OK;
}

static Status set_combo(const SearchOptionSpec *spec, const char *value, int *field, Error *err) {
    for (int i = 0; spec->choices[i]; i++) {
        if (strcasecmp(value, spec->choices[i]) != 0) continue;
        *field = i;
        return OK;
    }
    Buffer choices = {0};
    for (int i = 0; spec->choices[i]; i++)
        buffer_printf(&choices, "%s%s", i ? "|" : "", spec->choices[i]);
    error_set(err, ERR_USAGE, "%s takes %s, not '%s'", spec->name, buffer_text(&choices), value);
    buffer_free(&choices);
    return ERR_USAGE;
}

static Status set_path(const SearchOptionSpec *spec, const char *value, char *field, Error *err) {
    if (strlen(value) >= SEARCH_PATH_SIZE)
        return error_set(err, ERR_USAGE, "%s is longer than %d bytes", spec->name,
                         SEARCH_PATH_SIZE - 1);
    snprintf(field, SEARCH_PATH_SIZE, "%s", strcmp(value, "<empty>") == 0 ? "" : value);
    return OK;
}

static Status set_field(SearchOptions *options, const SearchOptionSpec *spec, const char *value,
                        Error *err) {
    void *field = (char *)options + spec->offset;
    switch (spec->type) {
    case SEARCH_OPTION_CHECK: return set_check(spec, value, field, err);
    case SEARCH_OPTION_SPIN: return set_spin(spec, value, field, err);
    case SEARCH_OPTION_REAL: return set_real(spec, value, field, err);
    case SEARCH_OPTION_COMBO: return set_combo(spec, value, field, err);
    default: return set_path(spec, value, field, err);
    }
}

SearchOptions search_options_default(void) {
    SearchOptions options = {0};
    for (const SearchOptionSpec *spec = search_option_specs; spec->name; spec++) {
        const Status status = set_field(&options, spec, spec->default_value, NULL);
        assert(status == OK);
        (void)status;
    }
    return options;
}

Status search_options_set(SearchOptions *options, const char *name, const char *value, Error *err) {
    for (const SearchOptionSpec *spec = search_option_specs; spec->name; spec++)
        if (strcasecmp(name, spec->name) == 0) return set_field(options, spec, value, err);
    return error_set(err, ERR_USAGE, "unknown option '%s'", name);
}

float search_options_temperature(const SearchOptions *options) {
    return options->temperature >= 0 ? options->temperature : options->limit_strength ? 1 : 0;
}

const char *search_options_device(const SearchOptions *options) { return devices[options->device]; }