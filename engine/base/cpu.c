#include "engine/base/cpu.h"

#include "engine/base/error.h"

static const char *const names[] = {
    [CPU_PORTABLE] = "portable",
    [CPU_AVX2] = "avx2",
    [CPU_AVX512] = "avx512",
    [CPU_NEON] = "neon",
};

static enum cpu_target chosen;

static bool is_supported(enum cpu_target target)
{
#if defined(__x86_64__)
    if (target == CPU_AVX2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
               __builtin_cpu_supports("pclmul");
    if (target == CPU_AVX512)
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl") &&
               __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vpopcntdq");
#elif defined(__aarch64__)
    if (target == CPU_NEON)
        return true;
#endif
    return target == CPU_PORTABLE;
}

bool cpu_choose(const char *name)
{
    bool known = !name || !*name;
    for (enum cpu_target target = CPU_PORTABLE; target < COUNT_OF(names); target++) {
        bool named = name && !strcmp(name, names[target]);
        known |= named;
        if (!is_supported(target))
            continue;
        chosen = target;
        if (named)
            break;
    }
    return known || fail(STATUS_USAGE, "GROUPX_CPU is '%s'; use portable, avx2, avx512 or neon",
                         excerpt(span_of(name)).text);
}

enum cpu_target cpu_target()
{
    return chosen;
}

const char *cpu_target_name()
{
    return names[chosen];
}
