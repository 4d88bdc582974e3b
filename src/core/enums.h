/* Statuses, causes and the other enums that docs/verdicts.md explains. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* An offset, a count or a broker id that is not known. An unknown time is 0; an unknown real is NaN. */
enum {
    UNKNOWN = -1
};

/* Worst first. */
enum status {
    STATUS_LOSS,
    STATUS_STALLED,
    STATUS_STOPPED,
    STATUS_BLOCKED,
    STATUS_GROWING,
    STATUS_REWOUND,
    STATUS_AHEAD,
    STATUS_REBALANCING,
    STATUS_UNKNOWN,
    STATUS_CATCHUP,
    STATUS_OK,
    STATUS_IDLE,
    STATUS_INACTIVE,
    STATUS_COUNT
};

/* Mildest first. */
enum severity {
    SEVERITY_OK,
    SEVERITY_UNKNOWN,
    SEVERITY_WARN,
    SEVERITY_ERROR,
    SEVERITY_COUNT
};

enum cause {
    CAUSE_NONE,
    CAUSE_RETENTION,
    CAUSE_OFFSET_RESET,
    CAUSE_OPEN_TRANSACTION,
    CAUSE_REBALANCE_LOOP,
    CAUSE_NO_CONSUMERS,
    CAUSE_UNASSIGNED,
    CAUSE_HOT_PARTITION,
    CAUSE_STUCK_PARTITION,
    CAUSE_STUCK_MEMBER,
    CAUSE_SLOW_MEMBER,
    CAUSE_BROKER,
    CAUSE_PRODUCER_SURGE,
    CAUSE_CONSUMER_SLOWDOWN,
    CAUSE_UNDER_PROVISIONED,
    CAUSE_CRASH_LOOP,
    CAUSE_CONNECTOR,
    CAUSE_REDELIVERY,
    CAUSE_COUNT
};

/* Why something is unknown, or a remark on why it is fine. */
enum reason {
    REASON_NONE,
    REASON_NO_COMMIT,
    REASON_NO_LEADER,
    REASON_DENIED,
    REASON_UNREADABLE, /* a request failed or timed out */
    REASON_STALE,
    REASON_WATCHING, /* there is no evidence either way yet */
    REASON_NOT_FOUND,
    REASON_NOT_MEASURED, /* past a limit, or a share group whose state cannot be read */
    REASON_GONE,
    REASON_MARKER,  /* a few offsets of lag, probably transaction markers */
    REASON_IN_TURN, /* waiting while its owner drains another partition */
    REASON_IGNORED,
    REASON_NO_HISTORY, /* in a view of the past */
    REASON_SCHEDULED,  /* a job between its runs */
    REASON_FEW_UNREAD, /* a few offsets rest, and they may be records or markers */
    REASON_NO_TREND, /* it is behind, and has not been watched for long enough to tell whether it keeps up */
    REASON_UNASSIGNED,       /* a partition that no member has taken yet */
    REASON_EXPIRED,          /* Kafka has deleted the commits of a stopped group */
    REASON_LONG_TRANSACTION, /* it waits for a transaction that takes no longer than usual */
    REASON_COUNT
};

enum group_state {
    GROUP_UNKNOWN,
    GROUP_STABLE,
    GROUP_EMPTY,
    GROUP_PREPARING_REBALANCE,
    GROUP_COMPLETING_REBALANCE,
    GROUP_DEAD,
    GROUP_STATE_COUNT
};

/* Whether a partition's leader is its first replica. */
enum leader_choice {
    LEADER_NOT_KNOWN,
    LEADER_PREFERRED,
    LEADER_OTHER,
};

enum cluster_state {
    CLUSTER_CONNECTING,
    CLUSTER_OK,
    CLUSTER_PARTIAL,
    CLUSTER_DOWN,
    CLUSTER_STATE_COUNT
};

/* How a duration is known: a time lag, the age of a trouble, or a countdown. */
enum precision {
    PRECISION_NONE,
    PRECISION_MEASURED,
    PRECISION_ESTIMATED,
    PRECISION_AT_LEAST,
    PRECISION_AT_MOST,
    PRECISION_COUNT
};

/* What a countdown to loss counts to. */
enum loss_by {
    LOSS_BY_AGE,   /* retention.ms */
    LOSS_BY_SIZE,  /* retention.bytes */
    LOSS_BY_PACE,  /* the log start, as it has been seen to move */
    LOSS_BY_EXPIRY /* offsets.retention.minutes: the commits go, and not the records */
};

/* How the lag that the consumers report compares with the committed lag. */
enum client_lag_state {
    CLIENT_LAG_NONE,         /* no client metrics */
    CLIENT_LAG_AGREES,       /* both are small */
    CLIENT_LAG_COMMITS_LATE, /* reading keeps up; the commits do not */
    CLIENT_LAG_FETCH_BEHIND,
    CLIENT_LAG_SILENT, /* a consumer has stopped reporting */
    CLIENT_LAG_STATE_COUNT
};

enum event_kind {
    EVENT_VERDICT,
    EVENT_REBALANCE,
    EVENT_MEMBER_JOINED,
    EVENT_MEMBER_LEFT,
    EVENT_OFFSET_RESET,
    EVENT_LEADER_CHANGED,
    EVENT_TOPIC_RECREATED,
    EVENT_TOPIC_GROWN,
    EVENT_TOPIC_DELETED,
    EVENT_GROUP_GONE,
    EVENT_CLUSTER_REPLACED,
    EVENT_OFFSETS_SKIPPED,
    EVENT_BROKER_DOWN,
    EVENT_BROKER_BACK,
    EVENT_MUTED,
    EVENT_UNMUTED,
    EVENT_RECORDS_DROPPED,
    EVENT_KIND_COUNT
};

/* The first that fits wins. */
enum incident_kind {
    INCIDENT_CLUSTER,
    INCIDENT_BROKER,
    INCIDENT_TOPIC,
    INCIDENT_HOST,
    INCIDENT_TOGETHER,
    INCIDENT_NO_INPUT,
    INCIDENT_GROUP,
    INCIDENT_KIND_COUNT
};

enum certainty {
    CERTAINTY_SEEN,
    CERTAINTY_LIKELY,
    CERTAINTY_COUNT
};

/* How it is known that a group writes a topic. */
enum link_kind {
    LINK_NONE,
    LINK_DECLARED,
    LINK_NAMED,
    LINK_LIKELY,
    LINK_PROVEN,
    LINK_KIND_COUNT
};

/* The names used in JSON and recordings. A value that ends in _NONE has the name NULL. */
const char *status_name(enum status status);
const char *severity_name(enum severity severity);
const char *cause_name(enum cause cause);
const char *reason_name(enum reason reason);
const char *group_state_name(enum group_state state);
const char *cluster_state_name(enum cluster_state state);
const char *precision_name(enum precision precision);
const char *client_lag_state_name(enum client_lag_state state);
const char *event_kind_name(enum event_kind kind);
const char *incident_kind_name(enum incident_kind kind);
const char *certainty_name(enum certainty certainty);
const char *link_kind_name(enum link_kind kind);

/* Of a group's protocol, which may be NULL. */
bool protocol_is_share(const char *protocol);

/* For people: "no leader". "" for REASON_NONE. */
const char *reason_phrase(enum reason reason);
/* What goes before a figure: "", "~", ">" or "<". */
const char *precision_mark(enum precision precision);

/* A name that is NULL or not known gives the enumeration's first value. */
enum reason reason_from_name(const char *name);
enum group_state group_state_from_name(const char *name);
enum cluster_state cluster_state_from_name(const char *name);

static inline bool status_stands_still(enum status status)
{
    return status == STATUS_STALLED || status == STATUS_STOPPED || status == STATUS_BLOCKED;
}

static inline bool severity_alarms(enum severity severity)
{
    return severity >= SEVERITY_WARN;
}

static inline bool link_is_sure(enum link_kind kind)
{
    return kind != LINK_NONE && kind != LINK_LIKELY;
}

static inline bool group_state_rebalancing(enum group_state state)
{
    return state == GROUP_PREPARING_REBALANCE || state == GROUP_COMPLETING_REBALANCE;
}

/* The sum of two counts, either of which may be UNKNOWN; it saturates. */
static inline int64_t add_offsets(int64_t a, int64_t b)
{
    if (a < 0 || b < 0)
        return a < 0 ? b : a;
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

/* The same for reals, where NaN is unknown. */
static inline double add_reals(double a, double b)
{
    if (isnan(a) || isnan(b))
        return isnan(a) ? b : a;
    return a + b;
}

/* The nearest count; NaN is UNKNOWN, and it saturates. */
static inline int64_t round_offset(double real)
{
    return isnan(real) ? UNKNOWN : real < (double)INT64_MAX ? llround(real) : INT64_MAX;
}
