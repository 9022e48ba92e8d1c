#include "login.h"
#include "kube.h"

#include <ctype.h>
#include <time.h>

static int add_header(struct curl_slist **headers, const char *name, const char *value,
                      const char *setting, struct error *err)
{
    if (text_is_empty(value))
        return error_set(err, "the kubeconfig's %s must be text, and not empty", setting);
    for (const char *at = value; *at; at++)
        if (iscntrl((unsigned char)*at))
            return error_set(err, "the %s holds a line break or another control character",
                             setting);
    scoped_text *line = text_format("%s: %s", name, value);
    *headers = allocated(curl_slist_append(*headers, line));
    return 0;
}

static int add_each(struct curl_slist **headers, const char *name, json_t *values,
                    const char *setting, struct error *err)
{
    if (values && !json_is_array(values))
        return error_set(err, "the kubeconfig's %s must be a list", setting);
    for_each_item (value, values)
        if (add_header(headers, name, json_string_value(value), setting, err) < 0)
            return -1;
    return 0;
}

static int impersonate(const json_t *user, struct curl_slist **headers, struct error *err)
{
    const char *name = field_string(user, "as");
    const char *uid = field_string(user, "as-uid");
    json_t *groups = field(user, "as-groups");
    json_t *extras = field(user, "as-user-extra");
    if (!*name && (*uid || json_array_size(groups) || json_object_size(extras)))
        return error_set(err, "the kubeconfig's as-groups, as-uid and as-user-extra need a user "
                              "to impersonate, in \"as\"");
    if ((*name &&
         add_header(headers, "Impersonate-User", name, "user to impersonate (as)", err) < 0) ||
        (*uid && add_header(headers, "Impersonate-Uid", uid, "as-uid", err) < 0) ||
        add_each(headers, "Impersonate-Group", groups, "as-groups", err) < 0)
        return -1;

    const char *key = NULL;
    json_t *values = NULL;
    json_object_foreach (extras, key, values) {
        scoped_text *escaped = http_escape(key);
        scoped_text *header = text_format("Impersonate-Extra-%s", escaped);
        if (add_each(headers, header, values, "as-user-extra", err) < 0)
            return -1;
    }
    return 0;
}

static bool uses_plugin(const json_t *access)
{
    return field(access, "user.exec") && !*field_string(access, "user.token") &&
           !*field_string(access, "user.tokenFile") && !*field_string(access, "user.username") &&
           !field(access, "certificate");
}

static int consult_plugin(struct login *login, struct error *err)
{
    int64_t expiry = field_time(login->issued, "expirationTimestamp");
    if (login->issued && (!expiry || time(NULL) < expiry))
        return 0;
    json_decref(login->issued);
    login->issued = exec_plugin_run(login->access, err);
    return login->issued ? 0 : -1;
}

static int add_token(const struct login *login, struct curl_slist **headers, struct error *err)
{
    const char *path = field_string(login->access, "user.tokenFile");
    struct error problem;
    scoped_text *from_file = *path ? file_read_small(path, &problem) : NULL;
    const json_t *user = field(login->access, "user");
    if (*path && text_is_empty(from_file) && !*field_string(user, "token"))
        return from_file ? error_set(err, "the token file %s is empty", path)
                         : error_set(err, "reading the token: %s", problem.message);
    const char *token = text_or(text_or(from_file, field_text(user, "token")),
                                text_or(field_text(login->issued, "token"),
                                        field_text(user, "auth-provider.config.id-token")));
    if (text_is_empty(token) && *field_string(user, "username")) {
        scoped_text *pair =
            text_format("%s:%s", field_string(user, "username"), field_string(user, "password"));
        scoped_text *encoded = text_to_base64(pair);
        scoped_text *basic = text_format("Basic %s", encoded);
        return add_header(headers, "Authorization", basic, "password", err);
    }
    if (text_is_empty(token))
        return 0;
    scoped_text *value = text_format("Bearer %s", token);
    return add_header(headers, "Authorization", value, "token", err);
}

void login_set_pem(CURL *curl, CURLoption option, const char *pem)
{
    struct curl_blob blob = {
        .data = (char *)pem, .len = pem ? strlen(pem) : 0, .flags = CURL_BLOB_COPY};
    curl_easy_setopt(curl, option, blob.len ? &blob : NULL);
}

int login_apply(struct login *login, CURL *curl, struct curl_slist **headers, struct error *err)
{
    const json_t *access = login->access;
    if (impersonate(field(access, "user"), headers, err) < 0)
        return -1;
    if (!text_starts_with(field_text(access, "server"), "https://"))
        return 0;
    if (uses_plugin(access) && consult_plugin(login, err) < 0)
        return -1;
    login_set_pem(curl, CURLOPT_SSLCERT_BLOB,
                  text_or(field_text(login->issued, "clientCertificateData"),
                          field_text(access, "certificate")));
    login_set_pem(curl, CURLOPT_SSLKEY_BLOB,
                  text_or(field_text(login->issued, "clientKeyData"), field_text(access, "key")));
    return add_token(login, headers, err);
}

bool login_renew(struct login *login)
{
    json_decref(login->issued);
    login->issued = NULL;
    return uses_plugin(login->access) || *field_string(login->access, "user.tokenFile");
}
