"""Rows about marks and storage that the configuration must refuse."""

import pytest

from support.objects import refusal, scan_arguments


@pytest.mark.parametrize("entry, mention", [
    ({"keepMarks": [{"value": "keep"}]}, "either label or annotation"),
    ({"keepMarks": [{"label": "a", "annotation": "a"}]}, "either label or annotation"),
    ({"keepMarks": [{"label": "example.com/tier=gold"}]}, "one whole key"),
    ({"keepMarks": [{"annotation": "example.com/*"}]}, "one whole key"),
    ({"keepMarks": [{"label": "tier", "value": "go*"}]}, "with no *"),
    ({"ownershipMarks": "example.com/*"}, "a list"),
    ({"storageRoots": [{}]}, "labels"),
    ({"storage": [{"driver": "a"}]}, "store"),
    ({"storage": [{"store": "a"}]}, "either driver"),
    ({"storage": [{"source": "csi", "store": "a"}]}, "either driver"),
    ({"storage": [{"driver": "a", "store": "a", "pattern": "("}]}, "regular expression"),
    ({"storage": [{"driver": "a", "store": "a", "field": "b"}]}, "pattern beside field"),
    ({"storage": [{"source": "nfs", "store": "a", "pattern": "b"}]}, "field beside"),
    *(({"storage": [{"driver": "a", "store": store}]}, "{name}")
      for store in ("{", "{a", "a}", "{}", "{a?", "{a?b}", "{{a}}")),
])
def test_a_bad_row_is_named(stranded, entry, mention):
    arguments = scan_arguments(stranded, policy={"platforms": [entry]})
    assert mention in refusal(stranded, *arguments, status=2)
