/* The command line. */
#pragma once

#include "error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum flag {
    FLAG_KUBECONFIG = 1 << 0,
    FLAG_CONTEXT = 1 << 1,
    FLAG_NAMESPACE = 1 << 2,
    FLAG_ALL_NAMESPACES = 1 << 3,
    FLAG_TIMEOUT = 1 << 4,
    FLAG_OUTPUT = 1 << 5,
    FLAG_DB = 1 << 6,
    FLAG_CONFIG = 1 << 7,
    FLAG_FAIL_ON = 1 << 8,
    FLAG_FROM = 1 << 9,
    FLAG_NOW = 1 << 10,
    FLAG_SNAPSHOT = 1 << 11,
    FLAG_LIMIT = 1 << 12,
    FLAG_HELP = 1 << 13,
    FLAG_VERSION = 1 << 14,
    FLAG_FILENAME = 1 << 15,
    FLAG_RBAC = 1 << 16,
    FLAG_APPLY = 1 << 17,
    FLAG_DRY_RUN = 1 << 18,
    FLAG_AS = 1 << 19,
    FLAG_VOLUME = 1 << 20,
    FLAG_REPORT_DIR = 1 << 21,
    FLAG_REPORT_KEEP = 1 << 22,
    FLAG_SAVED = 1 << 23,
};

struct flag_row {
    const char *name;
    const char *value;
    const char *help;
    enum flag flag;
    char letter;
    const char *choices; /* for completion */
};

/* Ends with an empty row. */
extern const struct flag_row flag_rows[];

struct options {
    unsigned given; /* enum flag */
    char **words;   /* the command, then its arguments */
    int word_count;

    const char *kubeconfig;
    const char *context;
    const char *db;
    const char *config;
    json_t *namespaces;
    json_t *from;
    json_t *files;
    const char *rbac;
    const char *as;
    const char *volume;
    const struct format *format; /* NULL for the table */
    const char *report_dir;
    const char *saved;
    int64_t report_keep;
    int fail_on_weight;
    int64_t timeout_ms;
    int64_t now;
    int64_t snapshot;
    int64_t limit;
};

int options_parse(struct options *options, int count, char **arguments, struct error *err);
void options_drop(struct options *options);
#define scoped_options __attribute__((cleanup(options_drop))) struct options

/* Refuses a flag that the command does not take, and flags that contradict each other. */
int options_check(const struct options *options, const char *command, unsigned accepted,
                  struct error *err);

/* The flags that make a suggested command read the same data, each with a space in front. */
char *options_same_source(const struct options *options);

bool options_is_object_name(const char *name);
