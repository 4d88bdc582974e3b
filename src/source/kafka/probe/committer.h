/* Times a commit of the reader's position every second, as a group that it never joins. One thread at a
 * time; only freeing blocks. */
#pragma once

#include "source/kafka/probe/books.h"
#include "source/kafka/probe/readback.h"

struct committer;

struct committer *committer_new(const struct cluster_options *cluster, const char *topic, struct books *books,
                                struct log *log, struct error *error);
/* NULL is allowed. */
void committer_free(struct committer *committer);

/* Enters the last commit in the books if it has been answered, and makes the next if it is due. */
void committer_serve(struct committer *committer, const struct readback *reader);
