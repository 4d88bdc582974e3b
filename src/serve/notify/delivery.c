#include "serve/notify/delivery.h"

#include "base/mailbox.h"
#include "base/shared.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"
#include "config/curl_setup.h"
#include "serve/notify/server_reply.h"

#include <string.h>
#include <strings.h>

#define WEBHOOK_TIMEOUT_MS (10 * SECOND_MS)
#define EMAIL_TIMEOUT_MS (30 * SECOND_MS)
/* The old connectors of Teams answer 200, and put the true status after this text. */
#define TEAMS_FAILURE "returned HTTP error "

enum {
    REPLY_BYTES = 4096
};

struct delivery {
    struct mailbox *results;
    CURL *handle;
    struct curl_slist *list; /* headers, or recipients */
    bool is_email;
    char *message;
    size_t length, sent;
    char curl_error[CURL_ERROR_SIZE];
    struct buffer secrets;
    struct buffer reply; /* the start of a webhook's; a mail server's last refusal */
    const struct curl_slist *next_recipient, *asked_recipient;
    struct delivery_result result;
};

static void add_to_list(struct delivery *delivery, const char *text)
{
    delivery->list = curl_slist_append(delivery->list, text);
    if (!delivery->list)
        mem_exhausted();
}

static size_t read_message(char *bytes, size_t size, size_t count, void *context)
{
    struct delivery *delivery = context;
    size_t left = delivery->length - delivery->sent, length = left < size * count ? left : size * count;
    memcpy(bytes, delivery->message + delivery->sent, length);
    delivery->sent += length;
    return length;
}

static size_t keep_reply(const char *bytes, size_t size, size_t count, void *context)
{
    struct buffer *reply = context;
    if (reply->length < REPLY_BYTES)
        buffer_append(reply, bytes, size * count);
    return size * count;
}

/* "the server answered 400: ..." */
static char *describe_answer(const struct delivery *delivery, long status)
{
    struct buffer text = {0};
    buffer_puts(&text, "the server answered ");
    if (!delivery->is_email || !delivery->reply.length)
        buffer_printf(&text, "%ld%s", status, delivery->reply.length ? ": " : "");
    server_reply_put(&text, buffer_text(&delivery->reply), buffer_text(&delivery->secrets));
    return buffer_take(&text);
}

static void note_mail_reply(struct delivery *delivery, const char *line, size_t length)
{
    const struct curl_slist *recipient = delivery->asked_recipient;
    delivery->asked_recipient = NULL;
    if (*line != '4' && *line != '5')
        return;
    buffer_truncate(&delivery->reply, 0);
    buffer_append(&delivery->reply, line, length);
    if (!recipient)
        return;
    char *answer = describe_answer(delivery, 0);
    vec_push(&delivery->result.refusals, mem_format("%s is refused: %s", recipient->data, answer));
    if (*line == '4')
        strings_add(&delivery->result.deferred, recipient->data);
    free(answer);
}

/* libcurl tells in no other way which recipients were refused. */
static int follow_mail_commands(CURL *handle, curl_infotype type, char *line, size_t length, void *context)
{
    (void)handle;
    struct delivery *delivery = context;
    if (type == CURLINFO_HEADER_IN && length)
        note_mail_reply(delivery, line, length);
    if (type == CURLINFO_HEADER_OUT && length > 5 && memcmp(line, "RCPT ", 5) == 0 &&
        delivery->next_recipient) {
        delivery->asked_recipient = delivery->next_recipient;
        delivery->next_recipient = delivery->next_recipient->next;
    }
    return 0;
}

static void prepare_webhook(struct delivery *delivery, const struct notify_target *target)
{
    static const char type[] = "Content-Type:";
    bool has_type = false;
    for (size_t i = 0; i < target->headers.count; i++) {
        add_to_list(delivery, target->headers.items[i]);
        has_type = has_type || strncasecmp(target->headers.items[i], type, strlen(type)) == 0;
    }
    if (!has_type)
        add_to_list(delivery, "Content-Type: application/json");
    add_to_list(delivery, "Expect:");
    curl_easy_setopt(delivery->handle, CURLOPT_HTTPHEADER, delivery->list);
    curl_easy_setopt(delivery->handle, CURLOPT_POSTFIELDS, delivery->message);
    curl_easy_setopt(delivery->handle, CURLOPT_WRITEFUNCTION, keep_reply);
    curl_easy_setopt(delivery->handle, CURLOPT_WRITEDATA, &delivery->reply);
}

static void prepare_email(struct delivery *delivery, const struct notify_target *target,
                          const struct strings *recipients)
{
    static const long levels[] = {
        [STARTTLS_REQUIRED] = CURLUSESSL_ALL,
        [STARTTLS_IF_OFFERED] = CURLUSESSL_TRY,
        [STARTTLS_NEVER] = CURLUSESSL_NONE,
    };
    vec_each(recipient, recipients)
        add_to_list(delivery, *recipient);
    delivery->next_recipient = delivery->list;
    curl_easy_setopt(delivery->handle, CURLOPT_DEBUGFUNCTION, follow_mail_commands);
    curl_easy_setopt(delivery->handle, CURLOPT_DEBUGDATA, delivery);
    curl_easy_setopt(delivery->handle, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(delivery->handle, CURLOPT_MAIL_RCPT, delivery->list);
    curl_easy_setopt(delivery->handle, CURLOPT_MAIL_FROM, target->from);
    /* One refused recipient must not stop delivery to the others. The number is that of
     * CURLOPT_MAIL_RCPT_ALLOWFAILS, which had three Ls before libcurl 8.2. */
    curl_easy_setopt(delivery->handle, (CURLoption)(CURLOPTTYPE_LONG + 290), 1L);
    curl_easy_setopt(delivery->handle, CURLOPT_USE_SSL, levels[target->starttls]);
    curl_easy_setopt(delivery->handle, CURLOPT_USERNAME, target->user);
    curl_easy_setopt(delivery->handle, CURLOPT_PASSWORD, target->password);
    curl_easy_setopt(delivery->handle, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(delivery->handle, CURLOPT_READFUNCTION, read_message);
    curl_easy_setopt(delivery->handle, CURLOPT_READDATA, delivery);
    /* No other timeout applies to the answer to QUIT. */
    curl_easy_setopt(delivery->handle, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)(EMAIL_TIMEOUT_MS / SECOND_MS));
}

static void finish_delivery(void *block)
{
    struct delivery *delivery = block;
    curl_easy_cleanup(delivery->handle);
    mailbox_free(delivery->results);
    curl_slist_free_all(delivery->list);
    free(delivery->message);
    buffer_free(&delivery->secrets);
    buffer_free(&delivery->reply);
}

static struct delivery *prepare(const struct notify_target *target, const char *message,
                                const struct strings *recipients)
{
    struct delivery *delivery = shared_new(sizeof *delivery, finish_delivery);
    delivery->is_email = target->from != NULL;
    delivery->message = mem_strdup(message);
    delivery->length = strlen(message);
    int64_t timeout_ms = delivery->is_email ? EMAIL_TIMEOUT_MS : WEBHOOK_TIMEOUT_MS;
    delivery->handle = curl_setup_handle(target->url, timeout_ms, target->ca_file);
    curl_easy_setopt(delivery->handle, CURLOPT_ERRORBUFFER, delivery->curl_error);
    server_reply_list_secrets(&delivery->secrets, target);
    if (delivery->is_email)
        prepare_email(delivery, target, recipients);
    else
        prepare_webhook(delivery, target);
    return delivery;
}

static const char *cure_for(CURLcode code)
{
    switch (code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return "; name its CA with --notify-ca";
    case CURLE_USE_SSL_FAILED:
        return "; use smtps://, or allow plain text with --smtp-plaintext";
    case CURLE_LOGIN_DENIED:
        return "; check --smtp-user and --smtp-password";
    default:
        return "";
    }
}

static long status_of(const struct delivery *delivery)
{
    long status = 0;
    curl_easy_getinfo(delivery->handle, CURLINFO_RESPONSE_CODE, &status);
    const char *hidden = strstr(buffer_text(&delivery->reply), TEAMS_FAILURE);
    return hidden && status / 100 == 2 ? strtol(hidden + strlen(TEAMS_FAILURE), NULL, 10) : status;
}

static struct delivery_result attempt(struct delivery *delivery)
{
    const long request_timeout = 408, too_many_requests = 429;
    const CURLcode code = curl_easy_perform(delivery->handle);
    const long status = status_of(delivery), class = status / 100;
    curl_easy_setopt(delivery->handle, CURLOPT_VERBOSE, 0L);
    curl_off_t retry_after_seconds = 0;
    curl_easy_getinfo(delivery->handle, CURLINFO_RETRY_AFTER, &retry_after_seconds);
    struct delivery_result result = delivery->result;
    /* A 2xx status means delivered, even if the rest of the reply fails. */
    result.delivered = delivery->is_email ? code == CURLE_OK : class == 2;
    result.is_final = delivery->is_email ? class == 5 && !result.deferred.count
                                         : class == 3 || (class == 4 && status != request_timeout &&
                                                          status != too_many_requests);
    result.retry_after_ms = max64(0, min64(retry_after_seconds, HOUR_MS / SECOND_MS)) * SECOND_MS;

    char *answer = describe_answer(delivery, status);
    if (delivery->is_email && class >= 4)
        error_set(&result.failure, "%s%s", answer, cure_for(code));
    else if (code != CURLE_OK)
        error_set(&result.failure, "%s%s",
                  *delivery->curl_error ? delivery->curl_error : curl_easy_strerror(code), cure_for(code));
    else if (!result.delivered)
        error_set(&result.failure, "%s%s", answer,
                  class == 3 ? "; lagtop follows no redirect, so give the URL that it leads to" : "");
    free(answer);
    return result;
}

void delivery_result_free(struct delivery_result *result)
{
    strings_free(&result->deferred);
    strings_free(&result->refusals);
}

static void drop_result(void *result)
{
    if (result)
        delivery_result_free(result);
    free(result);
}

/* Takes a reference over. The result is handed over before the cleanup, which waits for SMTP's QUIT. */
static void *perform(void *context)
{
    struct delivery *delivery = context;
    struct delivery_result result = attempt(delivery);
    mailbox_put(delivery->results, mem_copy(&result, 1, sizeof result));
    curl_easy_cleanup(delivery->handle);
    delivery->handle = NULL;
    shared_release(delivery);
    return NULL;
}

const struct delivery *delivery_start(const struct notify_target *target, const char *message,
                                      const struct strings *recipients, struct error *error)
{
    struct delivery *delivery = prepare(target, message, recipients);
    delivery->results = mailbox_new(drop_result, error);
    shared_retain(delivery); /* for the thread */
    if (delivery->results && thread_start(NULL, perform, delivery, error))
        return delivery;
    shared_release(delivery);
    shared_release(delivery);
    return NULL;
}

int delivery_fd(const struct delivery *delivery)
{
    return mailbox_fd(delivery->results);
}

bool delivery_take_result(const struct delivery *delivery, struct delivery_result *result)
{
    struct delivery_result *taken = mailbox_take(delivery->results);
    if (!taken)
        return false;
    *result = *taken;
    free(taken);
    return true;
}

struct delivery_result delivery_attempt(const struct notify_target *target, const char *message)
{
    struct delivery *delivery = prepare(target, message, &target->to);
    struct delivery_result result = attempt(delivery);
    shared_release(delivery);
    return result;
}
