# Writes text files as C strings, so that the installed program needs no other file.
# A line "-- name: x" starts the string sql_x. Any other file is one string, named after the file.
# With -v declare=1 it writes the header instead.

function start(name) {
    if (open && !declare) print "    ;"
    print (declare ? "extern const char " name "[];" : "const char " name "[] = \"\"")
    open = 1
    if (name ~ /^sql_/) queries = queries name ", "
}

BEGIN { print (declare ? "#pragma once" : "#include \"embedded.h\"") }

FNR == 1 {
    in_text = FILENAME !~ /\.sql$/ || FILENAME ~ /migrations/
    if (in_text) {
        name = FILENAME
        # Those of cronjob/ have the same names in several folders.
        if (name ~ /^cronjob/) sub(/^cronjob\/(chart\/roles\/)?/, "", name)
        else sub(/.*\//, "", name)
        gsub(/[^a-z0-9]/, "_", name)
        start("file_" name)
    }
}

/^-- name: / { start("sql_" $3); in_text = 1; next }

declare || !in_text || /^--/ && FILENAME ~ /\.sql$/ { next }

{
    line = ""
    for (i = 1; i <= length($0); i++) {
        character = substr($0, i, 1)
        line = line (character ~ /["?\\]/ ? "\\" : "") character
    }
    print "    \"" line "\\n\""
}

# For the test that prepares every query.
END { print (declare ? "extern const char *const every_query[];" : "    ;\nconst char *const every_query[] = {" queries "0};") }
