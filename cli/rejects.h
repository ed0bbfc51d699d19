/* The file of --rejects: the columns file, line, reason and row, in input order however the rows
 * arrive. It is CSV, compressed if its ending says so. */
#pragma once

#include "engine/cursor.h"

#define REJECTS_MEMORY (1536 * KIB)

/* Opens the file, so that a bad path is refused at once. Borrows its arguments. null on failure. */
struct rejects *rejects_new(const char *path, const char *temp_directory);

/* Takes null too. */
void rejects_free(struct rejects *rejects);

/* From one thread at a time. */
bool rejects_add(struct rejects *rejects, const struct row_origin *origin, const char *reason);

/* Writes the file, with only its header if no row was added, and puts it in place. */
bool rejects_commit(struct rejects *rejects);
