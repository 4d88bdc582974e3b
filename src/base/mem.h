/* Allocation that cannot fail: running out of memory ends the process, here and nowhere else.
 * Everything is released with free(). Any thread. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed, and never NULL, even for no bytes. */
void *mem_alloc(size_t size) __attribute__((malloc, returns_nonnull));
void *mem_array(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
/* What is added is not zeroed. */
void *mem_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *mem_copy(const void *block, size_t count, size_t size) __attribute__((malloc, returns_nonnull));

/* NULL gives NULL. */
char *mem_strdup(const char *text);
char *mem_strndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *mem_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
/* Frees `*slot` and puts a copy of `text` there. */
void mem_replace(char **slot, const char *text);

_Noreturn void mem_exhausted(void);
