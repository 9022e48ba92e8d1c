/* A failed allocation ends the run, also inside a library that would go on without it. */
#pragma once

/* Starts the locale, jansson, SQLite and libcurl. It must come before any other use of them. */
void memory_start_libraries(void);
