#include "source/kafka/hindsight/findings.h"

#include <string.h>

void findings_add(struct findings *findings, const char *topic, int32_t partition, struct mark mark)
{
    const struct sample_offset item = {.topic = topic, .partition = partition, .offset = mark.offset};
    vec_push(findings, (struct finding){mark.time_ms, mark.after_gap, item});
}

static int compare_moments(const struct finding *a, const struct finding *b)
{
    if (a->time_ms != b->time_ms)
        return a->time_ms < b->time_ms ? -1 : 1;
    return a->after_gap - b->after_gap;
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = compare_moments(a, b);
    if (order == 0 && a->item.topic != b->item.topic)
        order = strcmp(a->item.topic, b->item.topic);
    return order != 0 ? order : a->item.partition - b->item.partition;
}

void findings_tell(struct findings *findings, const struct source_host *host, struct sample sample)
{
    if (findings->count > 0)
        qsort(findings->items, findings->count, sizeof *findings->items, compare_findings);
    VEC(struct sample_offset) items = {0};
    vec_each(finding, findings) {
        vec_push(&items, finding->item);
        if (finding + 1 < findings->items + findings->count && compare_moments(finding, finding + 1) == 0)
            continue;
        sample.time_ms = finding->time_ms;
        sample.offsets = (struct sample_offsets){
            .items = items.items, .count = items.count, .after_gap = finding->after_gap};
        source_emit(host, &sample);
        items.count = 0;
    }
    vec_free(&items);
    vec_free(findings);
}
