/* A folder of numbered files that appear together or not at all. They are written in a hidden
 * folder; committing puts them in place of any earlier files with the same stem. */
#pragma once

#include "cli/guardian.h"
#include "formats/output/writer.h"

/* A zeroed one can be released. It points into itself, so it must not be moved. */
struct folder {
    struct part_opener files; /* plain bytes, unless `columns` is set */
    const struct result_columns *columns;
    const struct write_options *writing;

    const char *path;
    const char *stem;
    const char *ending;
    bool is_new;
    char *hidden;
    struct guardian guardian;
};

/* File 7 is called PATH/STEM-00007.ENDING. Borrows the strings. */
bool folder_open(struct folder *folder, const char *path, const char *stem, const char *ending);
bool folder_commit(struct folder *folder);
void folder_release(struct folder *folder);
