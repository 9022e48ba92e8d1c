/*
 * Loaded with LD_PRELOAD into the release build, on glibc. Allocations are numbered from 1.
 *
 * FAIL_ALLOCATION=N     Allocation N fails.
 * FAIL_ALLOCATION=each  None fails, but a fork tries the failure of each. Those after which the
 *                       fork did not exit at once with status 1 are listed on standard error.
 * FAIL_ALLOCATION=count None fails.
 *
 * The last two end standard error with the number of allocations.
 */
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *old, size_t size) __asm__("__libc_realloc");

enum { WENT_ON = 77, FORK_LIMIT_MICROSECONDS = 200000 };

static atomic_long made;
static long chosen;
static bool started, forking, in_fork;

/* dprintf would allocate. */
static void say(const char *word, long number)
{
    char line[64];
    int length = snprintf(line, sizeof line, "%s %ld\n", word, number);
    if (write(STDERR_FILENO, line, (size_t)length) != length)
        abort();
}

/* A fork costs by the mapping. One that needs a library that was left out dies, and is listed. */
static int leave_out_of_forks(struct dl_phdr_info *library, size_t size, void *unused)
{
    static const char *const needed[] = {"/libc.", "/ld-", "malloc",   "jansson",
                                         "sqlite", "yaml", "/libcurl", "/libcrypto"};
    (void)size, (void)unused;
    bool keep = !strchr(library->dlpi_name, '/');
    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        keep = keep || strstr(library->dlpi_name, needed[i]);
    for (int i = 0; i < library->dlpi_phnum && !keep; i++)
        if (library->dlpi_phdr[i].p_type == PT_LOAD)
            madvise((void *)library->dlpi_addr,
                    library->dlpi_phdr[i].p_vaddr + library->dlpi_phdr[i].p_memsz, MADV_DONTFORK);
    return 0;
}

__attribute__((constructor)) static void start(void)
{
    const char *wish = getenv("FAIL_ALLOCATION");
    started = wish != NULL;
    forking = started && strcmp(wish, "each") == 0;
    chosen = started ? strtol(wish, NULL, 10) : 0;
    if (forking)
        dl_iterate_phdr(leave_out_of_forks, NULL);
}

__attribute__((destructor)) static void finish(void)
{
    if (in_fork)
        _exit(WENT_ON);
    if (started && !chosen)
        say("allocations", made);
    started = false;
}

/* True in the fork, which can use no file and so leaves its parent's run alone. */
static bool try_in_fork(long number)
{
    int saved = errno;
    pid_t child = _Fork();
    if (child == 0) {
        in_fork = true;
        /* A lock that was held at the fork may never open. */
        ualarm(FORK_LIMIT_MICROSECONDS, 0);
        closefrom(0);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){0});
        return true;
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != W_EXITCODE(1, 0))
        say("went-on", number);
    errno = saved;
    return false;
}

static bool fails(void)
{
    if (in_fork)
        _exit(WENT_ON);
    if (!started)
        return false;
    long number = ++made;
    bool failing = forking ? try_in_fork(number) : number == chosen;
    if (failing)
        errno = ENOMEM;
    return failing;
}

void *malloc(size_t size)
{
    return fails() ? NULL : glibc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : glibc_calloc(count, size);
}

void *realloc(void *old, size_t size)
{
    return size && fails() ? NULL : glibc_realloc(old, size);
}
