/* Runs a unit test in an empty folder of its own. */
#pragma once

#include "tests/unit/seeded.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEST_IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

static char folder[PATH_MAX];

static inline int enter_folder(void **)
{
    snprintf(folder, sizeof folder, "/tmp/groupx-test-XXXXXX");
    return !mkdtemp(folder) || chdir(folder);
}

static inline int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

static inline int remove_folder(void **)
{
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
