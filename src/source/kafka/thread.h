/* Threads for librdkafka's blocking calls. */
#pragma once

#include <pthread.h>

/* The thread takes no signals. Failing to start one ends the process, as running out of memory does. */
pthread_t thread_start(void *(*run)(void *argument), void *argument);
