/* Views that give stored JSON typed columns. */
#include "record.h"

#define OPENING "MEMBERS("

static void add_columns(char **list, const struct layout *layout, const char *column,
                        const char *prefix, const char *path)
{
    for (const struct member *member = layout->members; member->name; member++) {
        if (member->type == MEMBER_INLINE) {
            add_columns(list, member->layout(), column, prefix, path);
            continue;
        }
        scoped_text *name = text_format("%s%s_", prefix, member->name);
        scoped_text *place = text_format("%s.%s", path, member->key.text);
        text_append(list, ", ",
                    member->type == MEMBER_FLAG ? "coalesce(json_extract(%s, '%s'), 0) AS \"%s%s\""
                                                : "json_extract(%s, '%s') AS \"%s%s\"",
                    column, place, prefix, member->name);
        if (member->type == MEMBER_PART)
            add_columns(list, member->layout(), column, name, place);
    }
}

void db_define_with(struct db *db, const char *sql, const struct argument *layouts)
{
    char *text = NULL;
    for (const char *at; (at = strstr(sql, OPENING)); sql = strchr(at, ')') + 1) {
        struct short_text record = {""};
        struct short_text column = {""};
        const struct argument *layout = layouts;
        bool is_whole = sscanf(at, OPENING "%40[a-z_], %40[a-z_.])", record.text, column.text) == 2;
        while (layout->name && !text_equal(layout->name, record.text))
            layout++;
        if (!is_whole || !layout->name)
            bug("no layout was given for %.60s", at);
        scoped_text *columns = NULL;
        add_columns(&columns, layout->layout, column.text, "", "$");
        text_append(&text, "", "%.*s%s", (int)(at - sql), sql, columns);
    }
    text_append(&text, "", "%s", sql);
    db_run(db, db_keep(db, text));
}
