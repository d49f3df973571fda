#include "base/calendar.h"
#include "os/mapping.h"
#include "os/process.h"
#include "scratch.h"

#include <errno.h>
#include <string.h>

TEST(a_file_reads_back_with_its_zeros_and_newlines)
{
    static char written[20000] = "a\r\n\x1a\n";
    written[9000] = 'z';
    assert_int_equal(os_write_file(scratch("file"), written, sizeof written), 0);
    assert_int_equal(os_write_file(scratch("file"), "", 0), EEXIST);

    char *read;
    size_t size;
    assert_int_equal(os_read_file(arena, scratch("file"), SIZE_MAX / 2, &read, &size), 0);
    assert_int_equal(size, sizeof written);
    assert_memory_equal(read, written, size);
    assert_int_equal(os_read_file(arena, scratch("file"), 2, &read, &size), 0);
    assert_string_equal(read, "a\r");
    assert_int_equal(os_read_file(arena, scratch("absent"), 1, &read, &size), ENOENT);
    assert_int_equal(os_read_file(arena, scratch_folder, 1, &read, &size), EINVAL);
}

TEST(folders_are_made_listed_and_renamed)
{
    enum os_file_kind kind;
    text_array names = {0};
    assert_int_equal(os_make_folders(scratch("a/b/\xe6\x97\xa5")), 0);
    assert_int_equal(os_make_folders(scratch("a/b")), 0);
    assert_int_equal(os_make_folder(scratch("a/b")), EEXIST);
    assert_int_equal(os_rename(scratch("a/b"), scratch("a/c")), 0);
    assert_int_equal(os_file_kind(scratch("a/b"), &kind), ENOENT);
    assert_int_equal(os_list_folder(arena, scratch("a/c"), &names), 0);
    assert_int_equal(names.count, 1);
    assert_string_equal(names.items[0], "\xe6\x97\xa5");

    char absolute[OS_PATH_SIZE];
    assert_int_equal(os_absolute_path(scratch("a/c"), absolute), 0);
    assert_true(strlen(absolute) > strlen(scratch("a/c")));
    assert_int_equal(os_file_kind(absolute, &kind), 0);
    assert_int_equal(kind, OS_FILE_FOLDER);
}

TEST(a_mapping_is_held_and_readable_until_it_is_closed)
{
    struct os_mapping mapping;
    char *read;
    size_t size;
    assert_int_equal(os_mapping_create(scratch("new"), 1 << 20, &mapping), 0);
    memcpy((char *)mapping.bytes + 70000, "seen", sizeof "seen");
    assert_int_equal(os_rename(scratch("new"), scratch("mapped")), 0);
    assert_true(os_mapping_is_held(scratch("mapped")));
    assert_int_equal(os_read_file(arena, scratch("mapped"), 1 << 21, &read, &size), 0);
    assert_int_equal(size, 1 << 20);
    assert_string_equal(read + 70000, "seen");

    os_mapping_close(&mapping);
    assert_false(os_mapping_is_held(scratch("mapped")));
    assert_int_equal(os_mapping_create(scratch("mapped"), 4096, &mapping), EEXIST);
    assert_int_equal(os_mapping_create(scratch("no/folder"), 4096, &mapping), ENOENT);
}

TEST(clocks_advance)
{
    const uint64_t ticks = os_ticks();
    const int64_t steady = os_steady_time();
    os_sleep_milliseconds(20);
    assert_true(os_ticks() > ticks);
    assert_true(os_steady_time() > steady);
    assert_in_range(calendar_utc(os_wall_time()).year, 2020, 2200);
}

TEST(the_process_knows_itself)
{
    char path[OS_PATH_SIZE];
    struct os_identity identity;
    os_process_identity(&identity);
    assert_true(os_process_id() && os_thread_id() && identity.start && identity.host[0]);
    assert_true(os_executable_path(path));
    assert_true(text_starts_with(text_file_name(path), "test_os"));
    assert_true(os_environment("PATH", path));
    assert_false(os_environment("FIRSTFAULT_NEVER_SET", path));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_back_with_its_zeros_and_newlines),
        cmocka_unit_test(folders_are_made_listed_and_renamed),
        cmocka_unit_test(a_mapping_is_held_and_readable_until_it_is_closed),
        cmocka_unit_test(clocks_advance),
        cmocka_unit_test(the_process_knows_itself),
    };
    return cmocka_run_group_tests(tests, make_scratch, remove_scratch);
}
