/* The first three bytes choose how to read the rest. It is compared with libcsv, and then read
 * again with nothing given, so that the header and the delimiter are sniffed. */
#include "tests/unit/csv_oracle.h"

enum {
    CHOICE_BYTES = 3,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The oracle knows no magic bytes, byte-order marks, sep= lines or end-of-file marks. */
static bool is_comparable(struct span text)
{
    static const char allowed[] = "abc0123456789,;|.#\" \t\r\n\xc3\xa9";
    for (size_t i = 0; i < text.size; i++) {
        if (!text.data[i] || !strchr(allowed, text.data[i]))
            return false;
    }
    return true;
}

static bool has_column_a(const void *, struct names header)
{
    for (size_t i = 0; i < header.count; i++) {
        if (!strcmp(header.items[i], "a"))
            return true;
    }
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    error_clear();
    note_silence(true);
    if (size <= CHOICE_BYTES)
        return 0;
    struct trial trial = trial_of(load32(data));
    struct span text = {(const char *)data + CHOICE_BYTES, size - CHOICE_BYTES};
    trial.threads = 1;
    if (is_comparable(text) && !trial_agrees(&trial, text))
        abort();
    struct buffer transcript = {};
    trial.options.skip_last = trial.options.names.count / 2;
    trial.options.names.count = 0;
    trial.options.delimiter = 0;
    trial.header_test.fits = data[0] % 2 ? has_column_a : nullptr;
    subject_read(&trial, text, &transcript);
    buffer_release(&transcript);
    return 0;
}
