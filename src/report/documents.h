/* The public JSON forms, as reports/ has their schemas, and the phrases that formats share. */
#pragma once

#include "report.h"

/* A new object, which takes over the values. What is not known is NULL, and is printed as null. */
struct pair {
    const char *key;
    json_t *value;
};
#define DOCUMENT(...) document_of((const struct pair[]){__VA_ARGS__, {0}})
json_t *document_of(const struct pair *pairs);

json_t *document_time(int64_t time);
json_t *document_columns(const struct row *row);
json_t *document_snapshot(const struct result *result);
json_t *document_summary(const struct result *result);
json_t *document_forecast(const struct result *result, int64_t days);
json_t *document_group(const struct group *group);
json_t *document_mail(const struct result *result);
extern const char *const letter_outcome_names[];
json_t *document_volume(const struct result_claim *volume);
json_t *document_finding(const struct result_finding *finding); /* without its details */
json_t *document_owner(const char *kind_id, const char *name);
json_t *document_action(const struct action *action);

/* These take over the value. What they write is safe on a terminal, and in a script element. */
void json_write_value(FILE *out, json_t *value);
void json_print_document(json_t *document);

/* Each of these writes keys of an object that is open. */
void json_write_head(FILE *out, const struct result *result);
void json_write_rows(FILE *out, struct db *db, const char *key, const char *sql,
                     json_t *(*convert)(const struct row *));
void json_write_actions(FILE *out, struct actions actions);

/* The `snapshot` of a file that format_json wrote, without reading the rest; or NULL. */
json_t *json_read_snapshot(FILE *file);

/* Each way in which the scan's configuration or input leaves something out. */
struct texts phrase_omissions(struct pool *pool, const struct result *result);

/* Why a volume has no date, or its storage is not freed. */
const char *phrase_held_by(enum held_by held_by);

/* One record, of those keys of an object; with none, the header. */
void csv_write_row(FILE *out, const char *const *keys, size_t count, const json_t *object);

/* Which snapshot this is. */
char *phrase_origin(const struct result *result);

/* Such as "1.5 TiB", and "120.00 a month" or NULL. Each says what it does not cover. */
struct short_text phrase_total(const struct total *total);
const char *phrase_cost(struct pool *pool, const struct total *total);

/* NAMESPACE/NAME, or NAME alone. */
const char *phrase_name(struct pool *pool, const char *namespace, const char *name);

/* "?" when it is not known. */
struct short_text phrase_size(struct optional bytes);

/* Why lists failed, and the rules that were skipped for that reason. */
struct texts coverage_errors(struct pool *pool, const struct coverage *coverage);
struct texts coverage_skipped_rules(struct pool *pool, const struct coverage *coverage);

/* NULL while something holds the claim, and when nothing ever did. */
const struct holder *former_owner(const struct claim *claim);

/* NULL for a PersistentVolume, though the action has the namespace of its former claim. */
const char *shown_namespace(const struct action *action);

/* Pointers to the actions, then NULL. With no `compare`, they keep their order. */
const struct action **sort_actions(struct pool *pool, struct actions actions,
                                   int (*compare)(const void *, const void *));
