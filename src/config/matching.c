/* Which policy applies to an object, and what it says about it. */
#include "config.h"

bool patterns_match(json_t *patterns, const json_t *values)
{
    const char *key = NULL;
    json_t *pattern = NULL;
    json_object_foreach (patterns, key, pattern) {
        const json_t *value = json_object_get(values, key);
        scoped_text *glob = value ? scalar_text(pattern) : NULL;
        scoped_text *text = scalar_text(value);
        if (!glob || !glob_matches(glob, text_or(text, "")))
            return false;
    }
    return true;
}

static bool patterns_match_caseless(json_t *patterns, const json_t *values)
{
    const char *key = NULL;
    json_t *pattern = NULL;
    json_object_foreach (patterns, key, pattern) {
        scoped_text *glob = scalar_text(pattern);
        bool found = false;
        const char *other = NULL;
        json_t *value = NULL;
        json_object_foreach ((json_t *)values, other, value)
            found = found || (strcasecmp(key, other) == 0 &&
                              glob_matches_caseless(glob, text_or(json_string_value(value), "")));
        if (!found)
            return false;
    }
    return true;
}

static bool names_match(const struct policy *entry, struct policy_subject subject)
{
    struct texts namespaces = entry->match.namespaces;
    struct texts classes = entry->match.storage_classes;
    return (namespaces.count == 0 || glob_matches_any(namespaces, subject.namespace)) &&
           (classes.count == 0 ||
            (subject.storage_class && glob_matches_any(classes, subject.storage_class)));
}

/*
 * The index has each entry under a condition that it needs: a label's key or a mark, and the start
 * of the pattern up to its first wildcard, in lower case.
 */
static void index_under(json_t *index, const char *key, const char *glob, size_t place)
{
    scoped_text *word = text_format("%s=%.*s", key, (int)strcspn(glob, "*?[\\"), glob);
    text_lower(word);
    if (!json_object_get(index, word))
        json_object_set_new_nocheck(index, word, json_array());
    json_array_append_new(json_object_get(index, word), json_integer((json_int_t)place));
}

void policy_index(struct pool *pool, struct policy *policy)
{
    policy->index = pool_json(pool, json_object());
    policy->places = pool_json(pool, json_object());
    for_each (entry, policy->policies) {
        size_t place = (size_t)(entry - policy->policies.items);
        void *label =
            json_object_iter(json_object_size(entry->match.labels) ? entry->match.labels
                                                                   : entry->match.namespace_labels);
        scoped_text *value = label ? scalar_text(json_object_iter_value(label)) : NULL;
        struct texts names =
            entry->match.namespaces.count ? entry->match.namespaces : entry->match.storage_classes;
        bool by_label = label && (names.count == 0 || (strchr("*?[", *names.items[0]) ||
                                                       !strchr("*?[", *text_or(value, "*"))));
        set_int(policy->places, text_or(entry->name, ""), (int64_t)place);
        if (by_label)
            index_under(policy->index, json_object_iter_key(label), text_or(value, ""), place);
        for_each (name, names)
            if (!by_label)
                index_under(policy->index, "", *name, place);
    }
}

struct search {
    const struct policy *policy;
    struct policy_subject subject;
    bool (*labels_match)(json_t *patterns, const json_t *values);
    size_t first;
};

static void search_under(struct search *search, const char *key, const char *value)
{
    scoped_text *word = text_format("%s=%s", key, text_or(value, ""));
    text_lower(word);
    for (size_t length = strlen(word); length > strlen(key); word[--length] = '\0') {
        for_each_item (number, json_object_get(search->policy->index, word)) {
            size_t place = (size_t)json_integer_value(number);
            const struct policy *entry = &search->policy->policies.items[place];
            if (place >= search->first)
                break;
            if (names_match(entry, search->subject) &&
                search->labels_match(entry->match.labels, search->subject.labels) &&
                search->labels_match(entry->match.namespace_labels,
                                     search->subject.namespace_labels))
                search->first = place;
        }
    }
}

static const struct policy *first_entry(struct search search)
{
    const json_t *both[] = {search.subject.labels, search.subject.namespace_labels};
    search.first = search.policy->policies.count;
    if (search.first == 0)
        return search.policy;
    search_under(&search, "", search.subject.namespace);
    search_under(&search, "", search.subject.storage_class);
    for (size_t i = 0; i < COUNT_OF(both); i++) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach ((json_t *)both[i], key, value) {
            scoped_text *text = scalar_text(value);
            search_under(&search, key, text);
        }
    }
    return search.first < search.policy->policies.count
               ? &search.policy->policies.items[search.first]
               : search.policy;
}

const struct policy *policy_matching(const struct policy *policy, struct policy_subject subject)
{
    return first_entry((struct search){policy, subject, .labels_match = patterns_match});
}

const struct policy *policy_missed_by_case(const struct policy *policy,
                                           struct policy_subject subject)
{
    const struct policy *exact = policy_matching(policy, subject);
    const struct policy *loose =
        first_entry((struct search){policy, subject, .labels_match = patterns_match_caseless});
    return loose != policy && (exact == policy || loose < exact) ? loose : NULL;
}

const struct policy *policy_named(const struct policy *policy, const char *name)
{
    const json_t *place = name ? json_object_get(policy->places, name) : NULL;
    return place ? &policy->policies.items[json_integer_value(place)] : policy;
}

struct volume_policy policy_strictest(const struct policy *policy, struct policy_subject subject,
                                      bool labels_known, bool namespace_known)
{
    const struct policy *certain = policy_matching(policy, subject);
    struct volume_policy strictest = certain->volumes;
    for_each (entry, policy->policies) {
        if (entry == certain)
            break;
        if (names_match(entry, subject) &&
            (!labels_known || patterns_match_caseless(entry->match.labels, subject.labels)) &&
            (!namespace_known ||
             patterns_match_caseless(entry->match.namespace_labels, subject.namespace_labels))) {
            strictest.purge_retained &= entry->volumes.purge_retained;
            for (size_t i = 0; i < COUNT_OF(strictest.deletes); i++)
                strictest.deletes[i] &= entry->volumes.deletes[i];
            strictest.quarantine = time_later(strictest.quarantine, entry->volumes.quarantine);
            strictest.archive = time_later(strictest.archive, entry->volumes.archive);
        }
    }
    return strictest;
}

bool policy_archives(const struct policy *policy)
{
    bool archives = policy->volumes.archive > 0;
    for_each (entry, policy->policies)
        archives |= entry->volumes.archive > 0;
    return archives;
}

const json_t *policy_price(const struct volume_policy *policy, const char *storage_class)
{
    const json_t *own = storage_class ? json_object_get(policy->prices, storage_class) : NULL;
    return own ? own : json_object_get(policy->prices, "default");
}

bool policy_opts_in(const struct policy *policy, const char *namespace, bool labelled)
{
    return labelled || glob_matches_any(policy->clean_namespaces, namespace);
}

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

bool is_plain_address(const char *text)
{
    size_t local = strspn(text, LETTERS_AND_DIGITS "._+-'");
    if (local == 0 || local > 64 || text[local] != '@' || !strchr(LETTERS_AND_DIGITS, *text))
        return false;
    const char *domain = text + local + 1;
    return *domain && strlen(domain) <= 253 && !domain[strspn(domain, LETTERS_AND_DIGITS ".-")];
}

const char *policy_mail_address(const struct policy *policy, const char *contact)
{
    for_each (domain, policy->mail.domains)
        if (contact && is_plain_address(contact) &&
            strcasecmp(strchr(contact, '@') + 1, *domain) == 0)
            return contact;
    return NULL;
}

const char *policy_contact(struct pool *pool, const struct policy *policy, const char *name)
{
    const char *address = name && policy->default_domain
                              ? pool_format(pool, "%s@%s", name, policy->default_domain)
                              : "";
    return is_plain_address(address) ? address : name;
}
