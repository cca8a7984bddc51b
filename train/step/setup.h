/* setup.h: a config, with the command line's changes, made ready to run on a device.
 * The commands that run a net share these options. */
#pragma once
#include "base/options.h"
#include "model/model.h"
#include "train/step/recipe.h"

typedef struct {
    const char *path; /* A config, or a checkpoint or an exported net, which carry theirs. */
    const char *device;
    OptionList overrides;
    /* Short for keys of [train]. 0 or NULL: as the config says. */
    int64_t steps, batch;
    const uint64_t *seed;
    const char *freeze;
} SetupOptions;

#define OPTION_ROW_SET(setup)                                                      \
    {                                                                              \
        "set", 0, "SECTION.KEY=VALUE", "Change one key of the config; repeatable", \
            OPTION_LIST(&(setup).overrides)                                        \
    }
#define OPTION_ROW_BATCH(setup)                                         \
    {                                                                   \
        "batch", 0, "N", "Positions to a step (default: the config's)", \
            OPTION_INT(&(setup).batch, 1, RECIPE_MAX_BATCH)             \
    }
#define OPTION_ROW_DEVICE(setup)                                                            \
    {                                                                                       \
        "device", 0, "auto|cpu|cuda", "Where to run (default auto: a GPU if there is one)", \
            OPTION_TEXT(&(setup).device)                                                    \
    }

/* Start from {0}. */
typedef struct {
    Config *config;
    int64_t step; /* Of the checkpoint that held the config, or -1. */
    Recipe recipe;
    Model *model; /* With losses, and with the recipe's nodes frozen. */
    Backend *backend;
} Setup;

/* Everything but the back end. Call setup_close even after a failure. */
MUST_CHECK Status setup_open(Setup *setup, const SetupOptions *options, Error *err);
MUST_CHECK Status setup_open_device(Setup *setup, const char *device, int threads, int gpu,
                                    Error *err);
void setup_close(Setup *setup);

/* Forward, and twice that backward. */
double setup_training_flops(const Setup *setup, double positions);
