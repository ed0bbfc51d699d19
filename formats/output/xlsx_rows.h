/* Where libxlsxwriter keeps a sheet's rows until the workbook is closed.
 *
 * The library writes them to one temporary file and later copies them to another, and looks at the
 * result of neither, so a full disk would give a workbook with rows missing. This stands in for the
 * first file, and watches the second while the copy is made. Both kinds of error call fail(). */
#pragma once

#include <xlsxwriter.h>

#include "engine/base/common.h"

struct xlsx_rows {
    lxw_worksheet *sheet;
    FILE *stream; /* null once the library has closed it */
    int descriptor;
    uint64_t offset;
};

/* Call it before the first cell. `rows` must stay in place. */
bool xlsx_rows_attach(struct xlsx_rows *rows, lxw_worksheet *sheet, const char *directory);

/* Takes a zeroed struct too. */
void xlsx_rows_release(struct xlsx_rows *rows);
