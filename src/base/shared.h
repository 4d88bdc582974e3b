/* Immutable blocks with a count of references, which threads share freely. */
#pragma once

#include <stddef.h>

/* Zeroed, with one reference. `finish`, unless NULL, releases what the block holds before it is freed. */
void *shared_new(size_t size, void (*finish)(void *block)) __attribute__((returns_nonnull));
/* A shared copy of a string. NULL gives NULL. */
const char *shared_text(const char *text);

/* Both accept NULL. Retaining returns its argument. */
const void *shared_retain(const void *block);
void shared_release(const void *block);
/* shared_release, in the shape that containers and mailboxes ask for. */
void shared_drop(void *block);
