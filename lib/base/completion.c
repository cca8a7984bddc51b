/* completion.c: what a shell may offer for a half-typed command line. Declared in help.h. */
#include <string.h>

#include "base/help.h"
#include "base/option_list.h"

static void offer(FILE *out, const char *dashes, const char *word, size_t length,
                  const char *typed) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s%.*s", dashes, (int)length, word);
    if (strncmp(whole, typed, strlen(typed)) == 0) fprintf(out, "%s\n", whole);
}

/* What follows the words in the name, or NULL if the name does not start with them. */
static const char *rest_of_name(const char *name, int count, char **words) {
    for (int i = 0; name && i < count; i++) {
        const size_t length = strlen(words[i]);
        const bool matches = strncmp(name, words[i], length) == 0 && name[length] == ' ';
        name = matches ? name + length + 1 : NULL;
    }
    return name;
}

static void offer_commands(FILE *out, const Program *program, int count, char **words) {
    for (const Command *const *c = program->commands; *c; c++) {
        const char *rest = rest_of_name((*c)->name, count - 1, words);
        if (rest) offer(out, "", rest, strcspn(rest, " "), words[count - 1]);
    }
}

static void offer_values(FILE *out, const Option *option, const char *typed) {
    if (option->kind == OPTION_KIND_TEXT || option->kind == OPTION_KIND_LIST)
        fputs(COMPLETE_FILES "\n", out);
    if (option->kind != OPTION_KIND_CHOICE) return;
    for (const char *const *word = option->choices; *word; word++)
        offer(out, "", *word, strlen(*word), typed);
}

void help_print_completions(FILE *out, const Program *program, const Command *command, int count,
                            char **words) {
    const char *typed = words[count - 1];
    offer_commands(out, program, count, words);
    if (!command) return;
    CommandOptions options;
    options_list(command, &options);
    const char *attached = NULL;
    const int before = count > 1 ? options_find(&options, words[count - 2], &attached) : -1;
    if (before >= 0 && !attached && options.items[before]->kind != OPTION_KIND_FLAG) {
        offer_values(out, options.items[before], typed);
    } else if (*typed == '-') {
        for (int i = 0; i < options.count; i++)
            offer(out, "--", options.items[i]->name, strlen(options.items[i]->name), typed);
    } else if (command->max_operands != 0) {
        fputs(COMPLETE_FILES "\n", out);
    }
}
