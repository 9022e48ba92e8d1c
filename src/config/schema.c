/* The rows of a shape as JSON Schema, for Helm and for editors. */
#include "shape.h"

/* Helm would pass 1.10 on as 1.1, so a fraction needs quotes there. */
#define PATTERNS_BY_KEY                                                                            \
    "{\"type\": \"object\", \"minProperties\": 1, \"additionalProperties\": {\"type\": "           \
    "[\"string\", \"integer\", \"boolean\"]}}"

#define DURATION_OR(word)                                                                          \
    "{\"type\": [\"string\", \"integer\"], \"minimum\": 0, \"maximum\": 0, \"minLength\": 1, "     \
    "\"pattern\": \"^(" word "0|([0-9]+w)?([0-9]+d)?([0-9]+h)?([0-9]+m)?([0-9]+s)?)$\"}"

static const struct {
    shape_test *test;
    const char *schema;
} known[] = {
    {shape_text, "{\"type\": \"string\", \"minLength\": 1}"},
    {shape_scalar, "{\"type\": [\"string\", \"number\", \"boolean\"]}"},
    {shape_flag, "{\"type\": [\"boolean\", \"string\"], \"pattern\": "
                 "\"^([Yy][Ee][Ss]|[Nn][Oo]|[Oo][Nn]|[Oo][Ff]{2})$\"}"},
    {shape_count, "{\"type\": \"integer\", \"minimum\": 0}"},
    {shape_duration, DURATION_OR("")},
    {shape_period, DURATION_OR("never|")},
    {shape_quantity,
     "{\"type\": [\"string\", \"number\"], \"minimum\": 0, \"pattern\": "
     "\"^[+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$\"}"},
    {shape_kind_glob, "{\"type\": \"string\", \"pattern\": \"^[A-Z*?\\\\[][^/, ]*$\"}"},
    {shape_name_glob, "{\"type\": \"string\", \"pattern\": \"^[a-z0-9*?\\\\[]\"}"},
    {shape_namespace_glob,
     "{\"type\": \"string\", \"pattern\": \"^([-a-z0-9*?]|\\\\[.+\\\\])+$\"}"},
    {shape_label_patterns, PATTERNS_BY_KEY},
    {shape_annotation_patterns, PATTERNS_BY_KEY},
};

/* A list or a mapping may be left blank. */
static json_t *or_null(json_t *schema)
{
    json_object_set_new(schema, "type", json_pack("[Os]", field(schema, "type"), "null"));
    return schema;
}

static json_t *schema_of_value(const struct shape *shape)
{
    const char *text = text_or(shape->schema, "{}");
    for (size_t i = 0; i < COUNT_OF(known); i++)
        text = known[i].test == shape->test ? known[i].schema : text;
    return shape->keys ? shape_schema(shape->keys) : json_loads(text, 0, NULL);
}

json_t *shape_schema(const struct shape *keys)
{
    json_t *properties = json_object();
    scoped_json *required = json_array();
    for (; keys->key; keys++) {
        json_t *value = schema_of_value(keys);
        if (keys->list)
            value = json_pack("{ssso}", "type", "array", "items", value);
        bool is_container = keys->list || keys->keys;
        if (is_container && keys->required)
            set_int(value, keys->list ? "minItems" : "minProperties", 1);
        json_object_set_new(properties, keys->key,
                            is_container && !keys->required ? or_null(value) : value);
        if (keys->required)
            json_array_append_new(required, json_string(keys->key));
    }
    return json_pack("{sssbsO*so}", "type", "object", "additionalProperties", false, "required",
                     json_array_size(required) ? required : NULL, "properties", properties);
}
