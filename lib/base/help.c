#include "base/help.h"

#include <string.h>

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

static void print_commands(FILE *out, const Program *program, const char *prefix) {
    bool any = false;
    for (const Command *const *c = program->commands; *c; c++) {
        if (!(*c)->name || strncmp((*c)->name, prefix, strlen(prefix)) != 0) continue;
        if (!any) fprintf(out, "\nCommands (%s COMMAND --help says more):\n", program->name);
        any = true;
        print_entry(out, (*c)->name, (*c)->summary);
    }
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
        if (!(*c)->name || strncmp((*c)->name, prefix, strlen(prefix)) != 0 || !(*c)->example)
            continue;
        print_example(out, (*c)->example);
        break;
    }
}
