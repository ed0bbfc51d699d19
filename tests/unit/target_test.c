/* Output files where there is no O_TMPFILE. The Bats suites cover the usual way. */
#include "tests/unit/folder.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/wait.h>

#include "engine/base/memory.h"
#include "formats/output/target.h"

/* Hides /proc, without which a nameless file cannot be given a name. */
int access(const char *name, int type)
{
    return strncmp(name, "/proc/", strlen("/proc/")) ? faccessat(AT_FDCWD, name, type, 0) : -1;
}

static bool has_hidden_file()
{
    glob_t found;
    bool has_one = !glob(".groupx-*", 0, nullptr, &found);
    globfree(&found);
    return has_one;
}

static struct target *start_writing()
{
    struct target *target = target_open("out");
    assert_non_null(target);
    assert_true(target_write(target, span_of("new")));
    assert_true(has_hidden_file());
    assert_int_not_equal(access("out", F_OK), 0);
    return target;
}

static void only_a_commit_leaves_a_file(void **)
{
    target_free(start_writing());
    assert_false(has_hidden_file());

    struct target *target = start_writing();
    assert_true(target_commit(target));
    target_free(target);
    struct stat status;
    assert_int_equal(stat("out", &status), 0);
    assert_int_equal(status.st_size, strlen("new"));
    assert_false(has_hidden_file());
    assert_int_equal(memory_used(), 0);
}

static void a_signal_removes_the_unfinished_file(void **)
{
    pid_t child = fork();
    if (!child) {
        start_writing();
        raise(SIGTERM);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM);
    assert_false(has_hidden_file());
}

int main()
{
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(only_a_commit_leaves_a_file),
        TEST_IN_FOLDER(a_signal_removes_the_unfinished_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
