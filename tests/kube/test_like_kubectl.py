"""Seeded kubeconfigs, of which kubectl and the program must take and refuse the same."""

import base64
import json
import random
import subprocess

import yaml

from support.fake_server import kubeconfig
from support.product import EXHAUSTIVE, RELEASE, Product

FORMS = {
    "json": json.dumps,
    "json with tabs": lambda config: json.dumps(config, indent="\t"),
    "yaml": yaml.safe_dump,
    "crlf and a mark": lambda config: "\ufeff" + yaml.safe_dump(config, line_break="\r\n"),
    "a repeated key": lambda config: "current-context: other\n" + yaml.safe_dump(config),
    "a second document": lambda config: yaml.safe_dump(config) + "---\nkind: Config\n",
    "binary tags": lambda config: yaml.safe_dump(as_bytes(config)),
}


def as_bytes(value, key=""):
    if isinstance(value, dict):
        return {name: as_bytes(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [as_bytes(part) for part in value]
    return value.encode() if key.endswith("-data") and value else value


def variants(plane, stranded):
    """Lists of what a cluster, a user and the whole file may have; the last few of each are bad."""
    def data(path, encode=base64.b64encode):
        return encode(path.read_bytes()).decode()

    token = plane.tokens["admin"]
    certificate, key = plane.client_certificate("admin")
    pair = {"client-certificate-data": data(certificate), "client-key-data": data(key)}
    in_file, authority = str(stranded.write("token", token + "\n")), data(plane.ca)
    clusters = [
        {"certificate-authority": str(plane.ca)}, {"certificate-authority-data": authority},
        {"certificate-authority-data": data(plane.ca, base64.encodebytes)},
        {"certificate-authority-data": authority, "certificate-authority": "", "proxy-url": ""},
        {"certificate-authority-data": authority, "server": plane.server + "/"},
        {"insecure-skip-tls-verify": True, "extensions": None, "unknown-key": 1},
        {"insecure-skip-tls-verify": True, "certificate-authority-data": authority},
    ]
    users = [
        {"token": token}, {"tokenFile": in_file}, {"token": token, "tokenFile": "absent"}, pair,
        {**pair, "username": "admin", "password": "unused"}, {**pair, "token": ""},
        {"client-certificate": str(certificate), "client-key": str(key)},
        {"token": token, "client-key": str(key), "exec": None, "auth-provider": None},
        {"token": token, "as": "", "as-user-extra": None},
        {"token": token, "username": "admin", "password": "unused"}, {"tokenFile": "absent"},
    ]
    extras = [
        lambda config: None, lambda config: config.pop("kind"),
        lambda config: config.update(preferences=None),
        lambda config: config["users"].append({"name": "unused", "user": None}),
        lambda config: config["users"].append({"user": {"token": "nameless"}}),
        lambda config: config["clusters"].append({"name": "unused", "cluster": {"server": ""}}),
        lambda config: config["users"].append({"name": "old", "user": {"auth-provider": {}}}),
        lambda config: config["contexts"].append(config["contexts"][0].copy()),
    ]
    return clusters, users, extras


def test_kubectl_and_the_program_agree(control_plane, tmp_path):
    stranded, dice = Product(tmp_path, RELEASE), random.Random(1)
    clusters, users, extras = variants(control_plane, stranded)
    accepted, differing = 0, []
    count = 400 if EXHAUSTIVE else 22
    for number in range(count):
        cluster, user = dice.choice(clusters), users[number % len(users)]
        config = kubeconfig({"server": control_plane.server, **cluster}, user)
        extra, form = dice.choice(extras), dice.choice(list(FORMS))
        extra(config)
        path = stranded.write("kubeconfig", FORMS[form](config))
        theirs = subprocess.run(
            [control_plane.programs["kubectl"], f"--kubeconfig={path}", "get", "--raw", "/apis"],
            env=stranded.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        ours = stranded.run("restore", "--kubeconfig", path, status=None)
        accepted += theirs.returncode == 0
        if (theirs.returncode == 0) != (ours.returncode == 0):
            differing.append((form, list(cluster), list(user), extras.index(extra),
                              theirs.stderr, ours.stderr))
    assert differing == []
    assert count / 3 < accepted < count
