/* Puts the users of each JupyterHub into the working database. */
#include "embedded.h"
#include "snapshot.h"

static LAYOUT(hub_user, MEMBER(name), MEMBER(last_activity), MEMBER(created), MEMBER(running));

char *hub_escape(const char *name)
{
    char *escaped = text_format("%s", "");
    for (const char *at = name; *at; at++) {
        bool safe = strchr("abcdefghijklmnopqrstuvwxyz0123456789", *at);
        text_append(&escaped, "", safe ? "%c" : "-%02x", (unsigned char)*at);
    }
    return escaped;
}

void snapshot_ask_hubs(struct db *db, const struct policy *policy, const struct scope *scope)
{
    for_each (hub, policy->hubs) {
        if (!scope_covers(scope, hub->namespace))
            continue;
        scoped_pool pool = {0};
        struct hub_users users = {0};
        struct error err;
        log_progress("asking the JupyterHub of namespace %s", hub->namespace);
        bool answered = hub_list_users(&pool, hub, &users, &err) == 0;
        db_run(db, sql_snapshot_hub, ARG(namespace, hub->namespace),
               ARG(problem, answered ? NULL : err.message),
               ARG(inactive_after, hub->inactive_after), ARG(missing_limit, hub->missing_limit));
        for_each (user, users) {
            scoped_text *escaped = answered ? hub_escape(user->name) : NULL;
            if (escaped)
                db_run(db, sql_snapshot_hub_user, ARG(namespace, hub->namespace),
                       ARGS(hub_user, user), ARG(escaped, escaped));
        }
    }
}
