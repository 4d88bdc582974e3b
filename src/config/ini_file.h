/* INI files as people save them: with a byte order mark or CRLF, indented, with lines of any length.
 *
 * `#` and `;` begin a comment only at the start of a line or after a section's name, since passwords and
 * colours hold them. A backslash at the end of a line continues it. A value loses the blanks and the one
 * pair of quotes around it. Keys and sections keep their case. */
#pragma once

#include "base/error.h"

struct ini_entry {
    const char *file;
    int line;
    const char *section;     /* "" before the first */
    const char *key, *value; /* NULL on the line that opens a section */
    bool quoted;
};

/* Returns false, with an error, to stop; the reader puts "FILE:LINE: " before it. */
typedef bool ini_visitor(void *context, const struct ini_entry *entry, struct error *error);

/* The file may have at most TEXT_FILE_MAX_BYTES. */
bool ini_file_read(const char *path, ini_visitor *visit, void *context, struct error *error);
/* `name` stands for the file in errors. */
bool ini_file_parse(const char *name, const char *text, ini_visitor *visit, void *context,
                    struct error *error);
/* Cuts a comment, a blank and then `#` or `;` and a blank, from a value that cannot hold one. The caller
 * frees the result. */
char *ini_file_without_comment(const char *value);
