/* A webhook's body: lagtop's own JSON, or a template's. See docs/notifications.md. */
#pragma once

#include "base/error.h"
#include "serve/notify/alert.h"

struct body_template;

/* Refuses a template that does not give JSON. Errors begin with `origin`. NULL on failure. */
struct body_template *template_parse(const char *text, const char *origin, struct error *error);
void template_free(struct body_template *body_template);
/* Appends the values of its environment variables, a line each. It may be NULL. */
void template_put_constants(struct buffer *out, const struct body_template *body_template);

/* Without a template, `body_template` is NULL. */
void webhook_body(struct buffer *out, const struct body_template *body_template,
                  const struct alert_batch *batch);
