/* What the fuzz targets share. Each is one fuzz_NAME.c, with its seeds in corpus/NAME. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* As assert, in every kind of build. */
#define require(condition) ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))

/* For parsers of files: the path of one in memory that holds these bytes, until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);
