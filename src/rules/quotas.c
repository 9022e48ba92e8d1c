/* ineffective-quota: keys that the API server accepts and then never counts. */
#include "rule.h"

enum { KEY_LIMIT = 50 };

/* The key that was probably meant, such as count/deployments.apps for count/deployments. */
static char *counted_key_near(const struct catalogue *catalogue, const char *key)
{
    const char *given = key + strlen("count/");
    scoped_text *plural = text_format("%.*s", (int)strcspn(given, "."), given);
    for (size_t i = 0; i < catalogue->count; i++) {
        const struct kind *kind = &catalogue->kinds[i];
        scoped_text *meant = catalogue_count_key(kind);
        scoped_text *own = text_format("%.*s", (int)strcspn(meant + strlen("count/"), "."),
                                       meant + strlen("count/"));
        if (!kind->cluster_scoped && text_distance(plural, own) <= 1)
            return text_equal(meant, key) ? NULL : text_format("%s", meant);
    }
    return NULL;
}

/* The keys of one quota that do nothing. */
struct ignored_keys {
    json_t *details;
    char *names, *additions; /* the keys that would work, where they can be guessed */
    bool only_limits;
};

static void examine_key(const struct catalogue *catalogue, const struct quota *quota,
                        const char *key, struct ignored_keys *keys)
{
    const char *infix = strstr(key, STORAGE_CLASS_INFIX);
    scoped_text *add = NULL;
    bool ignored = false;
    if (text_starts_with(key, "count/")) {
        /* Only the server knows its types: it leaves an unknown one out of what is used. */
        add = counted_key_near(catalogue, key);
        ignored = quota->counted ? !json_object_get(quota->used, key) : add && !strchr(key, '.');
    } else if (infix) {
        const char *suffix = infix + strlen(STORAGE_CLASS_INFIX);
        ignored = !text_equal(suffix, "requests.storage") &&
                  !text_equal(suffix, "persistentvolumeclaims");
        add =
            text_format("%.*s%s", (int)(suffix - key), key,
                        strstr(suffix, "storage") ? "requests.storage" : "persistentvolumeclaims");
    } else if (admission_is_extended(key) && !strstr(key, ".deviceclass.resource.k8s.io/")) {
        ignored = true;
        add = text_format("requests.%s",
                          key + (text_starts_with(key, "limits.") ? strlen("limits.") : 0));
    }
    quantity meant = 0;
    quantity enforced = 0;
    quantity_from_json(json_object_get(quota->hard, key), &meant);
    bool covered = add && quantity_from_json(json_object_get(quota->hard, add), &enforced) &&
                   enforced <= meant;
    if (!ignored || covered)
        return;
    struct short_text value = quantity_format(meant, key);
    json_array_append_new(keys->details,
                          json_pack("{ssssss*}", "key", key, "value", value.text, "add", add));
    text_append(&keys->names, ", ", "%s", key);
    if (add)
        text_append(&keys->additions, ", ", "%s: \"%s\"", add, value.text);
    keys->only_limits &= text_starts_with(key, "limits.");
}

static void examine(const struct evaluation *evaluation, const struct row *row)
{
    const struct quota *quota = FROM_COLUMN(quota, row, "facts");
    struct ignored_keys keys = {pool_json(row->pool, json_array()), .only_limits = true};
    const char *key = NULL;
    json_t *unused = NULL;
    json_object_foreach (quota->hard, key, unused)
        if (json_array_size(keys.details) < KEY_LIMIT)
            examine_key(evaluation->catalogue, quota, key, &keys);
    scoped_text *names = keys.names;
    scoped_text *additions = keys.additions;
    if (!names)
        return;
    struct finding finding = {&kind_quota, *FROM_ROW(object_meta, row),
                              .severity = keys.only_limits ? SEVERITY_INFO : SEVERITY_NONE,
                              .details =
                                  pool_json(row->pool, json_pack("{sO}", "keys", keys.details))};
    finding.message = pool_format(row->pool, "Kubernetes accepts %s, but does not enforce %s%s",
                                  names, json_array_size(keys.details) == 1 ? "it" : "them",
                                  keys.only_limits ? ", though a scheduler add-on may" : "");
    finding.advice = additions ? pool_format(row->pool, "Add %s to spec.hard.", additions)
                               : "Write it as count/PLURAL.GROUP, for a kind that is installed.";
    finding_add(evaluation, finding);
}

const struct rule rule_ineffective_quota = {"ineffective-quota", SEVERITY_WARNING,
                                            {&kind_quota},       sql_diagnosis_quotas,
                                            .examine = examine,  .in_check = true};
