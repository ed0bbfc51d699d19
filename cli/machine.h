/* What this process may use of the machine. */
#pragma once

#include "engine/base/common.h"

/* The least of physical memory, the limits of its control groups, RLIMIT_AS and RLIMIT_DATA. */
size_t machine_memory();

/* The processors in its affinity mask, or fewer under a control group's quota. */
size_t machine_processors();

/* Descriptors that a job may keep open beside its output, its spill files and one input. */
size_t machine_spare_descriptors();

/* The most memory that it has had resident. */
size_t machine_peak_memory();

/* Under RLIMIT_AS, keeps malloc from reserving 64 MiB of address space for each thread. */
void machine_spare_address_space();

/* Where the first two find the control groups; tests give a tree of their own. */
struct cgroup_place {
    const char *membership; /* such as /proc/self/cgroup */
    const char *mount;      /* such as /sys/fs/cgroup */
};

/* SIZE_MAX where there is no limit. */
size_t cgroup_memory(struct cgroup_place place);
size_t cgroup_processors(struct cgroup_place place);
