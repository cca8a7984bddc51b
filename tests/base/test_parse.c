#include <math.h>

#include "base/format.h"
#include "base/parse.h"
#include "tests/support/test.h"

static void reads_whole_numbers_only(void **state) {
    (void)state;
    static const struct {
        const char *text;
        bool ok;
        int64_t want;
    } cases[] = {
        {"42", true, 42}, {"-7", true, -7}, {"010", true, 10}, {"", false, 0},
        {" 1", false, 0}, {"1x", false, 0}, {"1.0", false, 0}, {"9223372036854775808", false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t got = 0;
        if (parse_i64(cases[i].text, &got) != cases[i].ok || got != cases[i].want)
            fail_msg("'%s' gave %lld", cases[i].text, (long long)got);
    }
    uint64_t big = 0;
    assert_false(parse_u64("-1", &big));
    assert_true(parse_u64("18446744073709551615", &big) && big == UINT64_MAX);
}

static void refuses_reals_that_are_not_finite_decimals(void **state) {
    (void)state;
    static const char *const refused[] = {"nan", "inf", "1e999", "0x10", "1,5", " 1", "", "1 "};
    double got = 0;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        if (parse_double(refused[i], &got)) fail_msg("accepted '%s'", refused[i]);
    assert_true(parse_double("-2.5e-1", &got) && got == -0.25);
}

static void reads_durations(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double want; /* Negative: refused. */
    } cases[] = {{"90", 90},        {"15m", 900},     {"2.5h", 9000}, {"1d", 86400},
                 {"1:30:00", 5400}, {"1:60:00", -1},  {"1:30", -1},   {"-1s", -1},
                 {"5x", -1},        {"1:00:00:", -1}, {"1e30", -1},   {"1e30:00:00", -1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double got = -1;
        if (parse_duration(cases[i].text, &got) != (cases[i].want >= 0) || got != cases[i].want)
            fail_msg("'%s' gave %g", cases[i].text, got);
    }
}

static void formats_quantities(void **state) {
    (void)state;
    assert_string_equal(format_count(950).text, "950");
    assert_string_equal(format_count(12345).text, "12.3k");
    assert_string_equal(format_count(999600).text, "1.00M");
    assert_string_equal(format_bytes(1536).text, "1.50 KiB");
    assert_string_equal(format_duration(187).text, "3m07s");
    assert_string_equal(format_duration(7500).text, "2h05m");
    assert_string_equal(format_duration(NAN).text, "?");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_whole_numbers_only),
        cmocka_unit_test(refuses_reals_that_are_not_finite_decimals),
        cmocka_unit_test(reads_durations),
        cmocka_unit_test(formats_quantities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
