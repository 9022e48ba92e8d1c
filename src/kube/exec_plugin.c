/* Runs a kubeconfig's credential plugin, as EKS, GKE and AKS need. */
#include "login.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT(readability-redundant-declaration): only some headers have it */

enum {
    OUTPUT_LIMIT_BYTES = 1 << 20,
    UNATTENDED_LIMIT_SECONDS = 120,
    INTERACTIVE_LIMIT_SECONDS = 900,
    POLL_MS = 20,
};

static const char version_1[] = "client.authentication.k8s.io/v1";
static const char version_1_beta[] = "client.authentication.k8s.io/v1beta1";

static int check_settings(const json_t *exec, struct error *err)
{
    const char *mode = field_text(exec, "interactiveMode");
    if (!*field_string(exec, "command"))
        return error_set(err, "it has no command");
    if (!field_is(exec, "apiVersion", version_1) && !field_is(exec, "apiVersion", version_1_beta))
        return error_set(err, "apiVersion \"%s\" is not supported; use %s",
                         field_string(exec, "apiVersion"), version_1);
    if (mode ? !text_equal(mode, "Never") && !text_equal(mode, "IfAvailable") &&
                   !text_equal(mode, "Always")
             : field_is(exec, "apiVersion", version_1))
        return error_set(err, "interactiveMode must be Never, IfAvailable or Always");
    if (text_equal(mode, "Always") && !isatty(STDIN_FILENO))
        return error_set(err, "interactiveMode is Always, but standard input is not a terminal");
    return 0;
}

static json_t *cluster_info(const json_t *access)
{
    static const char *const copied[] = {"server", "tls-server-name", "insecure-skip-tls-verify",
                                         "proxy-url", "disable-compression"};
    json_t *info = json_object();
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        set_copy(info, copied[i], field(field(access, "cluster"), copied[i]));
    scoped_text *authority = text_to_base64(field_string(access, "authority"));
    set_text(info, "certificate-authority-data", authority);
    for_each_item (extension, field(access, "cluster.extensions"))
        if (field_is(extension, "name", "client.authentication.k8s.io/exec"))
            set_copy(info, "config", field(extension, "extension"));
    return info;
}

static void add_variable(struct pool *pool, struct texts *environment, const char *name,
                         const char *value)
{
    scoped_text *prefix = text_format("%s=", name);
    for_each (known, *environment)
        if (text_starts_with(*known, prefix))
            return;
    *list_add(pool, *environment) = pool_format(pool, "%s%s", prefix, text_or(value, ""));
}

static struct texts environment_of(struct pool *pool, const json_t *access, bool interactive)
{
    const json_t *exec = field(access, "user.exec");
    scoped_json *request = json_pack("{sssss{sb}}", "apiVersion", field_text(exec, "apiVersion"),
                                     "kind", "ExecCredential", "spec", "interactive", interactive);
    if (field_true(exec, "provideClusterInfo"))
        json_object_set_new(field(request, "spec"), "cluster", cluster_info(access));
    struct texts environment = {0};
    scoped_text *info = json_dumps(request, JSON_COMPACT);
    add_variable(pool, &environment, "KUBERNETES_EXEC_INFO", info);
    for_each_item (variable, field(exec, "env")) {
        scoped_text *value = scalar_text(field(variable, "value"));
        add_variable(pool, &environment, field_string(variable, "name"), value);
    }
    for (char **inherited = environ; *inherited; inherited++) {
        scoped_text *name = text_format("%.*s", (int)strcspn(*inherited, "="), *inherited);
        add_variable(pool, &environment, name, getenv(name));
    }
    return environment;
}

static int spawn(const json_t *access, bool interactive, int output, pid_t *child)
{
    const json_t *exec = field(access, "user.exec");
    scoped_pool pool = {0};
    struct texts arguments = {0};
    *list_add(&pool, arguments) = field_string(exec, "command");
    for_each_item (argument, field(exec, "args"))
        *list_add(&pool, arguments) = text_or(pool_take(&pool, scalar_text(argument)), "");
    struct texts environment = environment_of(&pool, access, interactive);
    *list_add(&pool, arguments) = NULL;
    *list_add(&pool, environment) = NULL;

    posix_spawn_file_actions_t actions;
    out_of_memory_if(posix_spawn_file_actions_init(&actions) ||
                     posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) ||
                     (!interactive && posix_spawn_file_actions_addopen(&actions, STDIN_FILENO,
                                                                       "/dev/null", O_RDONLY, 0)));
    log_progress_end();
    int problem = posix_spawnp(child, arguments.items[0], &actions, NULL, (char **)arguments.items,
                               (char **)environment.items);
    posix_spawn_file_actions_destroy(&actions);
    out_of_memory_if(problem == ENOMEM);
    return problem;
}

/* Ends when the plugin does: a browser that it started may keep the pipe open for hours. */
static int collect(pid_t child, int input, int limit_seconds, char *output, struct error *err)
{
    int64_t deadline_ms = clock_monotonic_ms() + 1000LL * limit_seconds;
    size_t length = 0;
    int status = 0;
    bool ended = false;
    while (length <= OUTPUT_LIMIT_BYTES && clock_monotonic_ms() < deadline_ms) {
        struct pollfd waiting = {.fd = input, .events = POLLIN};
        bool readable = poll(&waiting, 1, ended ? 0 : POLL_MS) > 0;
        ssize_t size = readable ? read(input, output + length, OUTPUT_LIMIT_BYTES + 1 - length) : 0;
        if (size > 0) {
            length += (size_t)size;
        } else if (!ended) {
            clock_sleep_ms(1);
            ended = waitpid(child, &status, WNOHANG) != 0;
        } else if (WIFSIGNALED(status)) {
            return error_set(err, "it was ended by signal %d", WTERMSIG(status));
        } else {
            return status ? error_set(err, "it failed with exit status %d", WEXITSTATUS(status))
                          : 0;
        }
    }
    if (!ended) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return length > OUTPUT_LIMIT_BYTES
               ? error_set(err, "its output is larger than the limit of 1 MiB")
               : error_set(err, "it did not finish within the limit of %d seconds", limit_seconds);
}

static int run(const json_t *access, char *output, struct error *err)
{
    const json_t *exec = field(access, "user.exec");
    bool interactive = !field_is(exec, "interactiveMode", "Never") && isatty(STDIN_FILENO);
    int ends[2];
    if (pipe(ends) < 0)
        return error_set(err, "%s", strerror(errno));
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    pid_t child = 0;
    int problem = spawn(access, interactive, ends[1], &child);
    close(ends[1]);
    const char *hint = field_string(exec, "installHint");
    int status = problem
                     ? error_set(err, "%s%s%s", strerror(problem), *hint ? ". " : "", hint)
                     : collect(child, ends[0],
                               interactive ? INTERACTIVE_LIMIT_SECONDS : UNATTENDED_LIMIT_SECONDS,
                               output, err);
    close(ends[0]);
    return status;
}

/* The messages quote nothing of the output, which is a secret. */
static int check_credential(const json_t *credential, const json_t *exec, struct error *err)
{
    if (!field_is(credential, "kind", "ExecCredential"))
        return error_set(err, "it did not print an ExecCredential as JSON");
    if (!field_is(credential, "apiVersion", field_text(exec, "apiVersion")))
        return error_set(err,
                         "it answered with apiVersion \"%.60s\", but the kubeconfig asks for %s",
                         field_string(credential, "apiVersion"), field_string(exec, "apiVersion"));
    bool has_certificate = *field_string(credential, "status.clientCertificateData");
    bool has_key = *field_string(credential, "status.clientKeyData");
    if (has_certificate != has_key || (!has_key && !*field_string(credential, "status.token")))
        return error_set(err, "it gave neither a token nor a certificate with its key");
    return 0;
}

json_t *exec_plugin_run(const json_t *access, struct error *err)
{
    const json_t *exec = field(access, "user.exec");
    scoped_text *output = allocated(calloc(OUTPUT_LIMIT_BYTES + 2, 1));
    if (check_settings(exec, err) == 0 && run(access, output, err) == 0) {
        scoped_json *credential = json_loads(output, 0, NULL);
        if (check_credential(credential, exec, err) == 0)
            return json_incref(field(credential, "status"));
    }
    error_prepend(err, "exec plugin %s", field_string(exec, "command"));
    return NULL;
}
