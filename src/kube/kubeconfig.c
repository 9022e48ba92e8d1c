#include "kube.h"

#include <curl/curl.h>
#include <errno.h>
#include <libgen.h>
#include <unistd.h>

static const char *const sections[] = {"cluster", "user", "context"};

static const char *const text_fields[] = {
    "cluster.server",
    "cluster.certificate-authority",
    "cluster.certificate-authority-data",
    "cluster.tls-server-name",
    "cluster.proxy-url",
    "user.token",
    "user.tokenFile",
    "user.client-certificate",
    "user.client-certificate-data",
    "user.client-key",
    "user.client-key-data",
    "user.username",
    "user.password",
    "user.as",
    "user.as-uid",
    "user.exec.command",
};

static const struct {
    const char *result, *section, *key;
} certificates[] = {
    {"authority", "cluster", "certificate-authority"},
    {"certificate", "user", "client-certificate"},
    {"key", "user", "client-key"},
};

static void anchor_path(json_t *entry, const char *key, const char *folder)
{
    const char *path = field_text(entry, key);
    if (!text_is_empty(path) && *path != '/')
        set_format(entry, key, "%s/%s", folder, path);
}

static void anchor_paths(json_t *entry, const char *file)
{
    scoped_text *copy = text_format("%s", file);
    const char *folder = dirname(copy);
    for (size_t i = 0; i < COUNT_OF(certificates); i++)
        anchor_path(entry, certificates[i].key, folder);
    anchor_path(entry, "tokenFile", folder);
    /* A bare command is looked up on PATH. */
    if (strchr(field_string(entry, "exec.command"), '/'))
        anchor_path(field(entry, "exec"), "command", folder);
}

/* The first file that defines a name wins, whole. */
static int merge_section(json_t *merged, const json_t *config, const char *section,
                         const char *path, struct error *err)
{
    scoped_text *plural = text_format("%ss", section);
    if (field(config, plural) && !json_is_array(field(config, plural)))
        return error_set(err, "%s must be a list", plural);
    scoped_json *own = json_object();
    for_each_item (named, field(config, plural)) {
        scoped_text *name = scalar_text(field(named, "name"));
        const json_t *given = field(named, section);
        if (!json_is_null(named) && (!json_is_object(named) || (given && !json_is_object(given))))
            return error_set(err, "each of the %s needs a name and a %s mapping", plural, section);
        if (json_is_null(named))
            continue;
        name = name ? name : text_format("%s", "");
        if (json_object_get(own, name))
            return error_set(err, "two %s are named \"%s\"", plural, name);
        json_t *entry = given ? json_deep_copy(given) : json_object();
        anchor_paths(entry, path);
        json_object_set_new(own, name, entry);
    }
    json_object_update_missing(field(merged, section), own);
    return 0;
}

static int merge_file(json_t *merged, const char *path, struct error *err)
{
    scoped_file *file = fopen(path, "re");
    if (!file)
        return error_set(err, "kubeconfig %s: %s", path, strerror(errno));
    scoped_json *config = document_load_yaml(file, NULL, err);
    int status = config ? 0 : -1;
    for (size_t i = 0; i < COUNT_OF(sections) && status == 0; i++)
        status = merge_section(merged, config, sections[i], path, err);
    if (status < 0)
        return error_wrap(err, "kubeconfig %s", path);
    scoped_text *current = scalar_text(field(config, "current-context"));
    if (!field(merged, "current"))
        set_text(merged, "current", current);
    return 0;
}

static int select_entry(json_t *access, const json_t *merged, const char *section, const char *name,
                        struct error *err)
{
    json_t *entry = json_object_get(field(merged, section), text_or(name, ""));
    if (entry)
        return json_object_set(access, section, entry);
    scoped_text *names = NULL;
    const char *known = NULL;
    json_object_foreach (field(merged, section), known, entry)
        text_append(&names, ", ", "%s", known);
    if (text_is_empty(name))
        return error_set(
            err, "no %s is chosen%s; it has: %.500s", section,
            text_equal(section, "context") ? " (set current-context, or give --context)" : "",
            text_or(names, "none"));
    return error_set(err, "no %s is named \"%s\"; it has: %.500s", section, name,
                     text_or(names, "none"));
}

static int select_context(json_t *access, const json_t *merged, const char *name, struct error *err)
{
    name = text_or(name, field_text(merged, "current"));
    if (select_entry(access, merged, "context", name, err) < 0)
        return -1;
    scoped_text *cluster = scalar_text(field(access, "context.cluster"));
    scoped_text *user = scalar_text(field(access, "context.user"));
    set_text(access, "contextName", name);
    set_text(access, "clusterName", cluster);
    if (select_entry(access, merged, "cluster", cluster, err) < 0)
        return -1;
    /* As through kubectl proxy, which needs no user. */
    bool anonymous =
        !json_object_get(field(merged, "user"), text_or(user, "")) &&
        (text_is_empty(user) || text_starts_with(field_text(access, "cluster.server"), "http://"));
    return anonymous ? 0 : select_entry(access, merged, "user", user, err);
}

static bool use_service_account(json_t *access)
{
    const char *host = text_or(getenv("KUBERNETES_SERVICE_HOST"), "");
    const char *port = getenv("KUBERNETES_SERVICE_PORT");
    if (text_is_empty(host) || text_is_empty(port))
        return false;
    const char *folder = text_or(getenv("STRANDED_SERVICE_ACCOUNT_DIR"),
                                 "/var/run/secrets/kubernetes.io/serviceaccount");
    json_object_set_new(access, "cluster", json_object());
    json_object_set_new(access, "user", json_object());
    set_text(access, "clusterName", "in-cluster");
    set_format(field(access, "cluster"), "server",
               strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port);
    set_format(field(access, "cluster"), "certificate-authority", "%s/ca.crt", folder);
    set_format(field(access, "user"), "tokenFile", "%s/token", folder);
    return true;
}

/* Reports and the database show the server, so a password in its URL is dropped. */
static int settle_server(json_t *access, struct error *err)
{
    const char *given = field_string(access, "cluster.server");
    scoped_text *whole = text_format("%s%s", strstr(given, "://") ? "" : "https://", given);
    CURLU *url = allocated(curl_url());
    char *bare = NULL;
    bool valid = curl_url_set(url, CURLUPART_URL, whole, 0) == CURLUE_OK &&
                 curl_url_set(url, CURLUPART_USER, NULL, 0) == CURLUE_OK &&
                 curl_url_set(url, CURLUPART_PASSWORD, NULL, 0) == CURLUE_OK &&
                 curl_url_set(url, CURLUPART_QUERY, NULL, 0) == CURLUE_OK &&
                 curl_url_set(url, CURLUPART_FRAGMENT, NULL, 0) == CURLUE_OK &&
                 curl_url_get(url, CURLUPART_URL, &bare, 0) == CURLUE_OK &&
                 (text_starts_with(bare, "https://") || text_starts_with(bare, "http://"));
    if (valid)
        set_format(access, "server", "%.*s", (int)strlen(bare) - text_ends_with(bare, "/"), bare);
    curl_free(bare);
    curl_url_cleanup(url);
    return *given && valid
               ? 0
               : error_set(err, "the cluster's server must be an https:// or http:// URL");
}

static int check_access(json_t *access, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(text_fields); i++)
        if (field(access, text_fields[i]) && !field_text(access, text_fields[i]))
            return error_set(err, "%s must be text; put it in quotes", text_fields[i]);
    if (field(access, "user.auth-provider") &&
        (!field_is(access, "user.auth-provider.name", "oidc") ||
         !*field_string(access, "user.auth-provider.config.id-token")))
        return error_set(err,
                         "auth-provider \"%s\" is not supported, except for oidc with an id-token; "
                         "use an exec plugin or a token",
                         field_string(access, "user.auth-provider.name"));
    if ((*field_string(access, "user.username") || *field_string(access, "user.password")) &&
        *field_string(access, "user.token"))
        return error_set(err, "both a token and a username or password are set; keep one");
    return settle_server(access, err);
}

static bool is_missing(const char *path)
{
    return access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR);
}

json_t *kubeconfig_resolve(const char *path, const char *context, struct error *err)
{
    scoped_json *merged = json_pack("{s{}s{}s{}}", sections[0], sections[1], sections[2]);
    scoped_json *access = json_object();
    scoped_text *home_file = text_format("%s/.kube/config", text_or(getenv("HOME"), ""));
    const char *candidates = path ? path : text_or(getenv("KUBECONFIG"), home_file);
    scoped_text *list = text_format("%s", candidates);
    scoped_text *found = NULL;
    for (char *rest = list, *file; (file = strsep(&rest, path ? "" : ":"));) {
        if (!path && is_missing(file))
            continue;
        if (merge_file(merged, file, err) < 0)
            return NULL;
        text_append(&found, ":", "%s", file);
    }

    bool in_pod = !context && !field(merged, "current") &&
                  json_object_size(field(merged, "cluster")) == 0 && use_service_account(access);
    if (!found && !in_pod) {
        error_write(err,
                    "no kubeconfig at %s; give --kubeconfig, set KUBECONFIG, or read dumps "
                    "with --from",
                    candidates);
        return NULL;
    }
    if ((!in_pod && select_context(access, merged, context, err) < 0) ||
        check_access(access, err) < 0) {
        error_prepend(err, in_pod ? "the pod's environment" : "kubeconfig %s", found);
        return NULL;
    }
    return json_incref(access);
}

static int read_certificate(json_t *access, size_t which, struct error *err)
{
    const char *key = certificates[which].key;
    const json_t *entry = field(access, certificates[which].section);
    scoped_text *data_key = text_format("%s-data", key);
    const char *path = field_string(entry, key);
    const char *data = field_string(entry, data_key);
    if (text_equal(certificates[which].result, "key") && !field(access, "certificate"))
        return 0;
    if (*path && *data)
        return error_set(err, "both %s and %s are set; keep one", key, data_key);
    if (!*path && !*data)
        return 0;
    scoped_text *pem = *path ? file_read_small(path, err) : text_from_base64(data);
    if (!pem)
        return *path ? error_wrap(err, "%s", key) : error_set(err, "%s is not base64", data_key);
    set_format(access, certificates[which].result, "%s%s", pem, *path ? "\n" : "");
    return 0;
}

int kubeconfig_read_certificates(json_t *access, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(certificates); i++)
        if (read_certificate(access, i, err) < 0)
            return -1;
    if (field(access, "authority") && field_true(access, "cluster.insecure-skip-tls-verify"))
        return error_set(err, "both a certificate-authority and insecure-skip-tls-verify are set; "
                              "keep one");
    if (!field(access, "certificate") != !field(access, "key"))
        return error_set(err, "client-certificate and client-key are needed together");
    for (size_t i = 0; i < COUNT_OF(certificates); i++)
        if (field(access, certificates[i].result) &&
            !strstr(field_string(access, certificates[i].result), "-----BEGIN "))
            return error_set(err, "the %s holds no PEM text", certificates[i].key);
    return 0;
}
