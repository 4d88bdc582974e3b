/* The parts of a snapshot's JSON that other documents embed. Any thread. */
#pragma once

#include "output/fields.h"
#include "output/ranking.h"

enum {
    SCHEMA_VERSION = 1
};

enum group_detail {
    DETAIL_WHOLE,
    DETAIL_TROUBLE /* without its history and its healthy partitions */
};

/* As output_json. Unless `members` is 0, each group has `what_if` for that many. */
void output_json_what_if(struct buffer *out, const struct snapshot *snapshot, size_t members);
/* An object, under `name` as in base/json_stream.h. */
void output_json_group(struct buffer *out, const char *name, const struct group_view *group, int64_t now_ms,
                       enum group_detail detail);
/* The members of a probe's report, into an object that is open. */
void output_json_probe(struct buffer *out, const struct probe_report *probe);
/* The members of an incident's object, without its braces. */
void output_json_incident_fields(struct buffer *out, const struct incident *incident);
/* An object of bounded size: with its teams and runbooks, and only the first names of each list. */
void output_json_incident_brief(struct buffer *out, const char *name, const struct incident *incident);
/* A whole document, in which each incident names its cluster. */
void output_json_incident_list(struct buffer *out, const struct snapshot *snapshot,
                               const struct incident_ranking *ranking);
