#include "config/serve_options.h"

#include "base/units.h"

#define SERVE(name, type, field, argument)                                                                   \
    name, 0, OPTION_##type, offsetof(struct serve_options, field), IN(SERVE), argument

/* `doctor` tells whether these match any group. */
#define NOTIFY_FILTER(name, field)                                                                           \
    name, 0, OPTION_LIST, offsetof(struct serve_options, field), IN(SERVE) | IN(DOCTOR), "REGEX"

static const char *const severities[] = {[NOTIFY_WARN] = "warn", [NOTIFY_ERROR] = "error", NULL};

const struct option_spec serve_option_table[] = {
    {SERVE("listen", TEXT, listen, "HOST:PORT"), "127.0.0.1:8000", .help = "where to serve"},
    {SERVE("listen-cert", PATH, listen_cert, "FILE"), .help = "serve HTTPS with this PEM certificate",
     .advanced = true},
    {SERVE("listen-key", PATH, listen_key, "FILE"), .help = "the key of --listen-cert, if in another file",
     .advanced = true},
    {SERVE("token", TEXT, token, "TOKEN"), .help = "require this bearer token", .secret = true,
     .advanced = true},
    {SERVE("token-file", PATH, token_file, "FILE"), .help = "require the bearer token in this file",
     .advanced = true},
    {SERVE("allow-mutes", FLAG, allow_mutes, NULL), .help = "take mutes from whoever has the token",
     .advanced = true},
    {SERVE("metrics", LIST, metrics, "SET"), .help = "kafka-lag-exporter, burrow or kafka-exporter"},
    {SERVE("no-partition-metrics", FLAG, no_partition_metrics, NULL),
     .help = "export no series per partition", .advanced = true},

    {SERVE("webhook", LIST, webhooks, "URL"), .help = "post alerts here", .secret = true},
    {SERVE("webhook-template", PATH, webhook_template, "FILE"), .help = "the JSON to post", .advanced = true},
    {SERVE("webhook-header", LIST, webhook_headers, "'NAME: VALUE'"),
     .help = "send this header to every webhook", .secret = true, .advanced = true},

    {SERVE("email-to", LIST, email_to, "ADDRESS"), .help = "mail alerts here", .advanced = true},
    {SERVE("email-from", TEXT, email_from, "ADDRESS"), .help = "the sender of mail", .advanced = true},
    {SERVE("smtp-url", TEXT, smtp_url, "URL"), .help = "smtp://HOST:587 or smtps://HOST:465", .secret = true,
     .advanced = true},
    {SERVE("smtp-user", TEXT, smtp_user, "NAME"), .help = "log in to the mail server", .advanced = true},
    {SERVE("smtp-password", TEXT, smtp_password, "PASSWORD"), .help = "the mail server's password",
     .secret = true, .advanced = true},
    {SERVE("smtp-plaintext", FLAG, smtp_plaintext, NULL), .help = "do not require STARTTLS",
     .advanced = true},

    {SERVE("notify-severity", CHOICE, notify_severity, "warn|error"), "warn",
     .help = "the lowest severity that opens an alert", .choices = severities, .advanced = true},
    {NOTIFY_FILTER("notify-groups", notify_groups), .help = "notify of these groups alone", .advanced = true},
    {NOTIFY_FILTER("notify-exclude-groups", notify_exclude_groups), .help = "never notify of these groups",
     .advanced = true},
    {SERVE("notify-repeat", DURATION, notify_repeat_ms, "DURATION"), "4h",
     .help = "remind this often; 0 is never", .advanced = true},
    {SERVE("notify-gather", DURATION, notify_gather_ms, "DURATION"), "10s",
     .help = "send a digest after this time without a change", .most = 10 * MINUTE_MS, .advanced = true},
    {SERVE("notify-down-after", DURATION, notify_down_after_ms, "DURATION"), "15s",
     .help = "when an unread cluster is an alert", .advanced = true},
    {SERVE("notify-ca", PATH, notify_ca, "FILE"), .help = "trust this CA for webhooks and mail",
     .advanced = true},
    {SERVE("test-notification", FLAG, test_notification, NULL), .help = "send a test notification and exit",
     .flag_only = true},
    {0},
};
