/* manual.c: a program's man page, in roff. Declared in help.h. */
#include <string.h>

#include "base/help.h"
#include "base/helper.h"
#include "base/option_list.h"
#include "base/version.h"

/* Ends with a newline. \& keeps a line that starts with a dot or a quote from being a request. */
static void print_text(FILE *out, const char *text) {
    for (const char *c = text; *c; c++) {
        if ((c == text || c[-1] == '\n') && (*c == '.' || *c == '\'')) fputs("\\&", out);
        const char *escape = *c == '\\'   ? "\\e"
                             : *c == '-'  ? "\\-"
                             : *c == '\'' ? "\\(aq"
                             : *c == '`'  ? "\\(ga"
                                          : NULL;
        if (escape)
            fputs(escape, out);
        else
            fputc(*c, out);
    }
    fputc('\n', out);
}

static void print_block(FILE *out, const char *text) {
    fputs(".PP\n.EX\n", out);
    print_text(out, text);
    fputs(".EE\n", out);
}

static void print_option(FILE *out, const Option *option) {
    Buffer term = {0};
    help_spell_option(&term, option);
    fputs(".TP\n.B\n", out);
    print_text(out, buffer_text(&term));
    print_text(out, option->help);
    buffer_free(&term);
}

static void print_command(FILE *out, const Program *program, const Command *command) {
    Buffer usage = {0};
    help_spell_usage(&usage, program, command);
    fprintf(out, ".SS \"%s\"\n.B\n", command->name ? command->name : "With no command");
    print_text(out, buffer_text(&usage));
    buffer_free(&usage);
    fputs(".PP\n", out);
    print_text(out, command->summary);
    if (command->details) print_block(out, command->details);
    CommandOptions options;
    options_list(command, &options);
    for (int i = 0; i < options.count; i++) print_option(out, options.items[i]);
    if (!command->example) return;
    fputs(".PP\nExample:\n", out);
    print_block(out, command->example);
}

static void print_absent(FILE *out, const Program *program, const Command *command) {
    fprintf(out, ".SS \"%s\"\n%s %s is not in this build. It needs\n", command->name, program->name,
            command->name);
    print_text(out, command->helper_packages);
}

void help_print_manual_part(FILE *out, const Program *program) {
    for (const Command *const *c = program->commands; *c; c++) {
        if (!(*c)->helper)
            print_command(out, program, *c);
        else if (!helper_print(out, *c, HELPER_MANUAL_PART))
            print_absent(out, program, *c);
    }
}

void help_print_manual(FILE *out, const Program *program) {
    fprintf(out, ".TH %s 1 \"\" \"plykiln " PLYKILN_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- ",
            program->name, program->name);
    print_text(out, program->summary);
    fputs(".SH COMMANDS\n", out);
    help_print_manual_part(out, program);
    fputs(".SH EXIT STATUS\n"
          "0 on success, 1 on failure and 2 on wrong usage, unless a command gives a verdict.\n"
          ".SH SEE ALSO\n"
          "plykiln\\-pgn2bin(1), plykiln\\-train(1), plykiln\\-eval(1), plykiln\\-engine(1), and "
          "the manual in share/doc/plykiln.\n",
          out);
}
