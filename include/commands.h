/*
 * The commands. Each gives the exit status, and sets `err` with STATUS_FAILED and
 * STATUS_WRONG_CALL.
 */
#pragma once

#include "catalogue.h"
#include "connection.h"
#include "db.h"
#include "options.h"
#include "report.h"

enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
    STATUS_INCOMPLETE = 3,
    STATUS_FINDINGS = 4,
};

struct invocation {
    const struct command *command;
    const struct options *options;
    json_t *policy;
    const struct catalogue *catalogue;
    struct db *db;
    struct connection connection; /* once connect_cluster has made it */
    char *db_path;                /* of the history, once it is open */
};

typedef enum status command_function(struct invocation *call, struct error *err);
command_function command_scan, command_report, command_explain, command_history, command_check,
    command_doctor, command_clean, command_restore;

enum {
    COMMON_FLAGS = FLAG_KUBECONFIG | FLAG_CONTEXT | FLAG_NAMESPACE | FLAG_ALL_NAMESPACES |
                   FLAG_TIMEOUT | FLAG_OUTPUT | FLAG_DB | FLAG_CONFIG | FLAG_HELP,
};

struct command {
    const char *name;
    const char *argument;
    const char *summary;
    const char *examples[4];
    command_function *run;
    unsigned flags;
    bool notifies; /* the webhook and the Pushgateway */
};

/* Ends with an empty row. */
extern const struct command commands[];

int connect_cluster(struct invocation *call, struct error *err);
enum status database_failure(const struct invocation *call, struct error *err);

/* {namespace, name}, from NAMESPACE/CLAIM or from -n and CLAIM. */
json_t *claim_argument(const struct options *options, struct error *err);

/* Scans `namespaces`, with `proposals` laid over them if not NULL. The history is left open. */
enum status take_snapshot(struct invocation *call, json_t *namespaces, json_t *proposals,
                          struct error *err);

/* Loads the newest snapshot's result, or that of --snapshot. The caller commits. */
int load_result(struct invocation *call, struct result *result, struct error *err);

/* Notifies, lets go of the history, saves and prints; gives the exit status. */
enum status publish_result(struct invocation *call, const struct result *result,
                           table_printer *table, struct error *err);

/* Both, with the commit in between. */
enum status print_result(struct invocation *call, table_printer *table, struct error *err);
