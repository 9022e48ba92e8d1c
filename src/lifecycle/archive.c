/* The snapshots that we take ourselves: their names, and their class. */
#include "marks.h"

#include <time.h>

#define OWN_PREFIX "stranded-"

LAYOUT(snapshot_class, MEMBER(name), MEMBER(driver), MEMBER(chosen),
       ENUM(fate, snapshot_fate_names));

const char *archive_snapshot_name(struct pool *pool, const char *uid)
{
    return pool_format(pool, OWN_PREFIX "%s", uid);
}

bool archive_is_own_name(const char *name)
{
    return name && glob_matches(OWN_PREFIX "????????"
                                           "-????"
                                           "-????"
                                           "-????"
                                           "-????????????",
                                name);
}

json_t *archive_snapshot(struct object_meta claim, const char *class)
{
    scoped_pool pool = {0};
    return json_pack("{sssss{sss{ss}}s{sss{ss}}}", "apiVersion", SNAPSHOT_API, "kind",
                     kind_snapshot.name, "metadata", "name",
                     archive_snapshot_name(&pool, claim.uid), "annotations", MARK_TAKEN_AT,
                     time_format(time(NULL)).text, "spec", "volumeSnapshotClassName", class,
                     "source", "persistentVolumeClaimName", claim.name);
}

int64_t archive_taken_at(const json_t *snapshot)
{
    int64_t at = time_of(json_string_value(annotation_get(snapshot, MARK_TAKEN_AT)));
    return at ? at : 1;
}

struct snapshot_class archive_class_of(const struct catalogue *catalogue, const json_t *class)
{
    scoped_text *mark = scalar_text(annotation_get(class, MARK_ARCHIVE));
    return (struct snapshot_class){field_text(class, "metadata.name"), field_text(class, "driver"),
                                   text_equal(mark, "true"),
                                   catalogue_snapshot_fate(catalogue, class)};
}

const struct snapshot_class *archive_choose_class(struct pool *pool,
                                                  struct snapshot_classes classes,
                                                  const char *driver, const char **obstacle)
{
    *obstacle =
        driver
            ? pool_format(
                  pool,
                  "no VolumeSnapshotClass of driver %s was seen with the annotation " MARK_ARCHIVE
                  ": \"true\"",
                  driver)
            : "its volume has no CSI driver";
    for_each (class, classes) {
        if (!class->chosen || !text_equal(class->driver, driver))
            continue;
        if (class->fate <= FATE_OUTLIVES) {
            *obstacle = NULL;
            return class;
        }
        *obstacle = pool_format(
            pool, "with VolumeSnapshotClass %s, driver %s %s", class->name, driver,
            class->fate == FATE_BLOCKS ? "keeps a volume for as long as it has a snapshot"
                                       : "may destroy a snapshot along with its volume");
    }
    return NULL;
}
