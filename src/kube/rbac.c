/* Writes the roles and bindings that would grant what is missing. */
#include "kube.h"

/* A JSON string is a YAML string, whatever it holds. */
static char *quoted(const char *text)
{
    scoped_json *value = json_string(text);
    return allocated(json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII));
}

static char *subject_of(const char *user)
{
    static const char prefix[] = "system:serviceaccount:";
    const char *account = text_starts_with(user, prefix) ? user + strlen(prefix) : "";
    const char *colon = strchr(account, ':');
    scoped_text *name = quoted(colon ? colon + 1 : user);
    if (!colon)
        return text_format("{kind: User, apiGroup: rbac.authorization.k8s.io, name: %s}", name);
    scoped_text *bare = text_format("%.*s", (int)(colon - account), account);
    scoped_text *namespace = quoted(bare);
    return text_format("{kind: ServiceAccount, namespace: %s, name: %s}", namespace, name);
}

static uint32_t checksum(const char *text)
{
    uint32_t sum = 2166136261U;
    for (; *text; text++)
        sum = (sum ^ (unsigned char)*text) * 16777619U;
    return sum;
}

static void append_role(char **yaml, const char *purpose, const char *namespace, const char *rules,
                        const char *subject)
{
    /* Named after its content, so that applying it never takes back what an earlier one gave. */
    scoped_text *content = text_format("%s%s", rules, subject);
    scoped_text *name = text_format("stranded-%s-%08x", purpose, checksum(content));
    scoped_text *place = text_format(*namespace ? ", namespace: \"%s\"" : "%s", namespace);
    const char *kind = *namespace ? "Role" : "ClusterRole";
    text_append(
        yaml, "",
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: {name: "
        "%s%s}\nrules:\n%s"
        "---\napiVersion: rbac.authorization.k8s.io/v1\nkind: %sBinding\nmetadata: {name: %s%s}\n"
        "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: %s}\nsubjects:\n- %s\n",
        kind, name, place, rules, kind, name, place, kind, name, subject);
}

#define RULE "- {apiGroups: [\"%s\"], resources: [\"%s\"], verbs: [\"%s\"]}\n"

char *permissions_chart_values(const struct survey *survey)
{
    scoped_text *rules = NULL;
    bool lacks_any = false;
    /* Helm replaces a list, so this one has what earlier values granted too. */
    for_each (need, survey->needs) {
        if (need->purpose != PURPOSE_SCAN)
            continue;
        lacks_any |= !need->allowed;
        text_append(&rules, "", "    " RULE, need->group, need->resource, need->verb);
    }
    return lacks_any ? text_format("rbac:\n  extraRules:\n%s", rules) : text_format("%s", "");
}

char *permissions_rbac(const struct survey *survey, enum purpose purpose, const char *user)
{
    scoped_pool pool = {0};
    struct texts namespaces = {0};
    for_each (need, survey->needs)
        if (!need->allowed && need->purpose == purpose)
            texts_add_once(&pool, &namespaces, text_or(need->namespace, ""));
    char *yaml = text_format("%s", "");
    scoped_text *subject = subject_of(user);
    for_each (namespace, namespaces) {
        scoped_text *rules = NULL;
        for_each (need, survey->needs)
            if (!need->allowed && need->purpose == purpose &&
                strcmp(text_or(need->namespace, ""), *namespace) == 0)
                text_append(&rules, "", RULE, need->group, need->resource, need->verb);
        append_role(&yaml, purpose_names[purpose], *namespace, rules, subject);
    }
    return yaml;
}
