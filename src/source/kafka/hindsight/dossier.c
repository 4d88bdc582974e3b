#include "source/kafka/hindsight/dossier.h"

#include "base/shared.h"
#include "source/kafka/hindsight/findings.h"

/* A shorter standstill may be a job's usual pause between commits. */
#define LONGEST_RHYTHM_MS (20 * MINUTE_MS)

enum {
    BENDS = 12
};

void dossier_free(struct dossier *dossier)
{
    for (size_t i = 0; dossier->trails && i < dossier->group->partition_count; i++)
        vec_free(&dossier->trails[i].marks);
    free(dossier->trails);
    crew_free(&dossier->crew);
    shared_release(dossier->group);
}

struct trail *dossier_trail(struct dossier *dossier, const struct partition_view *row)
{
    if (!dossier->trails)
        dossier->trails = mem_array(dossier->group->partition_count, sizeof *dossier->trails);
    return &dossier->trails[row - dossier->group->partitions];
}

static void add_commit(struct dossier *dossier, struct trail *trail, const struct offsets_key *key,
                       struct slice value, int64_t time_ms)
{
    struct offsets_commit commit;
    if (!offsets_decode_commit(value, &commit))
        commit = (struct offsets_commit){.offset = UNKNOWN};
    /* Old clients could choose a commit's time, but never its record's. */
    if (time_ms > 0)
        commit.time_ms = time_ms;
    if (commit.topic_id.data && trail->marks.count == 0) {
        char id[TOPIC_ID_TEXT];
        topic_id_format(commit.topic_id, id);
        crew_name_topic(&dossier->crew, id, key->topic);
    }
    if (commit.time_ms > 0)
        trail_add(trail, &commit);
}

void dossier_add(struct dossier *dossier, const struct offsets_key *key, struct slice value, int64_t position,
                 int64_t time_ms, struct buffer *scratch)
{
    dossier->seen = true;
    if (key->kind != OFFSETS_COMMIT) {
        if (time_ms > 0)
            crew_add(&dossier->crew, key, value, position, time_ms);
        return;
    }
    const struct partition_view *row =
        group_view_partition(dossier->group, slice_text(key->topic, scratch), key->partition);
    if (row && value.data)
        add_commit(dossier, dossier_trail(dossier, row), key, value, time_ms);
    else if (row)
        trail_add_deletion(dossier_trail(dossier, row), time_ms);
}

static struct trail_end end_of(const struct dossier *dossier, const struct partition_view *row)
{
    return (struct trail_end){dossier->read_ms, row->committed, row->end == UNKNOWN ? INT64_MAX : row->end};
}

struct arrival dossier_arrival(struct dossier *dossier, const struct partition_view *row,
                               const struct coverage *coverage)
{
    return trail_arrival(dossier_trail(dossier, row), end_of(dossier, row), coverage);
}

static bool knows_rhythm(struct dossier *dossier, const struct digest_rules *rules)
{
    if (coverage_holds(rules->coverage, rules->from_ms, dossier->read_ms))
        return true;
    for (size_t i = 0; i < dossier->group->partition_count; i++)
        if (dossier_arrival(dossier, &dossier->group->partitions[i], rules->coverage).certain)
            return true;
    return false;
}

/* A commit that appears nowhere in an unbroken stretch up to the present has stood throughout. */
static void infer_standstill(const struct dossier *dossier, const struct partition_view *row,
                             struct trail *trail, const struct digest_rules *rules)
{
    const struct stretch *last = coverage_at(rules->coverage, dossier->read_ms);
    if (last && trail->marks.count == 0 && !trail->void_ms && last->from_ms <= rules->from_ms)
        trail_add(trail, &(struct offsets_commit){.offset = row->committed, .time_ms = rules->from_ms});
}

void dossier_digest(struct dossier *dossier, struct digest_rules rules)
{
    if (!dossier->seen)
        return;
    rules.bends = dossier->detailed ? BENDS : 0;
    const bool has_rhythm = knows_rhythm(dossier, &rules);
    for (size_t i = 0; i < dossier->group->partition_count; i++) {
        const struct partition_view *row = &dossier->group->partitions[i];
        struct trail *trail = dossier_trail(dossier, row);
        const int64_t arrived_ms = dossier_arrival(dossier, row, rules.coverage).time_ms;
        const int64_t stood_ms = arrived_ms ? dossier->read_ms - arrived_ms : 0;
        const bool could_mislead =
            !has_rhythm && row->lag > 0 && stood_ms > SKEW_MS / 2 && stood_ms < LONGEST_RHYTHM_MS;
        if (row->committed == UNKNOWN || could_mislead) {
            vec_free(&trail->marks);
            continue;
        }
        infer_standstill(dossier, row, trail, &rules);
        trail_digest(trail, end_of(dossier, row), &rules);
    }
}

void dossier_tell(struct dossier *dossier, int64_t from_ms, const struct source_host *host,
                  const char *cluster)
{
    const struct group_view *group = dossier->group;
    struct findings commits = {0};
    for (size_t i = 0; dossier->trails && i < group->partition_count; i++)
        vec_each(mark, &dossier->trails[i].marks)
            findings_add(&commits, group->partitions[i].topic, group->partitions[i].partition, *mark);
    struct sample sample = {.kind = SAMPLE_COMMITS, .past = true, .cluster = cluster, .group = group->name};
    findings_tell(&commits, host, sample);
    sample.kind = SAMPLE_MEMBERS;
    crew_tell(&dossier->crew, group, from_ms, host, sample);
}
