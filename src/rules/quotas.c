/* ineffective-quota: keys that the API server accepts and then never counts. */
#include "rules.h"

#include "admission.h"
#include "embedded.h"
#include "field.h"
#include "text.h"

#include <string.h>

enum { KEY_LIMIT = 50 };

static const char class_infix[] = ".storageclass.storage.k8s.io/";

/* The key that was probably meant, such as count/deployments.apps for count/deployments. */
static char *counted_key_near(const struct judge *judge, const char *key)
{
    const char *given = key + strlen("count/");
    scoped_text *plural = text_format("%.*s", (int)strcspn(given, "."), given);
    for (size_t i = 0; i < judge->catalogue->count; i++) {
        const struct kind *kind = &judge->catalogue->kinds[i];
        scoped_text *meant = catalogue_count_key(kind);
        scoped_text *own = text_format("%.*s", (int)strcspn(meant + strlen("count/"), "."),
                                       meant + strlen("count/"));
        if (!kind->cluster_scoped && text_distance(plural, own) <= 1)
            return text_equal(meant, key) ? NULL : text_format("%s", meant);
    }
    return NULL;
}

/* {key, add}, or NULL for a key that works. `add` is missing where no key can be guessed. */
static json_t *examine(const struct judge *judge, const json_t *quota, const char *key)
{
    const char *infix = strstr(key, class_infix);
    scoped_text *add = NULL;
    bool ignored = false;
    if (text_starts_with(key, "count/")) {
        /* Only the server knows its types: it leaves an unknown one out of what is used. */
        add = counted_key_near(judge, key);
        ignored = field(quota, "counted") ? !json_object_get(field(quota, "used"), key)
                                          : add && !strchr(key, '.');
    } else if (infix) {
        const char *suffix = infix + strlen(class_infix);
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
    const json_t *hard = field(quota, "hard");
    quantity meant = 0;
    quantity enforced = 0;
    quantity_from_json(json_object_get(hard, key), &meant);
    bool covered =
        add && quantity_from_json(json_object_get(hard, add), &enforced) && enforced <= meant;
    if (!ignored || covered)
        return NULL;
    json_t *entry = json_pack("{ssss}", "key", key, "value", quantity_format(meant, key).text);
    set_text(entry, "add", add);
    return entry;
}

static void report(const struct judge *judge, const json_t *quota, json_t *keys)
{
    scoped_text *ignored = NULL;
    scoped_text *additions = NULL;
    bool only_limits = true;
    for_each_item (entry, keys) {
        text_append(&ignored, ", ", "%s", field_string(entry, "key"));
        if (field(entry, "add"))
            text_append(&additions, ", ", "%s: \"%s\"", field_string(entry, "add"),
                        field_string(entry, "value"));
        only_limits = only_limits && text_starts_with(field_text(entry, "key"), "limits.");
    }
    scoped_text *message = text_format("Kubernetes accepts %s, but does not enforce %s%s", ignored,
                                       json_array_size(keys) == 1 ? "it" : "them",
                                       only_limits ? ", though a scheduler add-on may" : "");
    scoped_text *advice =
        additions ? text_format("Add %s to spec.hard.", additions)
                  : text_format("Write it as count/PLURAL.GROUP, for a kind that is installed.");
    scoped_json *details = json_pack("{sO}", "keys", keys);
    finding_add(judge, &(struct finding){.kind = "ResourceQuota",
                                         .object = quota,
                                         .severity = only_limits ? "info" : NULL,
                                         .message = message,
                                         .advice = advice,
                                         .details = details});
}

void ineffective_quota_detect(const struct judge *judge)
{
    for_each_row (quota, judge->db, sql_diagnosis_quotas, NULL) {
        scoped_json *keys = json_array();
        const char *key = NULL;
        json_t *unused = NULL;
        json_object_foreach (field(quota, "facts.hard"), key, unused)
            if (json_array_size(keys) < KEY_LIMIT)
                json_array_append_new(keys, examine(judge, field(quota, "facts"), key));
        if (json_array_size(keys) > 0)
            report(judge, quota, keys);
    }
}
