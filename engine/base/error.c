#include "engine/base/error.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

enum {
    MESSAGE_SIZE = 8192,
    EXCERPT_BYTES = 60,
};

static struct {
    pthread_mutex_t lock;
    _Atomic enum status status;
    struct position position;
    char message[MESSAGE_SIZE];
} failure = {.lock = PTHREAD_MUTEX_INITIALIZER};

static thread_local struct position thread_position;
static bool notes_silenced;
static struct note_filter *note_filter;
static char *diverted;
static size_t diverted_size;
static atomic_bool erases_line;

[[gnu::format(printf, 3, 0)]] static void record(enum status status, int code, const char *format,
                                                 va_list arguments)
{
    pthread_mutex_lock(&failure.lock);
    if (!failure.status || position_before(thread_position, failure.position)) {
        vsnprintf(failure.message, sizeof failure.message, format, arguments);
        size_t length = strlen(failure.message);
        if (code)
            snprintf(failure.message + length, sizeof failure.message - length, ": %s",
                     strerror(code));
        failure.position = thread_position;
        failure.status = status;
    }
    pthread_mutex_unlock(&failure.lock);
}

bool fail(enum status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(status, 0, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_system(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(STATUS_SYSTEM, errno, format, arguments);
    va_end(arguments);
    return false;
}

void error_reword(enum status old, enum status status, const char *file, const char *context)
{
    char reason[MESSAGE_SIZE / 2];
    pthread_mutex_lock(&failure.lock);
    if (failure.status == old) {
        snprintf(reason, sizeof reason, "%.*s", (int)sizeof reason - 1, failure.message);
        snprintf(failure.message, sizeof failure.message, "%s: %s: %s", file, context, reason);
        failure.status = status;
    }
    pthread_mutex_unlock(&failure.lock);
}

void error_locate(struct position position)
{
    thread_position = position;
}

struct position error_position()
{
    return thread_position;
}

bool failed()
{
    return failure.status != STATUS_OK;
}

bool failed_before(struct position position)
{
    if (LIKELY(!failed()))
        return false;
    pthread_mutex_lock(&failure.lock);
    bool before = !position_before(position, failure.position);
    pthread_mutex_unlock(&failure.lock);
    return before;
}

bool failed_here()
{
    return failed_before(thread_position);
}

enum status error_status()
{
    return failure.status;
}

const char *error_message()
{
    return failure.message;
}

void error_clear()
{
    failure.status = STATUS_OK;
    failure.message[0] = '\0';
}

/* How many bytes at the start of `text` a terminal would obey rather than show. */
static size_t control_length(const unsigned char *text, size_t size)
{
    if (text[0] < ' ' || text[0] == 0x7f)
        return 1;
    bool is_c1 = size > 1 && text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0;
    return is_c1 ? 2 : 0;
}

/* Copies what fits of `text` and returns the end of the copy. */
static char *escape(char *to, const char *limit, struct span text, bool keep_lines)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    for (size_t i = 0; i < text.size && to + sizeof "\\x00" < limit; i++) {
        size_t control = control_length(bytes + i, text.size - i);
        if (!control || (keep_lines && bytes[i] == '\n')) {
            *to++ = (char)bytes[i];
            continue;
        }
        i += control - 1;
        to += snprintf(to, sizeof "\\x00", "\\x%02x", bytes[i]);
    }
    *to = '\0';
    return to;
}

struct excerpt excerpt(struct span text)
{
    struct excerpt result;
    struct span shown = {text.data, size_min(text.size, EXCERPT_BYTES)};
    while (shown.size && shown.size < text.size && (text.data[shown.size] & 0xc0) == 0x80)
        shown.size--;
    char *end = escape(result.text, result.text + sizeof result.text - 3, shown, false);
    if (shown.size < text.size)
        memcpy(end, "...", sizeof "...");
    return result;
}

/* File names reach messages as they are, so the whole line is escaped once more. */
static void print_line(const char *message)
{
    char line[MESSAGE_SIZE];
    escape(line, line + sizeof line, span_of(message), true);
    fprintf(stderr, "%sgroupx: %s\n", erases_line ? "\r\033[K" : "", line);
}

void error_divert(char *to, size_t size)
{
    diverted = to;
    diverted_size = size;
}

enum status error_report()
{
    if (failed() && diverted)
        snprintf(diverted, diverted_size, "%s", failure.message);
    else if (failed())
        print_line(failure.message);
    return failure.status;
}

[[gnu::format(printf, 2, 0)]] static void print_note(const char *topic, const char *format,
                                                     va_list arguments)
{
    if (notes_silenced)
        return;
    char message[MESSAGE_SIZE];
    vsnprintf(message, sizeof message, format, arguments);
    if (!note_filter || note_filter->admits(note_filter, topic ? topic : message, message))
        print_line(message);
}

void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_note(nullptr, format, arguments);
    va_end(arguments);
}

void note_about(const char *topic, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_note(topic, format, arguments);
    va_end(arguments);
}

void note_set_filter(struct note_filter *filter)
{
    note_filter = filter;
}

void note_silence(bool silent)
{
    notes_silenced = silent;
}

void note_erase_line_first(bool erases)
{
    erases_line = erases;
}
