/* Whatever needs a thread says so when it cannot have one. */
#include "base/thread.h"
#include "serve/http.h"
#include "serve/listener.h"
#include "serve/notify/delivery.h"
#include "serve/notify/notifier.h"
#include "source/recording/recorder.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>

#include <cmocka.h>

static void set_default_stack(size_t bytes)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    assert_int_equal(pthread_setattr_default_np(&attributes), 0);
    pthread_attr_destroy(&attributes);
}

/* RLIMIT_NPROC does not bind root, but no user can map a stack larger than the address space. */
static int forbid_threads(void **state)
{
    (void)state;
    set_default_stack(SIZE_MAX / 4 + 1);
    return 0;
}

static int allow_threads(void **state)
{
    (void)state;
    set_default_stack((size_t)8 << 20);
    return 0;
}

static void assert_names_the_limit(const void *started, const struct error *error)
{
    assert_null(started);
    if (!strstr(error->text, "raise the limit, `ulimit -u`"))
        fail_msg("%s", error->text);
}

static void the_recorder_fails_to_open(void **state)
{
    (void)state;
    struct error error = {""};
    assert_names_the_limit(recorder_open("/dev/null", &error), &error);
}

static void the_notifier_fails_to_start(void **state)
{
    (void)state;
    struct error error = {""};
    assert_names_the_limit(notifier_start(&(struct clock){0}, NULL, NULL, &error), &error);
}

static void a_delivery_fails_to_start(void **state)
{
    (void)state;
    struct error error = {""};
    assert_names_the_limit(delivery_start(&(struct notify_target){.url = ""}, "{}", NULL, &error), &error);
}

static void the_http_server_fails_to_start(void **state)
{
    (void)state;
    struct error error = {""};
    struct address address;
    struct listener listener;
    assert_true(listen_address_parse(&address, "0", &error));
    assert_true(listener_open(&listener, &address, &error));
    assert_names_the_limit(http_start(&(struct http_setup){.listen_fd = listener.fd}, &error), &error);
}

static void *read_mask(void *mask)
{
    pthread_sigmask(SIG_SETMASK, NULL, mask);
    return NULL;
}

static void a_thread_takes_no_signals_but_its_own_faults(void **state)
{
    (void)state;
    pthread_t thread;
    sigset_t mask;
    assert_true(thread_start(&thread, read_mask, &mask, &(struct error){""}));
    pthread_join(thread, NULL);
    assert_true(sigismember(&mask, SIGTERM));
    assert_false(sigismember(&mask, SIGSEGV));
}

#define WITHOUT_THREADS(test) cmocka_unit_test_setup_teardown(test, forbid_threads, allow_threads)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITHOUT_THREADS(the_recorder_fails_to_open),
        WITHOUT_THREADS(the_notifier_fails_to_start),
        WITHOUT_THREADS(a_delivery_fails_to_start),
        WITHOUT_THREADS(the_http_server_fails_to_start),
        cmocka_unit_test(a_thread_takes_no_signals_but_its_own_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
