/* verdict.h: the SPRT's options, and what outcomes say, for every command that has some. */
#pragma once
#include <jansson.h>

#include "base/options.h"
#include "match/stats.h"

typedef struct {
    const char *hypotheses;
    int model;
    double alpha, beta;
} SprtArgs;
extern SprtArgs sprt_args;
extern const char *const elo_model_names[];

// clang-format off
#define SPRT_OPTIONS \
    {"sprt", 0, "ELO0,ELO1", "Test H1, a gain of ELO1, against H0, a gain of ELO0", \
     OPTION_TEXT(&sprt_args.hypotheses)}, \
    {"model", 0, NULL, "The kind of Elo in --sprt (default normalized)", \
     OPTION_CHOICE(&sprt_args.model, elo_model_names)}, \
    {"alpha", 0, "P", "The probability of a false H1 (default 0.05)", \
     OPTION_REAL(&sprt_args.alpha, 1e-9, 0.49)}, \
    {"beta", 0, "P", "The probability of a false H0 (default 0.05)", \
     OPTION_REAL(&sprt_args.beta, 1e-9, 0.49)}
// clang-format on

/* *sprt is NULL without --sprt, and otherwise lasts as long as the program. */
MUST_CHECK Status sprt_from_args(const Sprt **sprt, Error *err);

/* In both, `sprt` may be NULL. */
void verdict_print(const Outcomes *outcomes, const Sprt *sprt);
json_t *verdict_json(const Outcomes *outcomes, const Sprt *sprt);
