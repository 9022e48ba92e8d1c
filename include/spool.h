/* Temporary files, which keep large inputs out of memory. */
#pragma once

#include "error.h"

#include <stdio.h>

/* A file under $TMPDIR that has no name, so nothing is left behind after a kill. */
FILE *spool_open(struct error *err);

/* Goes back to the start for reading; fails if any write did. */
int spool_rewind(FILE *spool, struct error *err);
