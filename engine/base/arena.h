/* Many small allocations that die together. A zeroed arena is empty and ready. */
#pragma once

#include "engine/base/common.h"

struct arena {
    char *next;
    char *end;
    struct arena_block *blocks;
    size_t footprint; /* bytes drawn from the budget */
};

void *arena_alloc_block(struct arena *arena, size_t size);

/* 8-byte aligned and not cleared; null after a failure. */
static inline void *arena_alloc(struct arena *arena, size_t size)
{
    size_t rounded = (size + 7) & ~(size_t)7;
    if (UNLIKELY(rounded >= (uintptr_t)arena->end - (uintptr_t)arena->next))
        return arena_alloc_block(arena, rounded);
    void *start = arena->next;
    arena->next += rounded;
    return start;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size);

/* A NUL-terminated copy. */
char *arena_string(struct arena *arena, struct span text);
PRINTF_LIKE(2) char *arena_printf(struct arena *arena, const char *format, ...);

/* Takes over what `other` holds, and leaves that empty. */
void arena_adopt(struct arena *arena, struct arena *other);

/* Forgets every allocation but keeps one modest block for the next round. */
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);
