#include "base.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_int requested;
static atomic_bool deferring;
static bool on_terminal;

static const char *name_of(int number)
{
    return number == SIGINT ? "SIGINT" : "SIGTERM";
}

/* log_message allocates, which a handler must not. */
static void say(int number, const char *rest)
{
    char line[160];
    char *end = stpcpy(line, on_terminal ? "\nstranded: " : "stranded: ");
    end = stpcpy(stpcpy(end, name_of(number)), rest);
    ssize_t ignored = write(STDERR_FILENO, line, (size_t)(end - line));
    (void)ignored;
}

static void die_of(int number)
{
    signal(number, SIG_DFL);
    raise(number);
    /* Process 1 outlives that. */
    _exit(128 + number);
}

static void on_signal(int number)
{
    if (!atomic_exchange(&requested, number) && deferring) {
        say(number, ": stopping after the current action; a second signal stops at once\n");
        return;
    }
    say(number, ": stopped; the database is intact, and the next run continues from there\n");
    die_of(number);
}

void stop_listen(void)
{
    static const int numbers[] = {SIGTERM, SIGINT};
    const struct sigaction handler = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NODEFER};
    on_terminal = isatty(STDERR_FILENO);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction inherited;
        /* A shell has its background jobs ignore SIGINT. */
        if (sigaction(numbers[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(numbers[i], &handler, NULL);
    }
}

void stop_defer(bool deferred)
{
    deferring = deferred;
}

const char *stop_requested(void)
{
    return requested ? name_of(requested) : NULL;
}

void stop_if_requested(void)
{
    if (requested)
        die_of(requested);
}
