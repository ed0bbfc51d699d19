/* The C library knows one zone at a time and takes a lock for each question, so its answers are
 * cached by stretches of about 18 hours. No zone changes its offset twice in such a stretch. */
#include "engine/value/zone.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"
#include "engine/base/memory.h"
#include "engine/value/time_scan.h"

#define ZONE_FOLDER "/usr/share/zoneinfo/"
#define ZONE_MAGIC "TZif"

enum {
    STRETCH_BITS = 16,
    SLOT_BITS = 15, /* 68 years; dates further apart share slots, and cost more when they mix */
    NAME_BYTES = 128,
};

/* One word, so that threads can share it without a lock. */
union stretch {
    struct {
        uint64_t tag : 11;    /* which of the stretches that share the slot; zero for none */
        uint64_t change : 17; /* the second within it from which `after` holds */
        int64_t before : 18;
        int64_t after : 18;
    };
    uint64_t word;
};

struct zone {
    int fixed_offset;
    _Atomic uint64_t *slots; /* null for a fixed offset */
    char setting[sizeof ":" ZONE_FOLDER + NAME_BYTES];
};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* Call it with the lock held. The C library takes a zone that it cannot load for a nameless UTC. */
static bool make_current(const struct zone *zone)
{
    const char *current = getenv("TZ");
    bool is_set = (current && !strcmp(current, zone->setting)) || !setenv("TZ", zone->setting, 1);
    tzset();
    return (is_set && *tzname[0]) || fail_system("cannot load %s", zone->setting + 1);
}

static bool is_zone_file(const char *path, const char *name)
{
    char magic[sizeof ZONE_MAGIC] = "";
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno != ENOENT && errno != ENOTDIR)
        return fail_system("cannot open %s", path);
    if (descriptor >= 0) {
        bool is_read = read(descriptor, magic, strlen(ZONE_MAGIC)) >= 0 || errno == EISDIR ||
                       fail_system("cannot read %s", path);
        if (!file_close(descriptor, path) || !is_read)
            return false;
    }
    return !strcmp(magic, ZONE_MAGIC) ||
           fail(STATUS_USAGE,
                "unknown time zone '%s'; --tz takes a name from tzdata, such as Europe/Oslo, or "
                "an offset, such as +02:00",
                excerpt(span_of(name)).text);
}

static bool load(struct zone *zone, const char *name)
{
    /* A path that leaves the folder is no zone, and localtime would differ between machines. */
    bool is_name =
        strlen(name) < NAME_BYTES && !strchr(name, '.') && strcmp(name, "localtime") != 0;
    snprintf(zone->setting, sizeof zone->setting, ":" ZONE_FOLDER "%s", is_name ? name : "");
    if (!is_zone_file(zone->setting + 1, name))
        return false;
    pthread_mutex_lock(&library_lock);
    bool is_loaded = make_current(zone);
    pthread_mutex_unlock(&library_lock);
    zone->slots = is_loaded ? memory_zeroed((size_t)1 << SLOT_BITS, sizeof *zone->slots) : nullptr;
    return zone->slots;
}

struct zone *zone_new(const char *name)
{
    struct zone *zone = memory_zeroed(1, sizeof *zone);
    if (!zone)
        return nullptr;
    struct span rest = span_of(name);
    struct written_time written = {};
    if (scan_offset(&rest, &written) && !rest.size) {
        zone->fixed_offset = written.offset;
    } else if (!load(zone, name)) {
        zone_free(zone);
        return nullptr;
    }
    return zone;
}

void zone_free(struct zone *zone)
{
    if (zone)
        memory_free(zone->slots);
    memory_free(zone);
}

static long library_offset(time_t seconds)
{
    struct tm parts;
    return localtime_r(&seconds, &parts) ? parts.tm_gmtoff : 0;
}

NEVER_INLINE static union stretch look_up(const struct zone *zone, int64_t start, unsigned tag)
{
    pthread_mutex_lock(&library_lock);
    make_current(zone);
    int64_t low = 0;
    int64_t high = (1 << STRETCH_BITS) - 1;
    long before = library_offset(start);
    long after = library_offset(start + high);
    while (before != after && high - low > 1) {
        int64_t middle = (low + high) / 2;
        *(library_offset(start + middle) == before ? &low : &high) = middle;
    }
    pthread_mutex_unlock(&library_lock);
    return (union stretch){.tag = tag, .change = (uint64_t)high, .before = before, .after = after};
}

int zone_offset(struct zone *zone, int64_t seconds)
{
    if (!zone || !zone->slots)
        return zone ? zone->fixed_offset : 0;
    const uint64_t bias = (uint64_t)1 << 40; /* more than all seconds before 1970 */
    uint64_t number = ((uint64_t)seconds + bias) >> STRETCH_BITS;
    unsigned within = (uint64_t)seconds % (1 << STRETCH_BITS);
    unsigned tag = (unsigned)(number >> SLOT_BITS);
    _Atomic uint64_t *slot = &zone->slots[number % (1 << SLOT_BITS)];
    union stretch stretch = {.word = atomic_load_explicit(slot, memory_order_relaxed)};
    if (UNLIKELY(stretch.tag != tag)) {
        stretch = look_up(zone, seconds - within, tag);
        atomic_store_explicit(slot, stretch.word, memory_order_relaxed);
    }
    return within < stretch.change ? stretch.before : stretch.after;
}
