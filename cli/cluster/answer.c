#include "cli/cluster/answer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/version.h"
#include "engine/base/file.h"
#include "engine/names.h"

#define GREETING_START "groupx "
#define GREETING_END " answers\n"
#define GREETING GREETING_START GROUPX_VERSION GREETING_END
#define GREETING_SIZE (sizeof GREETING - 1)
#define END_MARK "\ngroupx has answered\n"
#define END_MARK_SIZE (sizeof END_MARK - 1)
#define ENDING_SIZE (sizeof(uint32_t) + END_MARK_SIZE)

/* How much of each end of an answer is searched for text that does not belong there. */
#define GLIMPSE_SIZE (4 * KIB)

bool answer_greet(int descriptor)
{
    return file_write(descriptor, span_of(GREETING), "standard output");
}

bool answer_report(int descriptor, const struct report *report)
{
    struct buffer out = {};
    buffer_varint(&out, report->status);
    names_encode_optional(report->message, &out);
    for (size_t i = 0; i < STAT_COUNT; i++)
        buffer_varint(&out, report->counters[i]);
    buffer_byte(&out, report->has_plan);
    names_encode_optional(report->first_bad_row, &out);
    names_encode(report->unmatched, &out);
    names_encode(report->lacking_columns, &out);
    names_encode(report->notes, &out);
    buffer_append(&out, &(uint32_t){(uint32_t)out.size}, sizeof(uint32_t));
    buffer_string(&out, END_MARK);
    bool is_written =
        error_status() == report->status && file_write(descriptor, buffer_span(&out), "the report");
    buffer_release(&out);
    return is_written;
}

static bool decode_report(struct report *report, struct span bytes, struct arena *arena)
{
    struct reader in = reader_of(bytes);
    uint64_t status = reader_varint(&in);
    report->status = (enum status)size_min(status, STATUS_SYSTEM);
    report->message = names_decode_optional(&in, arena);
    for (size_t i = 0; i < STAT_COUNT; i++)
        report->counters[i] = reader_varint(&in);
    report->has_plan = reader_byte(&in);
    report->first_bad_row = names_decode_optional(&in, arena);
    report->unmatched = names_decode(&in, arena);
    report->lacking_columns = names_decode(&in, arena);
    report->notes = names_decode(&in, arena);
    return !in.damaged && !reader_left(&in) && report->message;
}

static bool refuse_noise(const struct answer *answer, struct span noise)
{
    return fail(STATUS_SYSTEM,
                "%s: something else wrote '%s' into the answer; keep its login scripts silent",
                answer->name, excerpt(noise).text);
}

/* False without a failure if the task wrote nothing. */
static bool check_greeting(struct answer *answer, const char *head, size_t size)
{
    answer->has_greeted = !strncmp(head, GREETING, GREETING_SIZE);
    if (!size || answer->has_greeted)
        return answer->has_greeted;
    const char *end = strstr(head, GREETING_END);
    if (strncmp(head, GREETING_START, strlen(GREETING_START)) != 0 || !end ||
        end > strchrnul(head, '\n'))
        return refuse_noise(answer, (struct span){head, size_max(strcspn(head, "\n"), 1)});
    const char *version = head + strlen(GREETING_START);
    return fail(STATUS_SYSTEM,
                "%s: it has groupx %s, but this is " GROUPX_VERSION "; install one "
                "version everywhere",
                answer->name,
                excerpt((struct span){version, end > version ? (size_t)(end - version) : 0}).text);
}

/* False without a failure if the end mark is not there. */
static bool check_ending(const struct answer *answer, struct span tail)
{
    const char *mark = memmem(tail.data, tail.size, END_MARK, END_MARK_SIZE);
    const char *end = tail.data + tail.size;
    if (tail.size >= ENDING_SIZE && !memcmp(end - END_MARK_SIZE, END_MARK, END_MARK_SIZE))
        return true;
    if (mark && mark + END_MARK_SIZE < end)
        refuse_noise(answer,
                     (struct span){mark + END_MARK_SIZE, (size_t)(end - mark) - END_MARK_SIZE});
    return false;
}

static bool read_report(struct answer *answer, int file, uint64_t size, struct arena *arena)
{
    char glimpse[GLIMPSE_SIZE + 1] = "";
    size_t seen = size_min(size, GLIMPSE_SIZE);
    if (file_read_at(file, glimpse, seen, 0, answer->name) < 0 ||
        !check_greeting(answer, glimpse, seen) ||
        file_read_at(file, glimpse, seen, size - seen, answer->name) < 0 ||
        !check_ending(answer, (struct span){glimpse, seen}))
        return false;
    size_t report_size = load32(glimpse + seen - ENDING_SIZE);
    if (GREETING_SIZE + report_size + ENDING_SIZE > size)
        return false;
    uint64_t start = size - ENDING_SIZE - report_size;
    answer->partial_start = GREETING_SIZE;
    answer->partial_size = start - GREETING_SIZE;
    struct buffer bytes = {};
    char *to = buffer_reserve(&bytes, report_size);
    bool is_read = to &&
                   file_read_at(file, to, report_size, start, answer->name) == (long)report_size &&
                   decode_report(&answer->report, (struct span){to, report_size}, arena);
    buffer_release(&bytes);
    return is_read;
}

bool answer_read(struct answer *answer, struct arena *arena)
{
    struct stat status;
    int file = open(answer->path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || fstat(file, &status))
        fail_system("%s: cannot read its answer", answer->name);
    else
        answer->is_whole = read_report(answer, file, (uint64_t)status.st_size, arena);
    if (file >= 0)
        close(file);
    if (answer->is_whole && answer->report.status)
        fail(answer->report.status, "%s: %s", answer->name, answer->report.message);
    return !failed();
}
