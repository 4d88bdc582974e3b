/* What `serve` answers: the metrics, lagtop's JSON and Burrow's API, all from the newest snapshot. No route
 * reaches Kafka. Any thread. */
#pragma once

#include "serve/health.h"
#include "serve/http.h"
#include "serve/site.h"

struct routes;

/* Retains the site. `health` outlives the routes. */
struct routes *routes_new(const struct site *site, const struct health *health);
void routes_free(struct routes *routes);

/* Both retain their argument, and never wait for a client. `pictured`: every group has been read once, or
 * has failed to be; from then on the service is ready. */
void routes_publish(struct routes *routes, const struct snapshot *snapshot, bool pictured);
void routes_set_site(struct routes *routes, const struct site *site);

/* In the shape that serve/http.h asks for: `context` is the routes. */
struct http_reply routes_answer(void *context, const struct http_request *request);
