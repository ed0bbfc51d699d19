/* Chooses the delimiter and the header line from the start of a file. */
#pragma once

#include "formats/csv/record.h"
#include "formats/source.h"

/* The delimiters that are found without being named. */
#define USUAL_DELIMITERS ",;\t|"

struct sniffer {
    const char *file;
    const struct source_request *request;
    char delimiter;     /* zero unless the user or the file names it */
    struct span sample; /* whole lines; the first is neither blank nor a comment */
    uint64_t lines;     /* before the sample */
    struct csv_record *record;
};

/* One way to read the sample. */
struct reading {
    struct dialect dialect;
    struct span header; /* the first row where there is no header */
    uint64_t title_lines;
    size_t width;
    size_t named;  /* the width without the empty names at the end */
    size_t rows;   /* looked at, below the header */
    size_t even;   /* of those, as wide as the header */
    size_t filled; /* the most columns that one of them uses */
};

bool sniff_reading(const struct sniffer *sniffer, struct reading *reading);

/* The stored cells of `record`, trimmed, in `arena`. No items on failure. */
struct names sniff_names(const struct csv_record *record, size_t count, struct arena *arena);

/* For messages: "comma", "tab", "':'". */
struct delimiter_name {
    char text[16];
};
struct delimiter_name delimiter_name(char delimiter);
