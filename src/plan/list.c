/* Reads a list of names, or a CSV report as a spreadsheet gives it back. */
#include "plan.h"

enum column {
    NAMESPACE,
    NAME,
    UID,
    STATE,
    IDLE_SINCE,
    LAST_USED_AT,
    ONLY_BY_NAME,
    KIND,
    FORMER_CLAIM,
    COLUMNS
};

static const char *const titles[] = {"namespace",  "name",       "uid",  "state",      "idleSince",
                                     "lastUsedAt", "onlyByName", "kind", "formerClaim"};

struct table {
    size_t places[COLUMNS]; /* counted from 1; 0 for none */
    size_t width;           /* 0 until there is a header */
    int64_t saved_at;
};

struct cells {
    struct texts all;
    size_t filled; /* without the empty ones at the end */
    bool ended;    /* by a line break */
};

char *list_trim(char *text, const char *blanks)
{
    /* A spreadsheet may have a no-break space where someone typed a space. */
    for (char *at = text; (at = strstr(at, "\u00a0"));)
        at[0] = at[1] = ' ';
    text += strspn(text, blanks);
    for (size_t length = strlen(text); length > 0 && strchr(blanks, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Cuts one row off `*text`, in place. That is NULL after an open quote. */
static struct cells take_row(struct pool *pool, char **text, char separator)
{
    struct cells cells = {0};
    char *at = *text;
    for (char last = separator; last == separator;) {
        char *cell = at;
        char *end = at;
        bool quoted = false;
        for (; *at && (quoted || (*at != separator && *at != '\r' && *at != '\n')); at++) {
            if (*at == '"' && (!quoted || at[1] != '"'))
                quoted = !quoted;
            else
                *end++ = *(at += *at == '"');
        }
        if (quoted) {
            *text = NULL;
            return cells;
        }
        last = *at;
        at += (last != '\0') + (last == '\r' && at[1] == '\n');
        *end = '\0';
        *list_add(pool, cells.all) = cell = list_trim(cell, " \t");
        cells.filled = *cell ? cells.all.count : cells.filled;
        cells.ended = last;
    }
    *text = at;
    return cells;
}

static int read_header(struct table *table, struct cells cells, struct error *err)
{
    for (size_t i = 0; i < cells.filled; i++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            if (strcasecmp(cells.all.items[i], titles[column]) != 0)
                continue;
            if (table->places[column])
                return error_set(err, "there are two columns called %s", cells.all.items[i]);
            table->places[column] = i + 1;
        }
    }
    table->width = cells.filled;
    return table->places[NAME] ? 0
                               : error_set(err, "expected one NAMESPACE/NAME, or a header row with "
                                                "the columns namespace and name");
}

static int read_time(const char *const *cell, enum column column, int64_t *time, struct error *err)
{
    if (cell[column] && !time_parse(cell[column], time))
        return error_set(
            err,
            "%s is \"%.40s\", and must be as it was exported, such as 2026-01-02T03:04:05Z; "
            "have the spreadsheet keep that column as text",
            titles[column], cell[column]);
    return 0;
}

static int read_row(const struct table *table, struct cells cells, struct listed *entry,
                    struct error *err)
{
    if (cells.all.count < table->width)
        return error_set(err, "the row has %zu of the %zu cells, so the file seems to be cut short",
                         cells.all.count, table->width);
    const char *cell[COLUMNS];
    for (size_t column = 0; column < COLUMNS; column++) {
        cell[column] = table->places[column]
                           ? text_or(cells.all.items[table->places[column] - 1], NULL)
                           : NULL;
    }
    const char *state = text_or(cell[STATE], "nothing");
    entry->kind =
        cell[KIND] && strcasecmp(cell[KIND], kind_claim.name) != 0 && table->places[FORMER_CLAIM]
            ? cell[KIND]
        : strcasecmp(state, "released") == 0 ? kind_volume.name
                                             : NULL;
    entry->review.former_claim = cell[FORMER_CLAIM];
    for (size_t column = entry->kind ? NAME : NAMESPACE; column <= UID; column++)
        if (table->places[column] && !cell[column])
            return error_set(err, "the row has no %s", titles[column]);
    entry->claim = (struct object_meta){cell[NAMESPACE], cell[NAME], cell[UID]};
    struct review *review = &entry->review;
    if (table->places[STATE] && strcasecmp(state, "orphan") != 0 &&
        strcasecmp(state, "released") != 0 && strcasecmp(state, "leftover") != 0)
        review->listed_as = state;
    review->only_by_name = cell[ONLY_BY_NAME];
    review->yields = true;
    review->may_be_cut &= table->places[NAME] == cells.all.count && !cell[UID];
    review->last_used.known = table->places[LAST_USED_AT];
    if (read_time(cell, IDLE_SINCE, &review->at, err) < 0 ||
        read_time(cell, LAST_USED_AT, &review->last_used.value, err) < 0)
        return -1;
    if (!review->at && cell[UID])
        review->at = table->saved_at;
    return 0;
}

/* Outside a table, blanks what follows a #, and the line by which Excel names its separator. */
static void blank_remark(char *line)
{
    size_t length = strcspn(line, "\r\n");
    size_t kept = strncasecmp(line, "sep=", strlen("sep=")) == 0 ? 0 : strcspn(line, "#\r\n");
    bool is_title = kept == 0 && length > 1 && strchr(",;\t", line[1]);
    if (!is_title && (kept == 0 || strchr(" \t", line[kept - 1])))
        memset(line + kept, ' ', length - kept);
}

int list_read(char *text, int64_t saved_at, listed_visitor *visit, void *context, struct error *err)
{
    struct table table = {.saved_at = saved_at};
    char separator = '\0';
    for (size_t line = 1; *text; line++) {
        if (!table.width) {
            blank_remark(text);
            /* No name has one of these, and no title of a column. */
            const char *first = text + strspn(text, " \t");
            separator = first[strcspn(first, ",;\t\r\n")];
        }
        scoped_pool pool = {0};
        struct cells cells =
            take_row(&pool, &text, (char)(separator && strchr(";\t", separator) ? separator : ','));
        if (!text)
            return error_set(
                err, "line %zu: a quote is not closed, so the file seems to be cut short", line);
        if (cells.filled == 0)
            continue;
        struct listed entry = {.line = line,
                               .word = table.width ? NULL : cells.all.items[0],
                               .review.may_be_cut = !cells.ended};
        bool is_header = !table.width && cells.filled > 1;
        if ((is_header && read_header(&table, cells, err) < 0) ||
            (!is_header && ((table.width && read_row(&table, cells, &entry, err) < 0) ||
                            visit(context, &entry, err) < 0)))
            return error_wrap(err, "line %zu", line);
    }
    return 0;
}
