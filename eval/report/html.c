#include "eval/report/html.h"

#include <string.h>

#include "base/json.h"
#include "eval/text/table.h"

void html_text(Buffer *page, const char *text) {
    json_t *unicode = json_text(text);
    for (const char *c = json_string_value(unicode); c && *c; c++) {
        if (strchr("<>&\"'", *c))
            buffer_printf(page, "&#%d;", *c);
        else if ((unsigned char)*c < ' ')
            buffer_putc(page, ' ');
        else
            buffer_putc(page, *c);
    }
    json_decref(unicode);
}

void html_element(Buffer *page, const char *tag, const char *text) {
    buffer_printf(page, "<%s>", tag);
    html_text(page, text);
    buffer_printf(page, "</%s>", tag);
}

void html_number_cell(Buffer *page, double value, double error, int decimals) {
    const ShortText number = format_interval(value, error, decimals);
    const char *sign = strstr(number.text, "+/-");
    if (sign)
        buffer_printf(page, "<td>%.*s<small>&plusmn;%s</small></td>", (int)(sign - number.text),
                      number.text, sign + 3);
    else
        html_element(page, "td", number.text);
}

void html_table_start(Buffer *page, const char *const *headings) {
    buffer_puts(page, "<div class=scroll><table>\n<tr>");
    for (; *headings; headings++) html_element(page, "th", *headings);
}

void html_table_end(Buffer *page) { buffer_puts(page, "\n</table></div>\n"); }
