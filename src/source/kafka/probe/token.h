/* The value of a probe's record: "lagtop-probe 1 <sender, 16 hex digits> <sequence>". Probes of every
 * version know each other's records by the first word. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    TOKEN_CAPACITY = 64
};

enum token_kind {
    TOKEN_FOREIGN,
    TOKEN_OTHER_PROBE,
    TOKEN_OURS
};

/* Returns its length. */
size_t token_write(char text[TOKEN_CAPACITY], uint64_t sender, int64_t sequence);
/* Any bytes, or NULL. Sets `sequence` for TOKEN_OURS. */
enum token_kind token_read(const void *value, size_t length, uint64_t sender, int64_t *sequence);
