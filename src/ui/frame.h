/* What surrounds every view. Each function cuts the lines that it uses off `*area`. */
#pragma once

#include "ui/ui.h"

/* The clusters' tabs, the time, the totals, and any trouble of lagtop's own. */
void frame_draw_header(struct ui *ui, struct rect *area);
/* The breadcrumbs and keys; or the prompt, or a message. */
void frame_draw_footer(struct ui *ui, struct rect *area);
