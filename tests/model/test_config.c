#include "model/config.h"
#include "tests/support/test.h"

typedef struct {
    int64_t steps;
    double lr;
    bool nesterov;
    int schedule;
} Recipe;

static Status read_recipe(const char *text, const char *override, Recipe *recipe, Error *err) {
    static const char *const schedules[] = {"cosine", "linear", NULL};
    Config *config = NULL;
    TRY(config_parse(text, "a.ini", &override, override != NULL, &config, err));
    ConfigReader r = config_reader(config, "train", err);
    recipe->steps = config_int(&r, "steps", 7, 1, 1000);
    recipe->lr = config_double(&r, "lr", 0.5, 0, 1);
    recipe->nesterov = config_bool(&r, "nesterov", false);
    recipe->schedule = config_choice(&r, "schedule", 0, schedules);
    const Status status = config_finish(&r);
    config_free(config);
    return status;
}

static void reads_files_as_people_write_them(void **state) {
    (void)state;
    static const struct {
        const char *why, *text, *override;
        int64_t steps;
    } cases[] = {
        {"absent", "", NULL, 7},
        {"plain", "[train]\nsteps = 12\n", NULL, 12},
        {"no final newline", "[train]\nsteps=12", NULL, 12},
        {"Notepad", "\xEF\xBB\xBF[train]\r\nsteps = 12\r\n", NULL, 12},
        {"old Mac", "[train]\rsteps = 12\r", NULL, 12},
        {"comments", "; \xC3\xA9\n# b\n[train] ; c\nsteps = 12 # d\nlr = 1;e\n", NULL, 12},
        {"accents", "[model]\nname = caf\xC3\xA9\n[train]\nsteps = 12\n", NULL, 12},
        {"indented keys", "[ train ]\n  lr = 1\n\tsteps\t=\t12\n", NULL, 12},
        {"continued", "[train]\nsteps = 3 *\n  ; note\n  4\n", NULL, 12},
        {"constants", "[define]\na = 3\nb = 2*$a\n[train]\nsteps = $b * 2\n", NULL, 12},
        {"--set replaces", "[train]\nsteps = 1\n", "train.steps=12", 12},
        {"--set adds a section", "", "train.steps = 12", 12},
        {"--set reaches constants", "[define]\na = 1\n[train]\nsteps = $a\n", "define.a=12", 12},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Recipe recipe = {0};
        Error err = {""};
        if (read_recipe(cases[i].text, cases[i].override, &recipe, &err) != OK ||
            recipe.steps != cases[i].steps)
            fail_msg("%s: %d %s", cases[i].why, (int)recipe.steps, err.message);
    }
}

static void names_the_line_and_the_cause(void **state) {
    (void)state;
    static const struct {
        const char *text, *override, *message;
    } cases[] = {
        {"[train]\n\nstesp = 1\n", NULL, "a.ini:3: unknown key 'stesp'; did you mean 'steps'?"},
        {"[train]\ncolour = 1\n", NULL, "a.ini:2: unknown key 'colour'; train takes steps, lr"},
        {"[train]\nsteps = 0\n", NULL, "a.ini:2: steps is '0', but must be a whole number from 1"},
        {"[train]\nsteps = 1.5\n", NULL, "a.ini:2: steps is '1.5'"},
        {"[train]\nsteps =\n", NULL, "a.ini:2: steps is ''"},
        {"[train]\nsteps = 4294967296*4294967296\n", NULL, "a.ini:2: steps is"},
        {"[train]\nlr = nan\n", NULL, "a.ini:2: lr is 'nan'"},
        {"[train]\nlr = 0,5\n", NULL, "a.ini:2: lr is '0,5'"},
        {"[train]\nnesterov = maybe\n", NULL, "must be yes or no"},
        {"[train]\nschedule = wavy\n", NULL, "it takes cosine or linear"},
        {"[train]\nlr = 1\nlr = 1\n", NULL, "a.ini:3: 'lr' is already set at a.ini:2"},
        {"[train]\n[train]\n", NULL, "a.ini:2: [train] is already at a.ini:1"},
        {"[trian]\n", NULL, "a.ini:1: unknown section [trian]"},
        {"[head]\n", NULL, "a.ini:1: unknown section [head]"},
        {"[train\n", NULL, "a.ini:1: a section's name must end"},
        {"steps = 1\n", NULL, "a.ini:1: a key comes before any [section]"},
        {"[train]\nlr = 1\nsteps\n", NULL, "a.ini:3: expected 'key = value'"},
        {"[train]\nsteps = $n\n", NULL, "a.ini:2: $n is not defined"},
        {"[define]\na = $a\n", NULL, "a.ini:2: $a is not defined"},
        {"[define]\na = 12345678\nb = $a$a$a$a$a$a$a$a$a$a$a$a\nc = $b$b$b$b$b$b$b$b$b$b$b$b\n",
         NULL, "a.ini:4: with its constants"},
        {"[model]\nname = caf\xE9\n", NULL, "a.ini:2: the value is not UTF-8"},
        {"[model]\ntitle = a\n", NULL, "a.ini:2: unknown key 'title'"},
        {"", "train.steps=0", "--set train.steps: steps is '0'"},
        {"", "steps=1", "--set steps=1: expected section.key=value"},
        {"", "head.weight=0.5", "expected section.key=value"},
        {"", "define.widht=1", "nothing in a.ini uses $widht"},
        {"", "block.b.x=relu()", "a.ini has no [block b]"},
        {"", "model.name=a\n[train]", "a control character"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Recipe recipe;
        Error err = {""};
        ASSERT_ERROR(read_recipe(cases[i].text, cases[i].override, &recipe, &err), err,
                     cases[i].message);
    }
}

static Status parse_name_line(int length, Error *err) {
    char text[300];
    snprintf(text, sizeof text, "[model]\r\nname = %0*d\r\n", length - 7, 0);
    Config *config = NULL;
    TRY(config_parse(text, "a.ini", NULL, 0, &config, err));
    assert_int_equal(strlen(config_name(config)), length - 7);
    config_free(config);
    return OK;
}

static void never_cuts_a_long_line(void **state) {
    (void)state;
    Error err;
    ASSERT_OK(parse_name_line(CONFIG_MAX_LINE, &err), err);
    ASSERT_ERROR(parse_name_line(CONFIG_MAX_LINE + 1, &err), err, "a.ini:2: the line has 198");
}

static void resolved_text_parses_to_itself(void **state) {
    (void)state;
    char name[700] = "model.name=";
    for (size_t i = strlen(name); i < 600; i++) name[i] = i % 9 ? 'w' : ' ';
    const char *overrides[] = {name, "head.value.weight=0.125", "define.width=8"};
    Config *config = NULL, *again = NULL;
    Error err;
    ASSERT_OK(config_read("tests/model/tiny.ini", overrides, 3, &config, &err), err);
    assert_non_null(strstr(config_text(config), "weight = 0.125\n"));
    assert_null(strchr(config_text(config), ';'));
    ASSERT_OK(config_parse(config_text(config), "text", NULL, 0, &again, &err), err);
    assert_string_equal(config_text(again), config_text(config));
    assert_string_equal(config_name(again), name + strlen("model.name="));
    config_free(config);
    config_free(again);

    memset(name + strlen("model.name="), 'w', 300);
    ASSERT_ERROR(config_parse("", "a.ini", overrides, 1, &config, &err), err, "after --set");
}

static void refuses_what_is_not_text(void **state) {
    (void)state;
    Config *config = NULL;
    Error err;
    const Path utf16 = test_file("utf16.ini", "\xFF\xFE[\0n\0", 6);
    ASSERT_ERROR(config_read(utf16.text, NULL, 0, &config, &err), err, "not a config");
    ASSERT_ERROR(config_read("absent.ini", NULL, 0, &config, &err), err, "absent.ini");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_files_as_people_write_them),
        cmocka_unit_test(names_the_line_and_the_cause),
        cmocka_unit_test(never_cuts_a_long_line),
        cmocka_unit_test(resolved_text_parses_to_itself),
        cmocka_unit_test(refuses_what_is_not_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
