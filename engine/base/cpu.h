/* Choosing among the builds of a kernel. The Makefile compiles each *_kernel.c once per target,
 * with TARGET set to its name and TARGET_<name> defined.
 *
 *     KERNEL_DECLARE(size_t, count_lines, (struct span text));     in a header
 *     size_t KERNEL(count_lines)(struct span text) { ... }         in the kernel
 *     KERNEL_PICK(count_lines)(text)                               in its caller */
#pragma once

#include "engine/base/common.h"

/* Some kernels write whole vectors, so their arrays are padded to a multiple of this many cells. */
#define MOST_LANES 8

enum cpu_target {
    CPU_PORTABLE,
    CPU_AVX2,
    CPU_AVX512,
    CPU_NEON,
};

/* Uses the named target, or the best one if `name` is null or empty. A target that this processor
 * lacks gives the best that it has; an unknown name fails. Call it before starting threads. */
bool cpu_choose(const char *name);
enum cpu_target cpu_target();
const char *cpu_target_name();

#define KERNEL_JOIN(name, target) name##_##target
#define KERNEL_NAME(name, target) KERNEL_JOIN(name, target)
#define KERNEL(name) KERNEL_NAME(name, TARGET)

#define KERNEL_DECLARE(result, name, parameters) \
    result name##_portable parameters;           \
    result name##_avx2 parameters;               \
    result name##_avx512 parameters;             \
    result name##_neon parameters

#if defined(__x86_64__)
#define KERNEL_PICK(name)                       \
    (cpu_target() == CPU_AVX512 ? name##_avx512 \
     : cpu_target() == CPU_AVX2 ? name##_avx2   \
                                : name##_portable)
#elif defined(__aarch64__)
#define KERNEL_PICK(name) (cpu_target() == CPU_NEON ? name##_neon : name##_portable)
#else
#define KERNEL_PICK(name) name##_portable
#endif
