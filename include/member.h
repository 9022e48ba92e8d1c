/*
 * The names that a StatefulSet gives: `<set>-<ordinal>` to pods, `<template>-<set>-<ordinal>` to
 * claims.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Splits off a final `-<ordinal>`, spelt as the controller spells it: no sign, no leading zero. */
bool member_split(const char *name, size_t *stem_length, int64_t *ordinal);
