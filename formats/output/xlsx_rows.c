#include "formats/output/xlsx_rows.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/base/error.h"
#include "engine/base/file.h"

/* Disk that is held until the rows are copied, and then serves the workbook's small parts. */
#define BALLAST (256 * KIB)

#define NAME "a temporary file of the workbook (see --temp-dir)"

static ssize_t write_rows(void *cookie, const char *bytes, size_t size)
{
    struct xlsx_rows *rows = cookie;
    if (failed() ||
        !file_write_at(rows->descriptor, (struct span){bytes, size}, BALLAST + rows->offset, NAME))
        return 0;
    rows->offset += size;
    return (ssize_t)size;
}

/* Only the copy reads, so the sheet's `file` is now the one that the rows go to. */
static ssize_t read_rows(void *cookie, char *bytes, size_t size)
{
    struct xlsx_rows *rows = cookie;
    if (ferror(rows->sheet->file) || fflush(rows->sheet->file)) {
        fail_system("%s: cannot write", NAME);
        return -1;
    }
    ssize_t count = file_read_at(rows->descriptor, bytes, size, BALLAST + rows->offset, NAME);
    rows->offset += count > 0 ? (size_t)count : 0;
    return count;
}

static int seek_rows(void *cookie, off64_t *offset, int whence)
{
    struct xlsx_rows *rows = cookie;
    if (whence == SEEK_END)
        return -1;
    *offset += whence == SEEK_CUR ? (off64_t)rows->offset : 0;
    rows->offset = (uint64_t)*offset;
    return 0;
}

static int close_rows(void *cookie)
{
    struct xlsx_rows *rows = cookie;
    rows->stream = nullptr;
    close(rows->descriptor);
    return 0;
}

bool xlsx_rows_attach(struct xlsx_rows *rows, lxw_worksheet *sheet, const char *directory)
{
    *rows = (struct xlsx_rows){sheet, nullptr, file_temporary(directory), 0};
    if (rows->descriptor >= 0 &&
        (!fallocate(rows->descriptor, 0, 0, BALLAST) || errno == EOPNOTSUPP))
        rows->stream = fopencookie(
            rows, "w+", (cookie_io_functions_t){read_rows, write_rows, seek_rows, close_rows});
    if (!rows->stream)
        fail_system("%s: cannot write", NAME);
    if (!rows->stream && rows->descriptor >= 0)
        close(rows->descriptor);
    fclose(sheet->optimize_tmpfile);
    sheet->optimize_tmpfile = rows->stream;
    sheet->file = rows->stream;
    return rows->stream;
}

void xlsx_rows_release(struct xlsx_rows *rows)
{
    if (rows->stream)
        fclose(rows->stream);
}
