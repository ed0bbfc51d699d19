#include "engine/base/arena.h"

#include <stdarg.h>
#include <stdio.h>

#include "engine/base/memory.h"

/* Blocks grow with the arena, so that at most a fifth of a large one is unused. */
#define SMALLEST_BLOCK (16 * KIB)
#define LARGEST_BLOCK (8 * MIB)
#define LARGEST_KEPT (256 * KIB)

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

void *arena_alloc_block(struct arena *arena, size_t size)
{
    size_t usual = size_min(size_max(arena->footprint / 4, SMALLEST_BLOCK), LARGEST_BLOCK);
    size_t capacity = size_max(size, usual);
    struct arena_block *block = memory_alloc(sizeof *block + capacity);
    if (!block)
        return nullptr;
    block->older = arena->blocks;
    block->size = capacity;
    arena->blocks = block;
    arena->footprint += capacity;
    arena->next = block->bytes + size;
    arena->end = block->bytes + capacity;
    return block->bytes;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    void *start = arena_alloc(arena, count * size);
    return start ? memset(start, 0, count * size) : nullptr;
}

char *arena_string(struct arena *arena, struct span text)
{
    char *copy = arena_alloc(arena, text.size + 1);
    if (!copy)
        return nullptr;
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size);
    if (text) {
        va_start(arguments, format);
        vsnprintf(text, size, format, arguments);
        va_end(arguments);
    }
    return text;
}

void arena_adopt(struct arena *arena, struct arena *other)
{
    struct arena_block **last = &arena->blocks;
    while (*last)
        last = &(*last)->older;
    *last = other->blocks;
    if (last == &arena->blocks)
        *arena = *other;
    else
        arena->footprint += other->footprint;
    *other = (struct arena){};
}

void arena_reset(struct arena *arena)
{
    struct arena_block *only = arena->blocks;
    if (only && !only->older && only->size <= LARGEST_KEPT) {
        arena->next = only->bytes;
        return;
    }
    /* One block as large as all of this round's saves allocating in the next. */
    size_t needed = size_min(arena->footprint, LARGEST_KEPT);
    arena_release(arena);
    if (needed && arena_alloc_block(arena, needed))
        arena->next = arena->blocks->bytes;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *older = arena->blocks->older;
        memory_free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (struct arena){};
}
