/* A kubeconfig gives a web address with no password in it, or a reason. Nothing is sent or run. */
#include "fuzz.h"
#include "kube.h"

#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int file = memfd_create("kubeconfig", 0);
    require(write(file, data, size) == (ssize_t)size);
    scoped_text *path = text_format("/proc/self/fd/%d", file);
    struct error err = {0};
    scoped_json *access = kubeconfig_resolve(path, NULL, &err);
    close(file);
    require(access || *err.message);
    if (!access)
        return 0;
    const char *server = field_string(access, "server");
    require(text_starts_with(server, "https://") || text_starts_with(server, "http://"));
    const char *host = strstr(server, "://") + strlen("://");
    require(!memchr(host, '@', strcspn(host, "/")));

    /* A made-up path could name any file of this machine. */
    json_object_del(field(access, "cluster"), "certificate-authority");
    json_object_del(field(access, "user"), "client-certificate");
    json_object_del(field(access, "user"), "client-key");
    require(kubeconfig_read_certificates(access, &err) == 0 || *err.message);
    return 0;
}
