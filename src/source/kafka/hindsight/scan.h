/* Reads chosen ranges of one partition of the offsets topic into the histories of groups, within a limit. Its
 * calls block, and it belongs to one thread. */
#pragma once

#include "source/kafka/cluster/reader.h"
#include "source/kafka/hindsight/group_history.h"

struct scan {
    struct reader *reader;
    struct map histories; /* by group; borrowed */
    struct cost limit;    /* of the reader's cost; may be changed at any time */
    int64_t now_ms;
    int64_t deadline_ms; /* by clock_monotonic_ms, after which nothing more is read; or 0 */

    int64_t end; /* the last stable offset: what follows may yet be aborted */
    struct coverage coverage;
    bool disordered; /* records were out of time order, so a seek by time may miss some */

    int64_t newest_ms; /* among the records of the fetch under way */
    struct buffer scratch;
};

/* With the fields up to `now_ms` set. Returns the number of offsets written since `from_ms`. */
int64_t scan_begin(struct scan *scan, int64_t from_ms);
void scan_finish(struct scan *scan);

/* Whether so many more bytes can be read within the limit. */
bool scan_affords(const struct scan *scan, int64_t bytes);
/* Reads what has not been read between two times. Returns false if the limit or a failure stopped it. */
bool scan_cover(struct scan *scan, int64_t from_ms, int64_t to_ms);
