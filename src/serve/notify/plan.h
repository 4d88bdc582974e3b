/* Who is to be told what: the notifiers' settings, checked and copied out of the options. A plan is a shared
 * block (base/shared.h). A webhook's URL is a secret: messages use the target's label. */
#pragma once

#include "config/serve_options.h"
#include "serve/notify/incidents.h"
#include "serve/notify/webhook.h"

enum starttls {
    STARTTLS_REQUIRED,
    STARTTLS_IF_OFFERED,
    STARTTLS_NEVER
};

struct target {
    char *url;
    char *label; /* "webhook 1 (hooks.slack.com)" */
    struct interest interest;
    bool digests;
    int64_t gather_ms;
    char *ca_file; /* or NULL */

    struct strings headers;
    struct body_template *form; /* or NULL */

    char *from; /* NULL for a webhook */
    struct strings to;
    char *user, *password; /* or NULL */
    enum starttls starttls;
};

struct plan {
    VEC(struct target) targets;
};

/* NULL on failure. */
const struct plan *plan_new(const struct serve_options *options, struct error *error);
void target_compose(struct buffer *out, const struct target *target, const struct news *news);
