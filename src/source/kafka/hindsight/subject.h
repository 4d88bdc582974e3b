/* One partition under question by time: for the ages of some records, for its past ends, or both. It says
 * what to look up, round by round, and what the answers come to. No I/O. */
#pragma once

#include "source/kafka/hindsight/audit.h"
#include "source/kafka/hindsight/curve.h"
#include "source/kafka/hindsight/findings.h"

/* What is remembered of a topic. It outlives its subjects. */
struct logbook {
    const char *name;
    VEC(struct logbook_page {
        struct credit credit;
        size_t rungs; /* at how many its past ends have been asked for */
    })
    pages;          /* by partition */
    size_t tracing; /* subjects that are at it now */
};

struct sought_age {
    int64_t offset, guess_ms;
};

struct subject {
    struct logbook *topic;
    int32_t partition, leader;
    int64_t start;     /* of the log, or UNKNOWN */
    int64_t oldest_ms; /* an earlier timestamp is impossible */

    /* What is wanted. */
    VEC(struct sought_age) ages;
    bool only_old;             /* records of the last minute are not worth dating */
    int64_t pin_from_ms;       /* from when on the lookups around a dated record are told as ends; or 0 */
    const struct times *times; /* of the ends, most wanted first; a shared block; or NULL */
    int bends;                 /* further lookups to spend on changes of rate */

    struct curve curve;
    struct audit audit;
    size_t times_done;
    int rounds, failures;
    bool failed_round;
};

struct questions {
    struct lookup *items;
    size_t count, capacity;
};

/* `log` is a row of a group's view with a known end, read at `read_ms`. `topic_view` may be NULL. */
struct subject subject_make(struct logbook *topic, const struct topic_view *topic_view,
                            const struct partition_view *log, int64_t read_ms);
void subject_free(struct subject *subject);
void subject_seek_age(struct subject *subject, struct sought_age age);

/* Appends the next round's lookups, `most` at most, tagged with the subject. Returns the time at which it
 * will have more to ask, if that is later than now; else 0. Each must be answered before the next round. */
int64_t subject_ask(struct subject *subject, int64_t now_ms, size_t most, struct questions *questions);
void subject_answer(const struct lookup *answer);
/* About how many more it will ask. */
int64_t subject_lookups_left(const struct subject *subject);
/* Ends the questions, but for those without which no answer can be believed. */
void subject_hurry(struct subject *subject);

struct ages {
    struct sample_offset *items;
    size_t count, capacity;
};

/* Appends whatever has been found and can be believed, be the questions over or not. */
void subject_report(const struct subject *subject, struct findings *ends, struct ages *ages);
