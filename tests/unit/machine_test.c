#include "tests/unit/folder.h"

#include "cli/machine.h"

static const struct cgroup_place place = {"membership", "mount"};

static void put(const char *path, const char *text)
{
    char parent[PATH_MAX];
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, S_IRWXU);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    /* NOLINTNEXTLINE(*Stream): the assertion does not return */
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void no_files_set_no_limit(void **)
{
    assert_int_equal(cgroup_memory(place), SIZE_MAX);
    put("membership", "0::/\n");
    put("mount/memory.max", "max\n");
    put("mount/cpu.max", "max 100000\n");
    assert_int_equal(cgroup_memory(place), SIZE_MAX);
    assert_int_equal(cgroup_processors(place), SIZE_MAX);
}

static void the_tightest_ancestor_counts(void **)
{
    put("membership", "0::/jobs/nightly:1\n");
    put("mount/jobs/nightly:1/memory.max", "900\n");
    put("mount/jobs/nightly:1/cpu.max", "250000 100000\n");
    put("mount/jobs/memory.max", "500\n");
    assert_int_equal(cgroup_memory(place), 500);
    assert_int_equal(cgroup_processors(place), 3);
    put("mount/memory.high", "400\n");
    assert_int_equal(cgroup_memory(place), 400);
}

static void version_one_in_a_container(void **)
{
    put("membership", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n3:memory:/docker/abc\n0::/\n");
    put("mount/memory/memory.limit_in_bytes", "700\n");
    put("mount/cpu/cpu.cfs_quota_us", "50000\n");
    put("mount/cpu/cpu.cfs_period_us", "100000\n");
    assert_int_equal(cgroup_memory(place), 700);
    assert_int_equal(cgroup_processors(place), 1);
    put("mount/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(cgroup_processors(place), SIZE_MAX);
}

int main()
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(no_files_set_no_limit),
        TEST_IN_FOLDER(the_tightest_ancestor_counts),
        TEST_IN_FOLDER(version_one_in_a_container),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
