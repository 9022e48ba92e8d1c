"""One small cluster for the tests of every format, with ordinary or with hostile text."""

import json

from support.objects import claim, listing, notebook, pod, scan, scan_arguments, stuck_set

DB = ["--db", "state.db"]
PRICES = {"volumes": {"pricePerGiBMonth": {"default": 0.1}}, "clean": {"namespaces": ["ml"]}}
CLAIMS = [
    claim("ml/home", "10Gi"), claim("ml/scratch", "2Gi"), claim("web/cache", "100Gi"),
    claim("web/site", "9Gi"), pod("web/server", "site"),
]
HOSTILE = (
    '=1+1,"; <img src=x> </script><!-- | \\| `x` *y* [a](b) &lt; {{data}} <!channel> @here'
    " %s%n \x1b[2J\x07\x9b\u202e\r\nFORGED"
)
# What is left of it where control characters may not go.
DEFUSED = HOSTILE.partition("\x1b")[0] + "?[2J???  FORGED"


def story(stranded, *extra, creator="user1@example.com", **stuck):
    """Two scans into state.db. By the second, ml/home has lost its notebook and db/pg is stuck."""
    scan(stranded, *CLAIMS, notebook("ml/lab", "home", creator), policy=PRICES)
    return scan(stranded, *CLAIMS, *stuck_set("db/pg", **stuck), *extra, on=1, policy=PRICES)


def hostile_story(stranded, *extra):
    return story(stranded, *extra, creator=HOSTILE, message=f"Insufficient cpu {HOSTILE}")


def without_pods(stranded, *objects, **options):
    """The command line of a scan that is incomplete, because its dump has no pod."""
    arguments = scan_arguments(stranded, *objects, **options)
    dump = json.loads((stranded.home / "dump.json").read_text())
    stranded.write("dump.json", listing(item for item in dump["items"] if item["kind"] != "Pod"))
    return arguments


def stored(stranded, output, *flags, status=0):
    return stranded.run("report", *DB, "-o", output, *flags, status=status).stdout
