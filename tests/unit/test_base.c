#include "base/calendar.h"
#include "base/table.h"
#include "unit.h"

TEST(clean_text_keeps_utf8_and_escapes_the_rest)
{
    assert_string_equal(text_clean(arena, "caf\xc3\xa9 \xf0\x9f\x98\x80"),
                        "caf\xc3\xa9 \xf0\x9f\x98\x80");
    assert_string_equal(text_clean(arena, "\033[2J\n"), "\\x1b[2J\\x0a");
    assert_string_equal(text_clean(arena, "\xc2\x9b"), "\\xc2\\x9b");          /* C1 control */
    assert_string_equal(text_clean(arena, "\xc0\xaf"), "\\xc0\\xaf");          /* overlong */
    assert_string_equal(text_clean(arena, "\xed\xa0\x80"), "\\xed\\xa0\\x80"); /* surrogate */
    assert_string_equal(text_clean(arena, "cut \xe2\x82"), "cut \\xe2\\x82");
    const char right_to_left[] = {(char)0xe2, (char)0x80, (char)0xae, 0};
    assert_string_equal(text_clean(arena, right_to_left), "\\xe2\\x80\\xae");
}

TEST(patterns_match_whole_texts)
{
    assert_true(text_matches("cuEventDestroy", "*Destroy*"));
    assert_true(text_matches("aXbXbc", "a*bc"));
    assert_true(text_matches("", "*"));
    assert_false(text_matches("libcudart.so", "libcuda.so*"));
    assert_false(text_matches("cuInitialise", "cuInit"));
}

TEST(quantities_are_short)
{
    assert_string_equal(text_bytes(arena, 1), "1 byte");
    assert_string_equal(text_bytes(arena, 1536), "1.5 KiB");
    assert_string_equal(text_bytes(arena, UINT64_C(1) << 44), "16 TiB");
    assert_string_equal(text_bytes(arena, UINT64_MAX), "16 EiB");
    assert_string_equal(text_duration(arena, 3 * MILLISECOND), "3 ms");
    assert_string_equal(text_duration(arena, 5400 * SECOND), "1.5 h");
}

TEST(times_are_utc)
{
    assert_string_equal(text_time(arena, 0), "1970-01-01T00:00:00.000Z");
    assert_string_equal(text_time(arena, 1709251199 * SECOND + 999 * MILLISECOND),
                        "2024-02-29T23:59:59.999Z");
    assert_string_equal(text_time(arena, 4107542400 * SECOND), "2100-03-01T00:00:00.000Z");
}

TEST(file_names_come_from_either_platform)
{
    assert_string_equal(text_file_name("/opt/app/libx.so"), "libx.so");
    assert_string_equal(text_file_name("C:\\app\\x.dll"), "x.dll");
    assert_string_equal(text_file_name("odd\\x1b"), "odd\\x1b");
}

TEST(table_values_stay_put_as_it_grows)
{
    struct table table = {arena, sizeof(uint64_t)};
    uint64_t *first = table_at(&table, 0, 0);
    for (uint64_t i = 1; i < 5000; i++)
        *(uint64_t *)table_at(&table, i, i % 3) = i;
    assert_ptr_equal(first, table_at(&table, 0, 0));
    assert_int_equal(*(uint64_t *)table_at(&table, 4000, 1), 4000);
    assert_int_equal(*(uint64_t *)table_at(&table, 4000, 2), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clean_text_keeps_utf8_and_escapes_the_rest),
        cmocka_unit_test(patterns_match_whole_texts),
        cmocka_unit_test(quantities_are_short),
        cmocka_unit_test(times_are_utc),
        cmocka_unit_test(file_names_come_from_either_platform),
        cmocka_unit_test(table_values_stay_put_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, release_arena);
}
