#include "base/mailbox.h"

#include "base/mem.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct mailbox {
    _Atomic(void *) item;
    void (*release)(void *item);
    int bell;
};

struct mailbox *mailbox_new(void (*release)(void *item))
{
    struct mailbox *mailbox = mem_alloc(sizeof *mailbox);
    mailbox->release = release;
    mailbox->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (mailbox->bell < 0)
        mem_exhausted();
    return mailbox;
}

static void replace(struct mailbox *mailbox, void *item)
{
    void *overtaken = atomic_exchange(&mailbox->item, item);
    if (overtaken)
        mailbox->release(overtaken);
}

void mailbox_free(struct mailbox *mailbox)
{
    if (!mailbox)
        return;
    replace(mailbox, NULL);
    close(mailbox->bell);
    free(mailbox);
}

void mailbox_put(struct mailbox *mailbox, void *item)
{
    replace(mailbox, item);
    eventfd_write(mailbox->bell, 1);
}

void *mailbox_take(struct mailbox *mailbox)
{
    /* The bell is silenced first, so that a put in between rings it again. */
    eventfd_t rings = 0;
    eventfd_read(mailbox->bell, &rings);
    return atomic_exchange(&mailbox->item, NULL);
}

int mailbox_fd(const struct mailbox *mailbox)
{
    return mailbox->bell;
}
