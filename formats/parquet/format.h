/* The numbers that the Parquet format gives to its types, encodings and Thrift fields.
 *
 *     PAR1, row groups, footer, the footer's size in four bytes, PAR1
 *
 * A row group is one chunk for each column. A chunk is an optional dictionary page, then data
 * pages; each page follows its own header. Headers and the footer are Thrift structs. */
#pragma once

#include "engine/base/common.h"

#define PARQUET_MAGIC "PAR1"
#define PARQUET_ENCRYPTED_MAGIC "PARE"

/* A key in the footer, ours alone. Its value has one character for each column: '1' for a decimal
 * column whose numbers had no trailing zeros before they were brought to one scale. */
#define PARQUET_TRIMMED_KEY "groupx.trimmed"

enum {
    PARQUET_MAGIC_SIZE = 4,
    PARQUET_LENGTH_SIZE = 4, /* of the footer, a plain byte array or a stretch of levels */
    PARQUET_MILLIS = 1000,   /* ticks in a second */
    PARQUET_MICROS = 1'000'000,
    PARQUET_NANOS = 1'000'000'000,
};

enum physical_type {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTES,
    PHYSICAL_FIXED,
};

enum repetition {
    REPETITION_REQUIRED,
    REPETITION_OPTIONAL,
    REPETITION_REPEATED,
};

/* The older way to say what a physical type means. */
enum converted_type {
    CONVERTED_NONE = -1,
    CONVERTED_UTF8 = 0,
    CONVERTED_ENUM = 4,
    CONVERTED_DECIMAL = 5,
    CONVERTED_DATE = 6,
    CONVERTED_TIME_MILLIS = 7,
    CONVERTED_TIME_MICROS = 8,
    CONVERTED_TIMESTAMP_MILLIS = 9,
    CONVERTED_TIMESTAMP_MICROS = 10,
    CONVERTED_UINT8 = 11,
    CONVERTED_UINT64 = 14,
    CONVERTED_JSON = 19,
    CONVERTED_INTERVAL = 21,
};

enum logical_type {
    LOGICAL_NONE = 0,
    LOGICAL_STRING = 1,
    LOGICAL_ENUM = 4,
    LOGICAL_DECIMAL = 5,
    LOGICAL_DATE = 6,
    LOGICAL_TIME = 7,
    LOGICAL_TIMESTAMP = 8,
    LOGICAL_INTEGER = 10,
    LOGICAL_JSON = 12,
    LOGICAL_UUID = 14,
    LOGICAL_FLOAT16 = 15,
};

enum page_encoding {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    ENCODING_DELTA = 5,
    ENCODING_DELTA_LENGTHS = 6,
    ENCODING_DELTA_PREFIXES = 7,
    ENCODING_DICTIONARY = 8,
    ENCODING_STREAM_SPLIT = 9,
};

enum page_codec {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_LZO,
    CODEC_BROTLI,
    CODEC_LZ4_HADOOP,
    CODEC_ZSTD,
    CODEC_LZ4,
    CODEC_COUNT,
};

enum page_type {
    PAGE_DATA = 0,
    PAGE_DICTIONARY = 2,
    PAGE_DATA_V2 = 3,
};

/* Field ids, each group after the struct that holds them. */
enum {
    FOOTER_VERSION = 1,
    FOOTER_SCHEMA = 2,
    FOOTER_ROWS = 3,
    FOOTER_ROW_GROUPS = 4,
    FOOTER_PAIRS = 5,
    FOOTER_CREATED_BY = 6,
    FOOTER_COLUMN_ORDERS = 7,

    PAIR_KEY = 1,
    PAIR_VALUE = 2,

    ORDER_BY_TYPE = 1,

    ELEMENT_TYPE = 1,
    ELEMENT_LENGTH = 2,
    ELEMENT_REPETITION = 3,
    ELEMENT_NAME = 4,
    ELEMENT_CHILDREN = 5,
    ELEMENT_CONVERTED = 6,
    ELEMENT_SCALE = 7,
    ELEMENT_PRECISION = 8,
    ELEMENT_LOGICAL = 10,

    LOGICAL_DECIMAL_SCALE = 1,
    LOGICAL_DECIMAL_PRECISION = 2,
    LOGICAL_INTEGER_SIGNED = 2,
    LOGICAL_TIME_IS_UTC = 1,
    LOGICAL_TIME_UNIT = 2,

    UNIT_MILLIS = 1,
    UNIT_MICROS = 2,
    UNIT_NANOS = 3,

    ROW_GROUP_CHUNKS = 1,
    ROW_GROUP_SIZE = 2,
    ROW_GROUP_ROWS = 3,

    CHUNK_PATH = 1,
    CHUNK_OFFSET = 2,
    CHUNK_DETAILS = 3,
    CHUNK_CRYPTO = 8,

    DETAILS_TYPE = 1,
    DETAILS_ENCODINGS = 2,
    DETAILS_PATH = 3,
    DETAILS_CODEC = 4,
    DETAILS_VALUES = 5,
    DETAILS_SIZE = 6,
    DETAILS_STORED_SIZE = 7,
    DETAILS_DATA_OFFSET = 9,
    DETAILS_DICTIONARY_OFFSET = 11,
    DETAILS_STATISTICS = 12,

    STATISTICS_SIGNED_HIGH = 1,
    STATISTICS_SIGNED_LOW = 2,
    STATISTICS_NULLS = 3,
    STATISTICS_HIGH = 5,
    STATISTICS_LOW = 6,

    HEADER_TYPE = 1,
    HEADER_SIZE = 2,
    HEADER_STORED_SIZE = 3,
    HEADER_CHECKSUM = 4,
    HEADER_DATA = 5,
    HEADER_DICTIONARY = 7,
    HEADER_DATA_V2 = 8,

    DATA_VALUES = 1, /* these two also in a dictionary's header */
    DATA_ENCODING = 2,
    DATA_LEVEL_ENCODING = 3,
    DATA_REPETITION_ENCODING = 4,

    DATA_V2_ENCODING = 4,
    DATA_V2_LEVELS_SIZE = 5,
    DATA_V2_REPETITIONS_SIZE = 6,
    DATA_V2_IS_COMPRESSED = 7,
};
