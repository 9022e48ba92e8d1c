/* Who a request comes from: the token, the client certificate and any impersonation. */
#pragma once

#include "error.h"

#include <curl/curl.h>
#include <jansson.h>
#include <stdbool.h>

struct login {
    json_t *access; /* from kubeconfig.h */
    json_t *issued; /* what the exec plugin last gave */
};

/* Called before each request, so that a rotated or expired token is replaced. */
int login_apply(struct login *login, CURL *curl, struct curl_slist **headers, struct error *err);

/* After a 401. False when another try would only send the same credentials. */
bool login_renew(struct login *login);

/* Sets a CURLOPT_*_BLOB option; NULL clears it. */
void login_set_pem(CURL *curl, CURLoption option, const char *pem);
