"""The JSON Schemas in reports/, made strict: a field that they do not describe is an error."""

import json

from jsonschema import Draft202012Validator, RefResolver

from support.product import ROOT


def closed(node):
    if "properties" in node and "required" in node and node.get("type"):
        node["additionalProperties"] = False
    return node


SCHEMAS = {
    path.as_uri(): json.loads(path.read_text(), object_hook=closed)
    for path in ROOT.glob("reports/*.schema.json")
}


def validator(command):
    name = "report" if command in ("scan", "check", "clean", "purge", "retire") else command
    uri = (ROOT / f"reports/{name}.schema.json").as_uri()
    return Draft202012Validator(SCHEMAS[uri], resolver=RefResolver(uri, SCHEMAS[uri], SCHEMAS))


def valid_json(stranded, command, *arguments, **options):
    """Runs the command, and holds its output to its schema."""
    document = stranded.json(command, *arguments, **options)
    validator(command).validate(document)
    return document
