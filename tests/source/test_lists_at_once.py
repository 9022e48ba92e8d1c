"""Lists are fetched side by side, within a bound, and never before the claims that they may hold."""

import json
import threading
import time

import pytest
from test_faults import (  # noqa: F401 (fixtures)
    CLAIMS, EXPIRED, NOTEBOOKS, PODS, TRUTH, assert_true_scan, certificate, claim, pod, server)

from support.fake_server import Answer, FakeServer, failure, list_of, list_path
from support.product import RELEASE, Product

# flake8: noqa: F811 (fixtures)

BOUND, SEARCHED_BOUND = 16, 12
TOO_MANY = Answer(b"Too many requests\n", 429, {"Retry-After": "1"})
# Only a scan that is wrong waits this long.
PATIENCE = 20


def install(server, count, group="example.com"):
    """Kinds that are searched; gives the paths of their lists."""
    for number in range(count):
        server.add(f"{group}/v1", f"Gadget{number}")
    return [list_path(f"{group}/v1", f"Gadget{number}") for number in range(count)]


class Crowd:
    """Holds requests until `size` of them are there, and a moment longer for any one too many."""

    def __init__(self, size):
        self.size, self.present, self.most = size, 0, 0
        self.lock, self.released = threading.Lock(), threading.Event()

    def join(self):
        with self.lock:
            self.present += 1
            self.most = max(self.most, self.present)
            if self.present == self.size:
                threading.Timer(0.3, self.released.set).start()
        self.released.wait(PATIENCE)
        self.released.set()
        with self.lock:
            self.present -= 1


def lists(server):
    return [request for request in server.requests if "limit" in request.query]


def test_lists_are_fetched_at_once_up_to_the_bound(stranded, server):
    install(server, 40)
    crowd = Crowd(BOUND)
    server.default = Answer(before=crowd.join)
    server.script("/apis", Answer())
    server.script("/api/v1/namespaces", Answer())
    server.script(CLAIMS, Answer())
    assert_true_scan(stranded)
    assert crowd.most == BOUND


def test_a_429_pauses_every_list_and_lowers_the_bound(stranded, server):
    install(server, 40)
    first, after_pause = Crowd(BOUND), Crowd(1)

    def answer(request):
        server.requests.append(request)
        number = len(lists(server))
        if number <= 1:
            return Answer()
        if number <= 1 + BOUND:
            return Answer(TOO_MANY.body, 429, TOO_MANY.headers, before=first.join)
        return Answer(before=None if after_pause.released.is_set() else after_pause.join)

    server.next_answer = answer
    assert_true_scan(stranded)
    last_refused, following = lists(server)[BOUND:BOUND + 2]
    assert following.at - last_refused.at >= 1
    assert after_pause.most == 1


def test_no_list_is_asked_for_until_the_claims_have_their_first_page(stranded, server):
    install(server, 3)
    server.script(CLAIMS, failure(500, "InternalError", "not yet"))
    assert_true_scan(stranded)
    assert [request.path for request in lists(server)[:2]] == [CLAIMS, CLAIMS]


def test_with_named_namespaces_all_their_claims_come_first(stranded, server):
    slow = "/api/v1/namespaces/b/persistentvolumeclaims"
    empty = Answer(list_of("v1", "PersistentVolumeClaim", []))
    server.script("/api/v1/namespaces/a/persistentvolumeclaims", empty)
    server.script(slow, failure(500, "InternalError", "not yet"), empty)
    stranded.run("scan", "-n", "a", "-n", "b", status=None)
    paths = [request.path for request in lists(server)]
    assert all(path.endswith("claims") for path in paths[:3]) and paths[2] == slow
    assert "/api/v1/namespaces/a/pods" in paths


def test_when_the_claims_start_again_so_does_every_other_list(stranded, server):
    pods_were_sent = threading.Event()
    old_pods = list_of("v1", "Pod", list(server.objects[PODS]))

    def add_a_claim_and_its_holder():
        pods_were_sent.wait(PATIENCE)
        server.add("v1", "PersistentVolumeClaim", claim("new"))
        server.add("v1", "Pod", pod("p4", "new"))

    server.script(PODS, Answer(old_pods, before=pods_were_sent.set))
    server.script(CLAIMS, Answer(), Answer(EXPIRED.body, 410, before=add_a_claim_and_its_holder))
    assert stranded.json("scan").states() == {**TRUTH, "ml/new": "in-use"}
    assert tokens(server) == [None, None, "page-2"]


def test_later_lists_page_on_while_an_earlier_one_waits(stranded, server):
    reached = threading.Event()
    waited = []
    server.script(PODS, Answer(before=lambda: waited.append(reached.wait(PATIENCE))))
    server.script(NOTEBOOKS, Answer(), Answer(before=reached.set))
    assert_true_scan(stranded)
    assert waited == [True]


def test_a_token_that_only_looks_like_the_next_is_not_followed(stranded, server):
    page = {"decoy": {"continue": "page-4"}, **list_of("v1", "Pod", [pod("p1")], "page-2")}
    server.script(PODS, Answer(page))
    assert_true_scan(stranded)


def pad_pods(server):
    """Five pages, each long enough for its token to be seen before its end."""
    server.objects[PODS][2:2] = [pod(f"filler-{number}") for number in range(6)]
    for each in server.objects[PODS]:
        each["metadata"]["annotations"] = {"padding": "x" * 4000}


def tokens(server):
    return [request.query.get("continue") for request in server.asked(PODS)]


def test_two_pages_of_a_list_overlap_from_the_second_on(stranded, server):
    pad_pods(server)
    first, later = Crowd(1), Crowd(2)
    server.script(PODS, Answer(midway=first.join), *[Answer(midway=later.join)] * 4)
    assert_true_scan(stranded)
    assert server.asked(PODS)[1].at - server.asked(PODS)[0].at >= 0.3
    assert later.most == 2
    assert tokens(server) == [None, "page-2", "page-4", "page-6", "page-8"]


def test_a_page_that_breaks_off_behind_the_next_is_fetched_again(stranded, server):
    pad_pods(server)
    server.objects[PODS].insert(2, server.objects[PODS].pop())
    overtaken = threading.Event()
    server.script(PODS, Answer(), Answer(midway=lambda: overtaken.wait(PATIENCE), fault="cut"),
                  Answer(before=overtaken.set))
    assert_true_scan(stranded)
    assert tokens(server)[:3] == [None, "page-2", "page-4"] and tokens(server).count("page-2") == 2


def test_the_token_of_a_page_that_broke_off_does_not_count(stranded, server):
    """Believed, it would lead past the holder."""
    pad_pods(server)
    followed = threading.Event()
    broken = list_of("v1", "Pod", server.objects[PODS][2:4], "page-100")
    server.script(PODS, Answer(),
                  Answer(broken, midway=lambda: followed.wait(PATIENCE), fault="cut"),
                  Answer(before=followed.set))
    assert_true_scan(stranded)
    assert tokens(server)[2] == "page-100"


def test_pages_that_are_too_slow_together_come_one_at_a_time(stranded, server):
    pad_pods(server)
    on_the_link = []

    def stall_unless_alone():
        arrived = time.monotonic()
        on_the_link.append(arrived)
        time.sleep(0.4)
        if sum(abs(other - arrived) < 0.35 for other in on_the_link) > 1:
            server.stopping.wait()

    server.script(PODS, Answer(midway=stall_unless_alone), forever=True)
    assert_true_scan(stranded, "--request-timeout", "3s")


def test_of_two_oversized_pages_each_can_shrink_to_one_item(tmp_path):
    stranded = Product(tmp_path, RELEASE)
    item = b'{"metadata":{"name":"p","namespace":"odd"},"spec":{"args":["%s"]}}'
    heavy = item % (b"\\u003c" * 1_400_000)
    # These let the second of the two shrink while the first is still under way.
    delays = {(500, 20): 0.5, (1000, 500): 0.15, (1000, 1): 1.5}

    def page(version, kind, query):
        if kind != "Pod":
            return true_page(version, kind, query)
        start, limit = int(query.get("continue", 0)), int(query["limit"])
        end = min(start + limit, 1013)
        time.sleep(delays.get((start, limit), 0))
        head = json.dumps(list_of(version, kind, [], str(end) if end < 1013 else ""))
        items = [heavy if n >= 500 and n % 500 < 13 else item % b"" for n in range(start, end)]
        return Answer(head[:-2].encode() + b",".join(items) + b"]}")

    with FakeServer() as fake:
        true_page, fake.page = fake.page, page
        fake.add("v1", "PersistentVolumeClaim", claim("spare"))
        stranded.write(".kube/config", fake.kubeconfig())
        assert stranded.json("scan").states() == {"ml/spare": "orphan"}
    assert {"continue": "500", "limit": "1"} in [request.query for request in fake.asked(PODS)]


def test_the_token_in_a_refusal_is_not_followed(stranded, server):
    pad_pods(server)
    refusal = {**failure(410, "Expired", "too old", **{"continue": "page-8"}).body, "z": "x" * 8000}
    server.script(PODS, Answer(), Answer(refusal, 410, midway=Crowd(1).join))
    assert_true_scan(stranded)
    assert tokens(server) == [None, "page-2", None, "page-2", "page-4", "page-6", "page-8"]


def test_only_so_much_is_fetched_ahead(stranded, server):
    big = {"metadata": {"name": "big", "namespace": "ml"}, "spec": {"text": "x" * (4 << 20)}}
    (path,) = install(server, 1)
    server.add("example.com/v1", "Gadget0", *[big] * 16)
    server.page_size = 1
    seen = []

    def wait_until_it_stops_asking():
        while len(seen) < 2 or seen[-1] != seen[-2]:
            seen.append(len(server.asked(path)))
            server.stopping.wait(1)

    server.script(PODS, Answer(before=wait_until_it_stops_asking))
    assert_true_scan(stranded)
    assert seen[-1] <= 12 and len(server.asked(path)) == 16


def test_searched_lists_hang_side_by_side_and_their_group_is_given_up(stranded, server):
    hung = install(server, 30)
    (sound,) = install(server, 1, "sound.example.com")
    for path in hung:
        server.script(path, Answer(before=server.stopping.wait), forever=True)
    assert_true_scan(stranded, "--request-timeout", "3s")
    assert [len(server.asked(path)) for path in hung] == (
        [1] * SEARCHED_BOUND + [0] * (30 - SEARCHED_BOUND))
    assert len(server.asked(sound)) == 1


def test_a_searched_list_is_given_up_long_before_the_timeout(stranded, server):
    (path,) = install(server, 1)
    server.script(path, Answer(before=server.stopping.wait), forever=True)
    assert_true_scan(stranded, "--request-timeout", "1h")


@pytest.mark.parametrize("answer, attempts", [
    (failure(500, "InternalError", "conversion webhook failed"), 2),
    (Answer(b"service unavailable\n", 503, {"Retry-After": "30"}), 1),
])
def test_a_broken_searched_kind_leaves_the_scan_complete(stranded, server, answer, attempts):
    broken = install(server, 5)
    for path in broken:
        server.script(path, answer, forever=True)
    assert_true_scan(stranded)
    assert [len(server.asked(path)) for path in broken] == [attempts] * 5
