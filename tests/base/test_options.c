#include "base/help.h"
#include "base/options.h"
#include "tests/support/test.h"

static struct {
    const char *out;
    int64_t steps;
    int device;
    OptionList sets;
} args;
static const char *const devices[] = {"auto", "cpu", "cuda", NULL};
static const Option options[] = {
    {"out", 'o', "DIR", "", OPTION_TEXT(&args.out), .required = true},
    {"steps", 0, "N", "", OPTION_INT(&args.steps, -5, 100)},
    {"device", 0, NULL, "", OPTION_CHOICE(&args.device, devices)},
    {"set", 0, "K=V", "", OPTION_LIST(&args.sets)},
    {0},
};
static const Command command = {
    .synopsis = "FILE", .options = options, .min_operands = 1, .max_operands = 2};

static Status parse(const char *line, Invocation *call, Error *err) {
    static char text[256], *argv[32];
    snprintf(text, sizeof text, "%s", line);
    int argc = 0;
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) argv[argc++] = word;
    memset(&args, 0, sizeof args);
    return options_parse(&command, argc, argv, call, err);
}

static void reads_every_spelling(void **state) {
    (void)state;
    Invocation call;
    Error err;
    ASSERT_OK(parse("- --steps -3 --set=a=1 --set b=2 --device=cuda -o - --threads 3 --json -- --x",
                    &call, &err),
              err);
    assert_int_equal(call.operand_count, 2);
    assert_string_equal(call.operands[0], "-");
    assert_string_equal(call.operands[1], "--x");
    assert_true(args.steps == -3 && args.device == 2 && args.sets.count == 2);
    assert_string_equal(args.sets.items[0], "a=1");
    assert_string_equal(args.out, "-");
    assert_true(call.threads == 3 && call.threads_given && call.json && !call.force);
    assert_true(call.seed == 1 && !call.seed_given);
}

static void wrong_usage_says_what_is_wrong(void **state) {
    (void)state;
    static const struct {
        const char *line, *want;
    } cases[] = {
        {"f", "--out is required"},
        {"-o d", "too few arguments; expected FILE"},
        {"f g h -o d", "unexpected argument 'h'"},
        {"f -o d --stpes 3", "did you mean --steps?"},
        {"f -o d --steps 101", "--steps: '101' is not a whole number from -5 to 100"},
        {"f -o --json", "--out needs a value"},
        {"f -o d --device gpu", "not one of auto, cpu, cuda"},
        {"f -o d --threads 0", "from 1 to 1024"},
        {"f -o d --verison", "did you mean --version?"},
        {"f -o d --help=x", "--help takes no value"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Invocation call;
        Error err = {0};
        if (parse(cases[i].line, &call, &err) != ERR_USAGE || !strstr(err.message, cases[i].want))
            fail_msg("%s: %s", cases[i].line, err.message);
    }
}

static void a_command_for_secrets_refuses_a_seed(void **state) {
    (void)state;
    char seed[] = "--seed=1";
    Invocation call;
    Error err;
    ASSERT_ERROR(options_parse(&(Command){.refuses_seed = true}, 1, (char *[]){seed}, &call, &err),
                 err, "--seed is refused here");
}

static void completes_a_value_only_where_one_is_due(void **state) {
    (void)state;
    static const struct {
        char *before, *typed;
        const char *want;
    } cases[] = {
        {"--device", "c", "cpu\ncuda\n"}, {"--device=cpu", "--st", "--steps\n"},
        {"-o", "", ":files\n"},           {"--steps", "", ""},
        {"-", "--ver", "--version\n"},    {"", "c", ":files\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char got[64] = "";
        FILE *out = fmemopen(got, sizeof got, "w");
        help_print_completions(out, &(Program){.commands = (const Command *const[]){NULL}},
                               &command, 2, (char *[]){cases[i].before, cases[i].typed});
        fclose(out);
        if (strcmp(got, cases[i].want) != 0) fail_msg("after '%s': %s", cases[i].before, got);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling),
        cmocka_unit_test(wrong_usage_says_what_is_wrong),
        cmocka_unit_test(a_command_for_secrets_refuses_a_seed),
        cmocka_unit_test(completes_a_value_only_where_one_is_due),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
