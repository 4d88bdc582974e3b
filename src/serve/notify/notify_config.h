/* The targets of notifications and their settings, checked and copied out of the options. It is a shared
 * block (base/shared.h). A webhook's URL is a secret: messages use the target's label. */
#pragma once

#include "config/serve_options.h"
#include "serve/notify/open_alerts.h"
#include "serve/notify/webhook.h"

enum starttls {
    STARTTLS_REQUIRED,
    STARTTLS_IF_OFFERED,
    STARTTLS_NEVER
};

struct notify_target {
    char *url;
    char *label;        /* "webhook 1 (hooks.slack.com)" */
    struct alert_id id; /* what the store knows it by */
    struct alert_filter filter;
    bool digests, is_paced;
    int64_t gather_ms;
    char *ca_file; /* or NULL */

    struct strings headers;
    struct body_template *body_template; /* or NULL */

    char *from; /* NULL for a webhook */
    struct strings to;
    char *user, *password; /* or NULL */
    enum starttls starttls;
};

struct notify_config {
    VEC(struct notify_target) targets;
};

/* NULL on failure. */
const struct notify_config *notify_config_new(const struct serve_options *options, enum alert_on alert_on,
                                              struct error *error);
void target_compose(struct buffer *out, const struct notify_target *target, const struct alert_batch *batch);
