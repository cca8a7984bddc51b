#include "pgn2bin/formats/cells.h"

#include <math.h>
#include <string.h>

#include "base/parse.h"

enum { MAX_NUMBER_BYTES = 40 };

static bool is_one_of(TextSpan text, const char *const *words,
                      bool (*test)(TextSpan, const char *)) {
    while (*words && !test(text, *words)) words++;
    return *words;
}

bool cell_is_missing(TextSpan cell) {
    static const char *const words[] = {"",     "nan",  "none", "null", "na", "n/a",
                                        "#n/a", "<na>", "\\n",  "-",    "?",  NULL};
    return cell.length <= 4 && !span_starts_with_digit(cell) && is_one_of(cell, words, span_is);
}

TextSpan cell_unwrap(TextSpan cell) {
    const bool is_wrapped = cell.length >= 2 && strchr("[\"", cell.text[0]) &&
                            strchr("]\"", cell.text[cell.length - 1]);
    return is_wrapped ? span_trim((TextSpan){cell.text + 1, cell.length - 2}) : cell;
}

bool cell_names_label(TextSpan name) {
    static const char *const parts[] = {"eval",    "score",   "centipawn", "result", "winner",
                                        "outcome", "wdl",     "rating",    "best",   "policy",
                                        "prob",    "winrate", "win_rate",  "visits", NULL};
    static const char *const words[] = {"cp", "mate", "value", "label",  "target", "elo",
                                        "y",  "q",    "clock", "clocks", "clk",    NULL};
    static const char *const others[] = {"diff", "deviation", "change", "provisional", NULL};
    if (is_one_of(name, others, span_contains)) return false;
    if (is_one_of(name, parts, span_contains)) return true;
    while (name.length > 0)
        if (is_one_of(span_take_until(&name, " _-.()"), words, span_is)) return true;
    return false;
}

/* Copies the number without spaces or apostrophes between its thousands, and with a plain minus. */
static bool tidy(TextSpan cell, char plain[MAX_NUMBER_BYTES]) {
    static const char *const spaces[] = {" ", "'", "\u00a0", "\u202f", "\u2019", "\xa0"};
    size_t size = 0;
    if (cell.length >= MAX_NUMBER_BYTES) return false;
    while (cell.length > 0) {
        size_t i = is_digit(cell.text[0]) ? COUNT_OF(spaces) : 0;
        while (i < COUNT_OF(spaces) && !span_take_prefix(&cell, spaces[i])) i++;
        if (i < COUNT_OF(spaces)) {
            if (cell.length < 3 || strspn(cell.text, "0123456789") != 3) return false;
        } else if (span_take_prefix(&cell, "−")) {
            plain[size++] = '-';
        } else {
            plain[size++] = *cell.text++;
            cell.length--;
        }
    }
    plain[size] = '\0';
    return strspn(plain, "+-0123456789.,eE") == size;
}

NumberCell cell_read_number(TextSpan cell) {
    NumberCell number = {NUMBER_NONE};
    TextSpan rest = cell;
    if (score_take(&rest, &number.mate) && rest.length == 0 &&
        (number.mate.is_mate || !number.mate.has_point)) {
        number.kind = number.mate.is_mate ? NUMBER_MATE : NUMBER_PLAIN;
        number.value = (number.mate.is_negative ? -1e-3 : 1e-3) * (double)number.mate.thousandths;
        number.value = round(number.value);
        return number;
    }
    char plain[MAX_NUMBER_BYTES];
    if (!tidy(cell, plain)) return number;
    char *mark = strpbrk(plain, ".,");
    const bool may_group = mark && strspn(mark + 1, "0123456789") == 3;
    const size_t whole_digits = mark ? (size_t)(mark - plain) - strspn(plain, "+-0") : 0;
    const bool is_two_ways = may_group && !mark[4] && whole_digits >= 1 && whole_digits <= 2;
    if (may_group && mark[4] && strchr(".,", mark[4]) && mark[4] != *mark) { /* "1,250.5" */
        memmove(mark, mark + 1, strlen(mark));
        mark += 3;
    }
    if (mark) *mark = '.';
    number.has_point = mark;
    if (parse_double(plain, &number.value))
        number.kind = is_two_ways ? NUMBER_TWO_WAYS : NUMBER_PLAIN;
    return number;
}

ResultCell cell_read_result(TextSpan cell) {
    ResultCell result = {pgn_parse_outcome(cell)};
    if (result.outcome != OUTCOME_UNKNOWN) return result;
    const NumberCell number = cell_read_number(cell);
    const double halves = 2 * number.value;
    result.is_number = number.kind >= NUMBER_PLAIN &&
                       (halves == -2 || halves == 0 || halves == 1 || halves == 2 || halves == 4);
    result.has_point = number.has_point;
    result.halves = result.is_number ? (int)halves : 0;
    return result;
}
