/* The command line: flags, commands and exit statuses. Nothing outside src/cli uses this. */
#pragma once

#include "report.h"

enum flag {
    FLAG_KUBECONFIG = 1ULL << 0,
    FLAG_CONTEXT = 1ULL << 1,
    FLAG_NAMESPACE = 1ULL << 2,
    FLAG_ALL_NAMESPACES = 1ULL << 3,
    FLAG_TIMEOUT = 1ULL << 4,
    FLAG_OUTPUT = 1ULL << 5,
    FLAG_DB = 1ULL << 6,
    FLAG_CONFIG = 1ULL << 7,
    FLAG_FAIL_ON = 1ULL << 8,
    FLAG_FROM = 1ULL << 9,
    FLAG_NOW = 1ULL << 10,
    FLAG_SNAPSHOT = 1ULL << 11,
    FLAG_LIMIT = 1ULL << 12,
    FLAG_HELP = 1ULL << 13,
    FLAG_VERSION = 1ULL << 14,
    FLAG_FILENAME = 1ULL << 15,
    FLAG_RBAC = 1ULL << 16,
    FLAG_APPLY = 1ULL << 17,
    FLAG_DRY_RUN = 1ULL << 18,
    FLAG_AS = 1ULL << 19,
    FLAG_VOLUME = 1ULL << 20,
    FLAG_REPORT_DIR = 1ULL << 21,
    FLAG_REPORT_KEEP = 1ULL << 22,
    FLAG_SAVED = 1ULL << 23,
    FLAG_PLAN = 1ULL << 24,
    FLAG_BY = 1ULL << 25,
    FLAG_CONTACT = 1ULL << 26,
    FLAG_STATE = 1ULL << 27,
    FLAG_MIN_SIZE = 1ULL << 28,
    FLAG_OVERRIDE = 1ULL << 29,
    FLAG_NOTICE = 1ULL << 30,
    FLAG_CONTACTS = 1ULL << 31,
    FLAG_REPLICAS = 1ULL << 32,
    FLAG_SUMMARY = 1ULL << 33,
    FLAG_STAGE = 1ULL << 34,
    FLAG_IDLE_FOR = 1ULL << 35,
    FLAG_DAYS = 1ULL << 36,
    FLAG_ACTIONS = 1ULL << 37,
    FLAG_SINCE = 1ULL << 38,
    FLAG_MODE = 1ULL << 39,
    FLAG_IMAGE = 1ULL << 40,
};

struct flag_row {
    const char *name, *value, *help;
    enum flag flag;
    char letter;
    const char *choices; /* for completion */
};

/* Ends with an empty row. */
extern const struct flag_row flag_rows[];

struct options {
    uint64_t given, repeated; /* enum flag */
    char **words;             /* the command, then its arguments */
    int word_count;

    const char *kubeconfig, *context, *db, *config;
    struct texts namespaces, from, files;
    const char *rbac, *as, *volume, *plan, *by, *contacts, *mode, *image;
    struct result_filter filter;
    const struct format *format; /* NULL for the table */
    const char *report_dir, *saved;
    enum severity fail_on;
    int64_t report_keep, timeout_ms, now, snapshot, limit, notice, replicas, days, since;
};

int options_parse(struct pool *pool, struct options *options, int count, char **arguments,
                  struct error *err);

/* Refuses a flag that the command does not take, and flags that contradict each other. */
int options_check(const struct options *options, const char *command, uint64_t accepted,
                  struct error *err);

/* The flags that make a suggested command read the same data, each with a space in front. */
char *options_same_source(const struct options *options);

bool options_is_object_name(const char *name);

/* What a command gives. With STATUS_FAILED and STATUS_WRONG_CALL, it sets `err`. */
enum status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1,
    STATUS_WRONG_CALL = 2,
    STATUS_INCOMPLETE = 3,
    STATUS_FINDINGS = 4,
};

/* As error_set, for a function that gives a status. */
#define wrong_call(...) (error_write(__VA_ARGS__), STATUS_WRONG_CALL)

struct invocation {
    struct pool *pool; /* it lasts as long as the process */
    const struct command *command;
    const struct options *options;
    const struct policy *policy;
    const struct catalogue *catalogue;
    struct db *db;
    struct connection connection; /* once connect_cluster has made it */
    const char *db_path;          /* of the history, once it is open */
    bool scanning, published; /* it has begun a snapshot; it has begun to act on one, or print it */
    bool compact;             /* the history is worth compacting */
    struct scope scope;       /* of its scan */
    struct texts asked_kinds; /* these two are for `why` */
    struct object_meta asked;
    const struct kind *rescaled_kind; /* these two are for `check KIND/NAME` */
    const char *rescaled;
};

typedef enum status command_function(struct invocation *call, struct error *err);
command_function command_scan, command_report, command_explain, command_history, command_check,
    command_doctor, command_clean, command_purge, command_retire, command_why, command_restore,
    command_forecast, command_manifests, command_manual, command_schema, command_completion;

#define VIEW_FLAGS                                                                                 \
    (FLAG_BY | FLAG_CONTACT | FLAG_STATE | FLAG_MIN_SIZE | FLAG_STAGE | FLAG_IDLE_FOR |            \
     FLAG_SUMMARY)

enum {
    COMMON_FLAGS = FLAG_KUBECONFIG | FLAG_CONTEXT | FLAG_NAMESPACE | FLAG_ALL_NAMESPACES |
                   FLAG_TIMEOUT | FLAG_OUTPUT | FLAG_DB | FLAG_CONFIG | FLAG_HELP,
};

struct command {
    const char *name, *argument, *summary;
    const char *examples[4];
    command_function *run;
    uint64_t flags;
    bool notifies; /* the webhook and the Pushgateway */
    bool mails, plans;
};

/* Ends with an empty row. */
extern const struct command commands[];

int open_working_database(struct invocation *call, struct error *err); /* in place of any other */
int connect_cluster(struct invocation *call, struct error *err);
enum status database_failure(const struct invocation *call, struct error *err);

/* After a run that found no room, and has closed its database. True if something was freed. */
bool room_make(const struct invocation *call, int attempt, struct error *err);

/* That of --db, or else the one that `origin` gets by default. NULL on failure. */
const char *history_path(const struct invocation *call, const struct origin *origin,
                         struct error *err);

/* As for kubectl. A kubeconfig that is broken is reported when it is used. */
char *default_namespace(const struct options *options, const char *flagged);

bool kind_is_called(const struct kind *kind, const char *word);

/* The targets of `clean`: its arguments, and what the files of -f name. */
int targets_read(const struct invocation *call, struct targets *targets, struct error *err);

/* Those of -f alone. */
int targets_read_files(const struct invocation *call, struct targets *targets, struct error *err);
void targets_drop_repeats(struct targets *targets);

struct selector {
    const char *namespace, *kind, *name, *contact;
};

/* What `retire` was told: claims, and ways to choose more once they are scanned. */
struct retirees {
    struct targets claims;
    LIST(struct selector) selectors;
    struct texts namespaces; /* to scan */
};
int retirees_read(const struct invocation *call, struct retirees *retirees, struct error *err);
struct plan retirees_plan(const struct invocation *call, const struct retirees *retirees,
                          struct result *result);

/* What --plan names. */
struct saved_plan {
    const char *cluster_uid, *server;
    struct texts namespaces;
    struct approvals approvals;
    struct targets targets; /* if it was made by naming them */
};
int saved_plan_read(const struct invocation *call, struct saved_plan *plan, struct error *err);
int saved_plan_check_cluster(const struct saved_plan *plan, const struct origin *origin,
                             struct error *err);

/* From NAMESPACE/CLAIM, or from -n and CLAIM. */
int claim_argument(const struct invocation *call, const char *word, struct object_meta *claim,
                   struct error *err);

/* Scans `namespaces`, with `proposals` laid over them if not NULL. The history is left open. */
enum status take_snapshot(struct invocation *call, struct texts namespaces, json_t *proposals,
                          struct error *err);

/* Loads the newest snapshot's result, or that of --snapshot. The caller commits. */
int load_result(struct invocation *call, struct result *result, struct error *err);

/* Notifies, lets go of the history, saves and prints; gives the exit status. */
enum status publish_result(struct invocation *call, struct result *result, struct error *err);

/* Both, with the commit in between. */
enum status print_result(struct invocation *call, struct error *err);

/* NULL gives the overview. */
void help_print(const struct command *command);

/* In a pod of cronjob/ask, these replace the standard streams; elsewhere they do nothing. */
struct ask {
    const char *id;
    FILE *output;
};
int ask_begin(struct ask *ask, struct error *err); /* 1 when it has done all that the pod is for */
int ask_end(struct ask *ask, bool failed, struct error *err);
