/* Kubernetes quantities, exactly: a count of billionths that saturates at 2^63-1 whole units. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

typedef __int128 quantity;

#define QUANTITY_ONE ((quantity)1000000000)
#define QUANTITY_MAX (QUANTITY_ONE * INT64_MAX)

/* Finer values are rounded away from zero, as the API server rounds them. */
bool quantity_parse(const char *text, quantity *out);

/* Takes a JSON string or number. */
bool quantity_from_json(const json_t *value, quantity *out);

/* Whole units, rounded up. */
int64_t quantity_units(quantity value);

/* A short text that is returned by value, so that it can go straight into printf. */
struct short_text {
    char text[48];
};

/* total + count * value, saturating. */
quantity quantity_add(quantity total, quantity value, int64_t count);

/*
 * As Kubernetes would take it: "1500m", or "1536Mi" for a resource that is measured in bytes. What
 * would take more digits than an int64 has is rounded up to whole units.
 */
struct short_text quantity_format(quantity value, const char *resource);

/* For people: "1.5 GiB". */
struct short_text quantity_describe_bytes(int64_t bytes);
