#include "suggest.h"

#include "field.h"
#include "text.h"

char *suggest_kubectl(const char *verb, const char *kind, const json_t *object)
{
    scoped_text *namespace = text_shell_word(field_string(object, "namespace"));
    scoped_text *name = text_shell_word(field_string(object, "name"));
    return text_format("kubectl -n %s %s %s %s", namespace, verb, kind, name);
}
