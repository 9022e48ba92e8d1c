#include "sharing.h"

#include "embedded.h"
#include "field.h"
#include "text.h"

char *sharing_objection(struct db *db, const char *volume_name, const char *override_command)
{
    scoped_json *gathered = db_row(db, sql_sharing_gathered, NULL);
    if (!gathered)
        db_run(db, sql_sharing_gather, NULL);
    scoped_json *key = json_pack("{ss}", "volume", volume_name);
    scoped_json *other = db_row(db, sql_sharing_other, key);
    if (!other)
        return NULL;

    const char *name = field_string(other, "volume");
    char *sentence = text_format("PersistentVolume %s shares its storage", name);
    if (field_true(other, "guessed"))
        text_append(&sentence, ", ",
                    "to go by a value in spec.csi (if that is only a setting, add its key to "
                    "storageSettings in the configuration)");
    if (field_true(other, "around")) {
        scoped_text *word = text_shell_word(name);
        text_append(&sentence, "; ",
                    "if that volume is only the root in which a provisioner makes folders, run: "
                    "kubectl annotate pv %s --overwrite stranded/storage-root=true",
                    word);
    } else {
        text_append(&sentence, "; ", "if no wanted data would go with this one: %s",
                    override_command);
    }
    return sentence;
}
