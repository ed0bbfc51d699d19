/* Shared by the unit tests: cmocka, and random numbers that are the same on every run. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* cmocka's macro would hide the function in engine/base/error.h. */
#undef fail

/* The splitmix64 generator; `state` starts as the seed. */
static inline uint64_t seeded_next(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

static inline size_t seeded_below(uint64_t *state, size_t bound)
{
    return (size_t)(seeded_next(state) % bound);
}
