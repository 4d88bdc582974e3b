#include "source/kafka/hindsight/scan.h"

/* Transactions that have been open for no longer than this hide no commit of any age. */
#define BRIEF_TRANSACTION_MS (10 * SECOND_MS)

bool scan_affords(const struct scan *scan, int64_t bytes)
{
    if (scan->deadline_ms && clock_monotonic_ms() > scan->deadline_ms)
        return false;
    const struct cost spent = scan->reader->cost;
    const int64_t chunks = (bytes + READER_CHUNK_BYTES - 1) / READER_CHUNK_BYTES;
    return !scan->reader->error.failure && spent.bytes + chunks * READER_CHUNK_BYTES <= scan->limit.bytes &&
           spent.requests + chunks <= scan->limit.requests;
}

static void add_record(void *context, const struct record *record)
{
    struct scan *scan = context;
    const int64_t time_ms = record->timestamp_ms;
    scan->disordered |= time_ms < scan->newest_ms - SKEW_MS;
    scan->newest_ms = max64(scan->newest_ms, time_ms);

    struct offsets_key key;
    if (!offsets_decode_key(record->key, &key) || key.kind == OFFSETS_OTHER)
        return;
    struct group_history *history = map_get(&scan->histories, slice_text(key.group, &scan->scratch));
    if (history)
        group_history_add(history, &key, record->value, record->offset, time_ms, &scan->scratch);
}

/* The end of the log is the present, unless a hung transaction hides the commits after it. */
static int64_t time_at_end(const struct scan *scan, int64_t newest_ms)
{
    const bool hung =
        reader_high_watermark(scan->reader) > scan->end && scan->now_ms - newest_ms > BRIEF_TRANSACTION_MS;
    return hung ? newest_ms : max64(newest_ms, scan->now_ms);
}

static struct covered_range extend(struct scan *scan, struct covered_range range)
{
    const int64_t bytes_before = scan->reader->cost.bytes;
    scan->newest_ms = range.to_ms;
    const int64_t next = reader_fetch(scan->reader, range.to, add_record, scan);
    if (scan->reader->error.failure)
        return range;
    const bool at_end = next >= scan->end || next == range.to;
    /* The broker fills an answer up, with parts of batches if need be. */
    if (!at_end)
        scan->reader->cost.bytes = max64(scan->reader->cost.bytes, bytes_before + READER_CHUNK_BYTES);
    scan->end = max64(scan->end, next);
    range.to = at_end ? scan->end : next;
    range.to_ms = at_end ? time_at_end(scan, scan->newest_ms) : scan->newest_ms;
    return coverage_add(&scan->coverage, range);
}

/* The range that begins at a time: empty, unless it has been read. */
static struct covered_range seek(struct scan *scan, int64_t time_ms)
{
    const struct covered_range *known = coverage_at(&scan->coverage, time_ms);
    if (known)
        return *known;
    const int64_t found = reader_seek(scan->reader, max64(time_ms, 1));
    const int64_t offset = found == UNKNOWN ? scan->end : min64(found, scan->end);
    const struct covered_range range = {offset, offset, time_ms, time_ms};
    return scan->reader->error.failure ? range : coverage_add(&scan->coverage, range);
}

int64_t scan_begin(struct scan *scan, int64_t from_ms)
{
    scan->end = reader_seek(scan->reader, OFFSET_LATEST);
    struct covered_range first = seek(scan, from_ms);
    /* Even where there is nothing to read, only a Fetch shows a denial or a hung transaction. */
    if (first.to == scan->end && scan_affords(scan, 1))
        extend(scan, first);
    return scan->end - first.from;
}

void scan_finish(struct scan *scan)
{
    map_free(&scan->histories, NULL);
    vec_free(&scan->coverage);
    buffer_free(&scan->scratch);
}

bool scan_cover(struct scan *scan, int64_t from_ms, int64_t to_ms)
{
    if (coverage_holds(&scan->coverage, from_ms, to_ms))
        return true;
    if (!scan_affords(scan, 1))
        return false;
    struct covered_range range = seek(scan, from_ms);
    for (bool first = true; range.to_ms < to_ms && (range.to < scan->end || first); first = false) {
        if (range.to == scan->end && range.from < range.to)
            break;
        if (!scan_affords(scan, 1))
            return false;
        range = extend(scan, range);
    }
    return !scan->reader->error.failure;
}
