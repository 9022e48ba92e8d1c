/* Small files and folders. */
#pragma once

#include "error.h"

/* A file of at most 1 MiB, such as a token or a certificate, without outer white space. */
char *file_read_small(const char *path, struct error *err);

/* Makes the folders that lead to `path`. */
int file_make_folder_for(const char *path, unsigned mode, struct error *err);
