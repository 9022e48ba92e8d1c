/* The words of a mail. Only names, sizes and dates come from the cluster, and none reaches a
 * header. */
#include "letter.h"

#include "embedded.h"

#include <time.h>
#include <unistd.h>

#define say(text, ...) text_append(text, "\r\n", __VA_ARGS__)

static const char *in_ascii(struct pool *pool, const char *text)
{
    char *plain = text_printable(text, 300);
    for (char *at = plain; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return pool_take(pool, plain);
}

static void describe_warning(char **body, const struct row *item,
                             const struct action_details *details, const char *what,
                             const char *period)
{
    struct object_meta object = *FROM_ROW(object_meta, item);
    bool is_claim = text_equal(row_text(item, "kind"), kind_claim.name);
    scoped_text *keep = is_claim ? suggest_kubectl("annotate", "pvc", object)
                                 : text_format("kubectl annotate pv %s", object.name);
    say(body, "%s %s, and will be deleted after %s.", what,
        details->told.retired ? "was retired by an administrator" : "is unused",
        time_format(time_later(row_number(item, "due_at"), time_of(details->told.mark))).text);
    say(body, "To keep it, %s:\r\n\r\n    %s stranded/keep=true\r\n",
        is_claim ? "run" : "ask an administrator to run", in_ascii(item->pool, keep));
    say(body,
        "Otherwise its data is kept for at least %s more, and an administrator can restore "
        "it.\r\nYou will also get a mail that says how to do that yourself.",
        details->told.archive > details->told.period ? duration_format(details->told.archive).text
                                                     : period);
    if (details->told.dormant)
        say(body, "Your notebook or workload stays. If you start it in that time, the next cleanup "
                  "brings the data back.");
}

static void describe_deletion(char **body, const struct row *item,
                              const struct action_details *details, const char *what,
                              const char *period)
{
    say(body, "%s was %s as unused on %.10s.", what,
        details->claim ? "put in quarantine" : "deleted",
        time_format(row_number(item, "due_at")).text);
    if (details->never_bound) {
        say(body, "It never had a volume, so no data was lost.");
        return;
    }
    if (details->told.reminds)
        say(body, "This is a reminder: its archive is about to expire.");
    int64_t until = time_later(details->told.kept_until, details->told.archived_until);
    if (until)
        say(body, "Its data is kept until at least %s. After that it may be gone for good.",
            time_format(until).text);
    else
        say(body, "Its data is kept for at least %s from then. After that it may be gone for good.",
            period);
    if (details->told.dormant)
        say(body, "Just start your notebook or workload again, and the next cleanup brings the "
                  "data back.");
    scoped_json *manifest =
        details->told.manifest ? json_loads(details->told.manifest, 0, NULL) : NULL;
    scoped_text *indented =
        manifest ? allocated(json_dumps(manifest, JSON_INDENT(2) | JSON_ENSURE_ASCII)) : NULL;
    scoped_text *lines = indented ? text_replace(indented, "\n", "\r\n") : NULL;
    if (lines)
        say(body,
            "To get it back, run this. The next cleanup gives the PVC its old "
            "data.\r\n\r\nkubectl create -f - <<'END'\r\n%s\r\nEND",
            lines);
    else
        say(body, "To get it back, ask an administrator to restore PersistentVolume %s.",
            in_ascii(item->pool, text_or(details->volume, row_text(item, "name"))));
}

static void add_note(char **body, const char *note)
{
    scoped_text *copy = text_format("\n%s", note);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        say(body, "%s", line);
    }
}

char *letter_write(const struct result *result, const struct mail_settings *settings,
                   const char *to, const char *contact)
{
    const char *from = settings->from;
    bool is_news = false;
    scoped_pool pool = {0};
    const struct origin *origin = &result->snapshot.coverage.origin;
    scoped_text *body = text_format("This is about your storage on the Kubernetes cluster %s.",
                                    in_ascii(&pool, text_or(origin->cluster, "")));
    if (!text_equal(to, contact))
        say(&body, "It is meant for %s, whose address the mail server refuses.", contact);
    long long warned = 0;
    long long deleted = 0;
    long long reminded = 0;
    for_each_row (item, result->db, sql_mail_items, ARG(address, contact)) {
        const struct action_details *details = FROM_COLUMN(action_details, item, "details");
        const char *name =
            in_ascii(item->pool, pool_format(item->pool, "%s/%s", row_text(item, "namespace"),
                                             text_or(details->claim, row_text(item, "name"))));
        const char *what = pool_format(item->pool, "\r\n* %s %s (%s)",
                                       details->claim ? "The volume of the former PVC" : "The PVC",
                                       name, quantity_describe_bytes(details->bytes.value).text);
        struct short_text period = duration_format(details->told.period);
        bool is_warning = row_text(item, "mark");
        (is_warning ? describe_warning : describe_deletion)(&body, item, details, what,
                                                            period.text);
        is_news |= is_warning && !details->told.reminds;
        ++*(is_warning ? &warned : details->told.reminds ? &reminded : &deleted);
    }
    if (settings->note)
        add_note(&body, settings->note);
    scoped_text *subject =
        warned ? text_format("%s%lld unused volume%s will be deleted",
                             is_news ? "" : "Reminder: ", warned, text_plural(warned))
               : NULL;
    if (reminded)
        text_append(&subject, ", and ", "%lld archive%s will expire", reminded,
                    text_plural(reminded));
    if (deleted)
        text_append(&subject, ", and ", "%lld unused volume%s deleted", deleted,
                    deleted == 1 ? " was" : "s were");
    char date[64];
    time_t now = time(NULL);
    strftime(date, sizeof date, "%a, %d %b %Y %H:%M:%S +0000", gmtime(&now));
    return text_format(
        "Date: %s\r\nFrom: %s\r\nTo: %s\r\nSubject: %s\r\nMessage-ID: <stranded.%lld.%d.%lld%s>\r\n"
        "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\nContent-Type: text/plain; "
        "charset=utf-8\r\nContent-Transfer-Encoding: 8bit\r\n\r\n%s\r\n",
        date, from, to, text_or(subject, ""), (long long)now, (int)getpid(),
        (long long)clock_monotonic_ms(), strchr(from, '@'), body);
}
