#include "base/help.h"

#include <string.h>

#include "base/helper.h"
#include "base/option_list.h"

enum { HELP_COLUMN = 28, PAGE_COLUMNS = 100 };

/* Prints the term, then the text wrapped in a second column. */
static void print_entry(FILE *out, const char *term, const char *text) {
    int column = fprintf(out, "  %s", term);
    for (bool first = true; *text; first = false) {
        const int length = (int)strcspn(text, " ");
        if (first ? column > HELP_COLUMN - 2 : column + 1 + length > PAGE_COLUMNS) {
            fputc('\n', out);
            column = 0;
        }
        column += fprintf(out, "%*s%.*s", MAX(HELP_COLUMN - column, 1), "", length, text);
        text += length + strspn(text + length, " ");
    }
    fputc('\n', out);
}

void help_spell_option(Buffer *out, const Option *option) {
    if (option->letter) buffer_printf(out, "-%c, ", option->letter);
    buffer_printf(out, "--%s", option->name);
    if (option->kind == OPTION_KIND_CHOICE)
        for (const char *const *word = option->choices; *word; word++)
            buffer_printf(out, "%c%s", word == option->choices ? ' ' : '|', *word);
    else if (option->value_name)
        buffer_printf(out, " %s", option->value_name);
}

void help_spell_usage(Buffer *out, const Program *program, const Command *command) {
    buffer_puts(out, program->name);
    if (command->name) buffer_printf(out, " %s", command->name);
    if (command->synopsis && *command->synopsis) buffer_printf(out, " %s", command->synopsis);
    buffer_puts(out, " [OPTION...]");
}

static void print_options(FILE *out, const Command *command) {
    fputs("\nOptions:\n", out);
    CommandOptions options;
    options_list(command, &options);
    for (int i = 0; i < options.count; i++) {
        Buffer term = {0};
        help_spell_option(&term, options.items[i]);
        print_entry(out, buffer_text(&term), options.items[i]->help);
        buffer_free(&term);
    }
}

static bool is_listed(const Command *command, const char *prefix) {
    return command->name && strncmp(command->name, prefix, strlen(prefix)) == 0;
}

static void print_absent(FILE *out, const Command *command) {
    Buffer text = {0};
    buffer_printf(&text, "%s. Not in this build: it needs %s", command->summary,
                  command->helper_packages);
    print_entry(out, command->name, buffer_text(&text));
    buffer_free(&text);
}

void help_print_list_part(FILE *out, const Program *program, const char *prefix) {
    for (const Command *const *c = program->commands; *c; c++) {
        if (!is_listed(*c, prefix)) continue;
        if (!(*c)->helper)
            print_entry(out, (*c)->name, (*c)->summary);
        else if (!helper_print(out, *c, HELPER_LIST_PART))
            print_absent(out, *c);
    }
}

static void print_commands(FILE *out, const Program *program, const char *prefix) {
    const Command *const *first = program->commands;
    while (*first && !is_listed(*first, prefix)) first++;
    if (*first) fprintf(out, "\nCommands (%s COMMAND --help says more):\n", program->name);
    help_print_list_part(out, program, prefix);
}

static void print_example(FILE *out, const char *lines) {
    fputs("\nExample:\n", out);
    while (*lines) {
        const int length = (int)strcspn(lines, "\n");
        fprintf(out, "  %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

void help_print_command(FILE *out, const Program *program, const Command *command) {
    Buffer usage = {0};
    help_spell_usage(&usage, program, command);
    fprintf(out, "Usage: %s\n\n%s\n", buffer_text(&usage), command->summary);
    buffer_free(&usage);
    if (command->details) fprintf(out, "\n%s\n", command->details);
    print_options(out, command);
    if (!command->name) print_commands(out, program, "");
    if (command->example) print_example(out, command->example);
}

void help_print_overview(FILE *out, const Program *program, const char *prefix) {
    fprintf(out, "Usage: %s COMMAND [OPTION...]\n\n%s\n", program->name, program->summary);
    print_commands(out, program, prefix);
    for (const Command *const *c = program->commands; *c; c++) {
        if (!is_listed(*c, prefix) || !(*c)->example) continue;
        print_example(out, (*c)->example);
        break;
    }
}
