/* What labels, annotations and names say about a claim, a volume or a namespace. */
#pragma once

#include "catalogue.h"

/*
 * Adds to `facts`, where they apply: keep (the mark, in words) or keepUntil, protectedBy, home,
 * keptByTool, creator, owner, homeNames, optedIn, storage (see sharing.h), storageRoot, what
 * stranded itself wrote on a claim, and who may own a replica count.
 */
void marks_read(json_t *facts, const struct catalogue *catalogue, const struct kind *kind,
                json_t *object);
