/* The few types and macros that every file uses. */
#pragma once

#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef __int128 int128;
typedef unsigned __int128 uint128;

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

/* Every block from memory.h, and so every buffer, arena string and text cell, is followed by this
 * many readable bytes. Kernels load whole words across the end of a cell and mask the excess. */
#define READ_SLACK 64

#define CACHE_LINE 64

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE [[gnu::always_inline]] static inline
#define NEVER_INLINE [[gnu::noinline]]
#define PRINTF_LIKE(at) [[gnu::format(printf, at, (at) + 1)]]

/* The struct that holds `pointer` as its `member`. */
#define CONTAINER_OF(pointer, type, member) \
    ((type *)(void *)((char *)(pointer) - offsetof(type, member)))

/* Borrowed bytes, not NUL-terminated. */
struct span {
    const char *data;
    size_t size;
};

/* A row's place in the whole input. Only the order matters: offsets may have gaps. */
struct position {
    uint64_t input;
    uint64_t offset;
};

static inline bool position_before(struct position left, struct position right)
{
    return left.input != right.input ? left.input < right.input : left.offset < right.offset;
}

static inline size_t size_min(size_t left, size_t right)
{
    return left < right ? left : right;
}

static inline size_t size_max(size_t left, size_t right)
{
    return left > right ? left : right;
}

static inline size_t size_round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) / multiple * multiple;
}

static inline struct span span_of(const char *string)
{
    return (struct span){string, strlen(string)};
}

static inline bool span_equal(struct span left, struct span right)
{
    return left.size == right.size && (!left.size || !memcmp(left.data, right.data, left.size));
}

/* Orders by bytes; a prefix comes first. */
static inline int span_compare(struct span left, struct span right)
{
    size_t common = size_min(left.size, right.size);
    int order = common ? memcmp(left.data, right.data, common) : 0;
    return order ? order : (left.size > right.size) - (left.size < right.size);
}

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "kernels and formats load whole words");

static inline uint32_t load32(const void *from)
{
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline uint64_t load64(const void *from)
{
    uint64_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline void store32(void *to, uint32_t word)
{
    memcpy(to, &word, sizeof word);
}

static inline void store64(void *to, uint64_t word)
{
    memcpy(to, &word, sizeof word);
}

/* The two halves of a 128-bit product, folded, which mixes two words. Held as one integer, the
 * product would pass through the stack. */
static inline uint64_t hash_fold(uint64_t left, uint64_t right)
{
    return left * right ^ (uint64_t)((uint128)left * right >> 64);
}

#define LOOSE_BYTES 32

/* Copies without a call, which suits strings that are mostly short. May read and write up to
 * LOOSE_BYTES past the end. */
static inline void copy_loosely(char *to, const char *from, size_t size)
{
    memcpy(to, from, LOOSE_BYTES);
    for (size_t at = LOOSE_BYTES; UNLIKELY(at < size); at += LOOSE_BYTES)
        memcpy(to + at, from + at, LOOSE_BYTES);
}

/* Clears short stretches without a call. May write up to 32 bytes past the end. */
static inline void clear_loosely(void *to, size_t size)
{
    if (LIKELY(size <= 32))
        memset(to, 0, 32);
    else if (size <= 64)
        memset(to, 0, 64);
    else
        memset(to, 0, size);
}

/* How many bytes two strings share at their start, of which `known` are known to be equal. Both
 * must be followed by READ_SLACK. */
static inline size_t shared_prefix(struct span left, struct span right, size_t known)
{
    size_t most = size_min(left.size, right.size);
    for (size_t at = known; at < most; at += 8) {
        uint64_t difference = load64(left.data + at) ^ load64(right.data + at);
        if (difference)
            return size_min(at + (size_t)__builtin_ctzll(difference) / 8, most);
    }
    return most;
}
