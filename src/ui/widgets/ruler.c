#include "ui/widgets/ruler.h"

#include "ui/widgets/marks.h"

#include <math.h>
#include <string.h>

enum {
    LINE_ABOVE,
    LINE_BAR,
    LINE_BELOW,
    LINE_KEY,
};

/* A run of offsets that all fared alike. */
struct stretch {
    const char *name;
    int64_t count;
    enum role role;
    int32_t shade;
    int cells;
};

enum {
    STRETCH_LOST,
    STRETCH_READ,
    STRETCH_UNREAD,
    STRETCH_OPEN,
    STRETCH_BEYOND,
    STRETCH_COUNT
};

static void divide(struct stretch stretches[STRETCH_COUNT], const struct partition_view *partition)
{
    int64_t end = partition->end, committed = partition->committed;
    int64_t start = min64(end, partition->start >= 0 ? partition->start : committed >= 0 ? committed : end);
    int64_t read_to = max64(start, min64(committed, end));
    int64_t stable = partition->stable >= 0 ? max64(read_to, min64(partition->stable, end)) : end;
    enum role unread = role_of_alarm(partition->severity, ROLE_INFO);
    stretches[STRETCH_LOST] =
        (struct stretch){"deleted unread", partition_view_lost(partition), ROLE_ERROR, L'×', 0};
    stretches[STRETCH_READ] = (struct stretch){"read", read_to - start, ROLE_OK, L'━', 0};
    stretches[STRETCH_UNREAD] =
        (struct stretch){committed < 0 ? "never committed" : "unread", stable - read_to, unread, L'■', 0};
    stretches[STRETCH_OPEN] =
        (struct stretch){"behind an open transaction", end - stable, ROLE_WARN, L'░', 0};
    stretches[STRETCH_BEYOND] =
        (struct stretch){"beyond the end", max64(0, committed - end), ROLE_WARN, L'·', 0};
}

/* To scale, but whatever exists gets a cell. */
static void apportion(struct stretch stretches[STRETCH_COUNT], int width)
{
    double total = 0;
    for (int i = 0; i < STRETCH_COUNT; i++)
        total += (double)stretches[i].count;
    struct stretch *widest = &stretches[STRETCH_READ];
    int used = 0;
    for (struct stretch *stretch = stretches; stretch < stretches + STRETCH_COUNT; stretch++) {
        stretch->cells = stretch->count > 0 ? max_int(1, (int)((double)stretch->count / total * width)) : 0;
        used += stretch->cells;
        if (stretch->cells > widest->cells)
            widest = stretch;
    }
    widest->cells += width - used;
}

/* Points at a column, with the words on whichever side has room; but never left of the pen. */
static void point_at(struct pen *pen, int column, const char *arrow, const char *name, int64_t offset)
{
    struct label figure = units_exact(offset);
    int words = (int)(strlen(name) + strlen(figure.text)) + 2;
    bool before = column + words >= pen->area.width;
    pen->x = max_int(pen->x, before ? column - words : column);
    if (!before)
        pen_printf(pen, ROLE_KEY, "%s ", arrow);
    pen_printf(pen, ROLE_DIM, "%s ", name);
    pen_put(pen, ROLE_STRONG, figure.text);
    if (before)
        pen_printf(pen, ROLE_KEY, " %s", arrow);
}

static void draw_bounds(struct pen *pen, const struct partition_view *partition)
{
    pen_put(pen, ROLE_DIM, "start ");
    pen_put(pen, ROLE_TEXT, units_exact(partition->start).text);
    struct label stable = units_exact(partition->stable), end = units_exact(partition->end);
    bool has_stable = partition->stable >= 0 && partition->stable < partition->end;
    size_t cells =
        strlen("end ") + strlen(end.text) + (has_stable ? strlen("stable    ") + strlen(stable.text) : 0);
    pen->x = max_int(pen->x + 2, pen->area.width - (int)cells);
    if (has_stable) {
        pen_put(pen, ROLE_DIM, "stable ");
        pen_printf(pen, ROLE_WARN, "%s   ", stable.text);
    }
    pen_put(pen, ROLE_DIM, "end ");
    pen_put(pen, ROLE_TEXT, end.text);
}

void ruler_draw(struct grid *grid, struct rect area, const struct partition_view *partition)
{
    struct pen above = pen_at(grid, area), bar = above, below = above, key = above;
    above.y = LINE_ABOVE, bar.y = LINE_BAR, below.y = LINE_BELOW, key.y = LINE_KEY;
    draw_bounds(&below, partition);
    struct stretch stretches[STRETCH_COUNT] = {0};
    if (partition->end >= 0) {
        divide(stretches, partition);
        apportion(stretches, area.width);
    } else {
        pen_put(&bar, ROLE_UNKNOWN, "The end of the log could not be read.");
    }
    for (const struct stretch *stretch = stretches; stretch < stretches + STRETCH_COUNT; stretch++) {
        for (int i = 0; i < stretch->cells; i++)
            pen_symbol(&bar, stretch->count ? stretch->role : ROLE_BORDER, stretch->shade);
        if (stretch->count > 0) {
            pen_symbol(&key, stretch->role, stretch->shade);
            pen_printf(&key, ROLE_TEXT, " %s", units_exact(stretch->count).text);
            pen_printf(&key, ROLE_DIM, " %s   ", stretch->name);
        }
    }
    int commit = stretches[STRETCH_BEYOND].count ? area.width : stretches[STRETCH_READ].cells;
    if (partition->committed >= 0)
        point_at(&above, min_int(commit, area.width - 1), "▼", "committed", partition->committed);
    else
        pen_put(&above, ROLE_UNKNOWN, "no commit");
}
