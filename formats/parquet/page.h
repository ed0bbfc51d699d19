/* Finding and loading the pages of one column chunk. */
#pragma once

#include "formats/parquet/codec.h"
#include "formats/parquet/footer.h"

struct parquet_page {
    int type; /* an enum page_type, or one to pass over */
    enum page_encoding encoding;
    bool has_hybrid_levels;
    bool is_compressed;
    bool has_checksum;
    uint32_t checksum;
    uint32_t count; /* of rows, or of a dictionary's entries */
    uint32_t size;
    uint32_t stored_size;
    uint32_t levels_start; /* version 2 keeps its levels, uncompressed, before the values */
    uint32_t levels_end;
    uint64_t offset; /* of what follows the header */
};

/* What one thread needs to load pages. Set `file` and zero the rest. */
struct parquet_loader {
    const struct parquet_file *file;
    struct parquet_codecs codecs;
    struct buffer stored;
};

void parquet_loader_release(struct parquet_loader *loader);

/* Fails with STATUS_DATA: "FILE: column 'NAME' " and then the complaint. */
PRINTF_LIKE(3)
bool parquet_refuse(const struct parquet_file *file, const struct parquet_field *field,
                    const char *format, ...);

/* Reads the header at `offset`. The page must end by `limit`. */
bool parquet_page_find(struct parquet_page *page, const struct parquet_file *file,
                       const struct parquet_field *field, uint64_t offset, uint64_t limit);

/* Replaces what `out` holds with the page's checked and decompressed content. */
bool parquet_page_load(const struct parquet_page *page, struct parquet_loader *loader,
                       const struct parquet_field *field, enum page_codec codec,
                       struct buffer *out);
