#include "base.h"

#include <curl/curl.h>
#include <errno.h>
#include <locale.h>
#include <sqlite3.h>

/* libcurl's hooks do not reach its TLS library. This is NULL unless that is OpenSSL. */
__attribute__((weak)) int CRYPTO_set_mem_functions(void *(*)(size_t, const char *, int),
                                                   void *(*)(void *, size_t, const char *, int),
                                                   void (*)(void *, const char *, int));

static sqlite3_mem_methods sqlite_own;

static void *take(size_t size)
{
    return allocated(malloc(size ? size : 1));
}

static void *take_zeroed(size_t count, size_t size)
{
    return allocated(calloc(count ? count : 1, size ? size : 1));
}

static void *resize(void *old, size_t size)
{
    return allocated(realloc(old, size ? size : 1));
}

static char *duplicate(const char *text)
{
    return allocated(strdup(text));
}

static void *sqlite_take(int size)
{
    return allocated(sqlite_own.xMalloc(size));
}

static void *sqlite_resize(void *old, int size)
{
    return allocated(sqlite_own.xRealloc(old, size));
}

static void openssl_free(void *old, const char *file, int line)
{
    (void)file, (void)line;
    free(old);
}

/* As with OpenSSL's own, a size of 0 frees and gives NULL. */
static void *openssl_resize(void *old, size_t size, const char *file, int line)
{
    if (size)
        return resize(old, size);
    openssl_free(old, file, line);
    return NULL;
}

static void *openssl_take(size_t size, const char *file, int line)
{
    return openssl_resize(NULL, size, file, line);
}

/* Kubernetes speaks UTF-8, whatever the user's locale. */
static void start_locale(void)
{
    errno = 0;
    /*
     * glibc takes a locale that it had no memory to load for a missing one, and remembers that.
     * Another spelling makes it try again.
     */
    if (!setlocale(LC_CTYPE, "C.UTF-8") && !setlocale(LC_CTYPE, "/C.UTF-8"))
        out_of_memory_if(errno == ENOMEM);
    else /* glibc loads the decoder at its first use, and takes ASCII if that fails. */
        out_of_memory_if(mbstowcs(NULL, "\u00e9", 0) != 1);
}

void memory_start_libraries(void)
{
    start_locale();
    json_set_alloc_funcs(take, free);

    sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own);
    sqlite3_mem_methods methods = sqlite_own;
    methods.xMalloc = sqlite_take;
    methods.xRealloc = sqlite_resize;
    sqlite3_config(SQLITE_CONFIG_MALLOC, &methods);
    /* The statistics cost a lock at each allocation. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* Otherwise each transient table takes 20 pages at once, and the heap grows and shrinks by
     * them. */
    sqlite3_config(SQLITE_CONFIG_PAGECACHE, NULL, 0, 0);
    /* Most statement journals then need no file. SQLite cannot spill 128 KiB or more: it says "disk
     * full". */
    sqlite3_config(SQLITE_CONFIG_STMTJRNL_SPILL, 124 << 10);

    if (CRYPTO_set_mem_functions)
        CRYPTO_set_mem_functions(openssl_take, openssl_resize, openssl_free);
    curl_global_init_mem(CURL_GLOBAL_DEFAULT, take, free, resize, duplicate, take_zeroed);
}
