#include <math.h>

#include "tests/support/test.h"
#include "train/run/changes.h"
#include "train/step/recipe.h"

static Error err;

static Config *parse(const char *text) {
    Config *config;
    ASSERT_OK(config_parse(text, "a.ini", NULL, 0, &config, &err), err);
    return config;
}

static Status read_recipe(const char *keys, Recipe *recipe) {
    char text[256];
    snprintf(text, sizeof text, "[train]\n%s\n", keys);
    Config *config = parse(text);
    const Status status = recipe_read(config, recipe, &err);
    config_free(config);
    return status;
}

#define RUN_OF_111 "steps = 111\nwarmup = 10\nlr = 2\nfinal_lr = 0.01\nschedule = "

static void schedules_give_their_rates(void **state) {
    (void)state;
    static const struct {
        const char *why, *keys;
        int step;
        double rate;
    } cases[] = {
        {"warm-up starts above zero", RUN_OF_111 "cosine", 1, 0.2},
        {"warm-up ends at the peak", RUN_OF_111 "cosine", 10, 2},
        {"cosine, a quarter in", RUN_OF_111 "cosine", 36, 0.02 + 1.98 * 0.8535533906},
        {"cosine ends at the final rate", RUN_OF_111 "cosine", 111, 0.02},
        {"linear, a quarter in", RUN_OF_111 "linear", 36, 0.02 + 1.98 * 0.75},
        {"constant", RUN_OF_111 "constant", 111, 2},
        {"step, before the first drop", RUN_OF_111 "step", 61, 2},
        {"step, after it", RUN_OF_111 "step", 62, 0.2},
        {"step, after the second", RUN_OF_111 "step", 87, 0.02},
        {"warm-up as a share", "steps = 200\nwarmup = 0.1\nlr = 1", 5, 0.25},
        {"a run of one step", "steps = 1\nlr = 1\nfinal_lr = 0", 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Recipe recipe;
        ASSERT_OK(read_recipe(cases[i].keys, &recipe), err);
        const double rate = schedule_rate(&recipe.schedule, cases[i].step);
        if (!(fabs(rate - cases[i].rate) < 1e-9)) fail_msg("%s: %.10g", cases[i].why, rate);
    }
}

static void bad_keys_name_their_line(void **state) {
    (void)state;
    static const char *const cases[] = {"stpes = 3", "steps = 0",   "lr = -1",
                                        "lr = nan",  "batch = 1.5", "optimizer = adam",
                                        "seed = -1", "average = 1", "keep_last = 0"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Recipe recipe;
        if (read_recipe(cases[i], &recipe) == OK || !strstr(err.message, "a.ini:2"))
            fail_msg("%s: %s", cases[i], err.message);
    }
}

static void changes_are_named(void **state) {
    (void)state;
    static const struct {
        const char *before, *now, *message; /* No message: the run may resume. */
    } cases[] = {
        {"[train]\nlr = 0.01\nbatch = 8", "[train]\nbatch = 8\nlr = 1e-2", NULL},
        {"[train]\nlog_every = 1", "[train]\nkeep_last = 9", NULL},
        {"[train]\nlr = 0.01", "[train]\nlr = 0.02", "train.lr was 0.01 and is now 0.02"},
        {"[train]\nseed = 18446744073709551614", "[train]\nseed = 18446744073709551615",
         "train.seed"},
        {"[head policy]\nweight = 2", "[train]\nl2 = 1",
         "head.policy.weight was 2 and is now unset, train.l2 was unset and is now 1"},
        {"[net]\na = relu()\nb = tanh()", "[net]\nb = tanh()\na = relu()", "the order of [net]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Config *before = parse(cases[i].before), *now = parse(cases[i].now);
        if (cases[i].message)
            ASSERT_ERROR(check_same_config(before, now, false, &err), err, cases[i].message);
        else
            ASSERT_OK(check_same_config(before, now, false, &err), err);
        config_free(before);
        config_free(now);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(schedules_give_their_rates),
        cmocka_unit_test(bad_keys_name_their_line),
        cmocka_unit_test(changes_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
