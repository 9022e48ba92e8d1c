/* What a JupyterHub says about the user of a claim. */
#include "embedded.h"
#include "evidence.h"

#include <ctype.h>

/* Fewer than these may well have left by themselves. More is needed of users never seen before. */
enum { SUDDEN_ABSENCES = 2, SUSPECT_ABSENCES = 3, LONGEST_WHOLE_LABEL = 47 };

/* KubeSpawner shortens a name that does not fit, and adds a hash, from which no name follows. */
static bool names_user(struct hub_marks marks)
{
    return marks.user || (marks.label && !strstr(marks.label, "---") &&
                          strlen(marks.label) <= LONGEST_WHOLE_LABEL);
}

struct hub_answer hub_ask(struct pool *pool, const struct evaluation *evaluation,
                          const char *namespace, struct hub_marks marks)
{
    if (evaluation->policy->hubs.count == 0 || !names_user(marks))
        return (struct hub_answer){0};
    const struct row *row = db_row(pool, evaluation->db, sql_hub_lookup, ARG(namespace, namespace),
                                   ARG(user, marks.user), ARG(label, marks.label));
    struct hub_answer answer = {.problem = row_text(row, "problem"),
                                .last_activity = row_number(row, "last_activity")};
    struct optional limit = answer.inactive_after = row_optional(row, "inactive_after");
    int64_t seen_at = answer.seen_at =
        answer.last_activity ? answer.last_activity : row_number(row, "created");
    if (!row->found)
        answer.standing = HUB_NOT_ASKED;
    else if (answer.problem)
        answer.standing = HUB_UNKNOWN;
    else if (!row_flag(row, "exists_now"))
        answer.standing = HUB_GONE;
    else if (limit.known && seen_at && seen_at + limit.value <= evaluation->now &&
             !row_flag(row, "running"))
        answer.standing = HUB_INACTIVE;
    else
        answer.standing = HUB_ACTIVE;
    return answer;
}

bool hub_has_user(const struct evaluation *evaluation, const char *namespace,
                  struct hub_marks marks)
{
    scoped_pool pool = {0};
    return hub_ask(&pool, evaluation, namespace, marks).standing == HUB_ACTIVE;
}

/* As KubeSpawner 7 starts a name: in lower case, with a dash for each run of other characters. */
static char *slug_of(const char *user)
{
    char *slug = text_format("%s", user);
    char *end = slug;
    for (const char *at = user; *at; at++)
        if (isalnum((unsigned char)*at) || (end > slug && end[-1] != '-'))
            *end++ = isalnum((unsigned char)*at) ? (char)tolower((unsigned char)*at) : '-';
    *end = '\0';
    return slug;
}

bool hub_user_is_in(struct hub_marks marks, const char *name)
{
    scoped_text *escaped = hub_escape(text_or(marks.user, ""));
    scoped_text *slug = slug_of(text_or(marks.user, ""));
    scoped_text *bounded = text_format("-%s-", name);
    const char *const spellings[] = {marks.label, escaped, slug};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        scoped_text *word = text_format("-%s-", text_or(spellings[i], "?"));
        if (strstr(bounded, word))
            return true;
    }
    return false;
}

/* Each user counts once, however many named servers they have; those known to be gone do not. */
static void check_answer(const struct evaluation *evaluation, const char *namespace, int64_t limit)
{
    scoped_json *counted = json_object();
    long long missing = 0;
    long long suddenly = 0;
    for_each_row (row, evaluation->db, sql_hub_claims, ARG(namespace, namespace)) {
        struct hub_marks marks = FROM_COLUMN(claim_facts, row, "facts")->hub;
        enum hub_standing before = FROM_COLUMN(claim_memory, row, "memory")->hub_standing;
        enum hub_standing now = hub_ask(row->pool, evaluation, namespace, marks).standing;
        const char *user = text_or(marks.user, marks.label);
        if (!now || (before == HUB_GONE && now == HUB_GONE) || json_object_get(counted, user))
            continue;
        set_flag(counted, user, true);
        missing += now == HUB_GONE;
        suddenly += now == HUB_GONE && before;
    }
    long long users = (long long)json_object_size(counted);
    if (missing * 100 <= limit * users ||
        (suddenly < SUDDEN_ABSENCES &&
         missing < (missing == users ? SUDDEN_ABSENCES : SUSPECT_ABSENCES)))
        return;
    scoped_text *problem = text_format(
        "%lld of the %lld users who have a PVC are missing from its answer, as if it had lost its "
        "database; if they did leave, set its missingLimit to 100 for one scan",
        missing, users);
    db_run(evaluation->db, sql_hub_distrust, ARG(namespace, namespace), ARG(problem, problem));
}

void hub_check_answers(const struct evaluation *evaluation)
{
    scoped_pool pool = {0};
    db_run(evaluation->db, sql_hub_distrust_empty);
    struct rows hubs = db_rows(&pool, evaluation->db, sql_hub_answers);
    /* With no history, a second look cannot tell who has been gone for long. */
    for_each (hub, hubs)
        if (!evaluation->second_look)
            check_answer(evaluation, row_text(hub, "namespace"), row_number(hub, "missing_limit"));
}
