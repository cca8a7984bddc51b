/* options.h: the settings of a search, and their names as UCI shows them. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef enum { SEARCH_AUTO, SEARCH_POLICY, SEARCH_BEAM, SEARCH_PUCT, SEARCH_ALPHABETA } SearchKind;
enum { SEARCH_PATH_SIZE = 4096, SEARCH_MAX_BEAM_WIDTH = 12 };
enum { SEARCH_AUTO_REAL = -1 };                       /* What "auto" sets a number to. */
enum { SEARCH_MIN_ELO = 600, SEARCH_MAX_ELO = 3000 }; /* That a search can imitate. */

typedef struct {
    int kind;   /* A SearchKind. */
    int device; /* See search_options_device. */
    int threads, hash_mb, multi_pv, move_overhead_ms;
    int batch_size; /* 0 leaves it to the search. */
    int beam_width;
    float temperature; /* Or SEARCH_AUTO_REAL: see search_options_temperature. */
    float exploration, root_noise;
    bool limit_strength;
    int elo, opponent_elo; /* The second is 0 for an opponent of the same rating. */
    char syzygy_path[SEARCH_PATH_SIZE];
} SearchOptions;

typedef enum {
    SEARCH_OPTION_CHECK,
    SEARCH_OPTION_SPIN,
    SEARCH_OPTION_COMBO,
    SEARCH_OPTION_REAL,
    SEARCH_OPTION_PATH,
} SearchOptionType;

typedef struct {
    const char *name;
    SearchOptionType type;
    size_t offset; /* In SearchOptions. */
    const char *default_value;
    int min, max;
    const char *const *choices; /* Ends with NULL. */
} SearchOptionSpec;

/* Ends with a NULL name. */
extern const SearchOptionSpec search_option_specs[];

SearchOptions search_options_default(void);
/* Names and choices match in any letter case. On failure nothing changes. */
MUST_CHECK Status search_options_set(SearchOptions *options, const char *name, const char *value,
                                     Error *err);
/* "auto" samples under UCI_LimitStrength, whose ratings are measured so, and not otherwise. */
float search_options_temperature(const SearchOptions *options);
/* "auto", "cpu" or "cuda". */
const char *search_options_device(const SearchOptions *options);
extern const char *const search_kind_names[]; /* By SearchKind; ends with NULL. */
