/* Who a request comes from: the token, the client certificate and any impersonation. */
#pragma once

#include "base.h"

#include <curl/curl.h>

struct login {
    json_t *access; /* from kubeconfig_resolve */
    json_t *issued; /* what the exec plugin last gave */
};

/* Called before each request, so that a rotated or expired token is replaced. */
int login_apply(struct login *login, CURL *curl, struct curl_slist **headers, struct error *err);

/* After a 401. False when another try would only send the same credentials. */
bool login_renew(struct login *login);

/* Gives the `status` of the ExecCredential that the plugin printed. */
json_t *exec_plugin_run(const json_t *access, struct error *err);

/* Sets a CURLOPT_*_BLOB option; NULL clears it. */
void login_set_pem(CURL *curl, CURLoption option, const char *pem);
