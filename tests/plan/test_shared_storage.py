"""A quarantined volume is not purged while another volume uses its storage."""

import shlex

import pytest

from support.cluster import DRIVER, claim_spec, wait_for
from support.site import CLAIM, VOLUME, done

EFS, SMB, NFS = "efs.csi.aws.com", "smb.csi.k8s.io", "nfs.csi.k8s.io"
FILESTORE = "filestore.csi.storage.gke.io"
CEPHFS, RBD = "rook-ceph.cephfs.csi.ceph.com", "rook-ceph.rbd.csi.ceph.com"
PROVISIONED = {"pv.kubernetes.io/provisioned-by": DRIVER}
ROOT = {"stranded/storage-root": "true"}
SETTINGS = {"fsType": "ext4", "pool": "fast-pool", "encrypted": "true", "replicas": "3",
            "clusterID": "ba68226a-672f-4ba5-97bc-22840318b2ec"}


def csi(handle, driver=DRIVER, **attributes):
    return {"csi": {"driver": driver, "volumeHandle": handle, "volumeAttributes": attributes}}


def nfs(path, server="files.example.invalid"):
    return {"nfs": {"server": server, "path": path}}


def host(path):
    return {"hostPath": {"path": path}}


def local(path):
    term = {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}
    return {"local": {"path": path}, "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}


def subvolume(name, file_system):
    return csi(f"0001-{name}", CEPHFS, clusterID="rook-ceph", fsName=file_system,
               subvolumeName=name, subvolumePath=f"/volumes/csi/{name}/0b6e")


def static_cephfs(path, file_system, driver=CEPHFS):
    return csi(f"static-{file_system}", driver, clusterID="rook-ceph", fsName=file_system,
               staticVolume="true", rootPath=path)


def smb(share, folder):
    return csi(f"smb.example.invalid/{share}#{folder}##", SMB,
               source=f"//smb.example.invalid/{share}", subdir=folder)


def unlisted(number, own, other):
    """Two volumes of a driver that has no others. Each is a handle and its attributes."""
    return tuple(csi(handle, f"store-{number}.example.com", **SETTINGS, **attributes)
                 for handle, attributes in (own, other))


SHARING = {
    "handle": (csi("disk-1"), csi("disk-1")),
    "nfs-same": (nfs("/a"), nfs("/a/")),
    "nfs-inside": (nfs("/b/data"), nfs("/b")),
    "nfs-around": (nfs("/c"), nfs("/c/data")),
    "nfs-driver": (csi("d", server="files.example.invalid", share="/d", subDir="x"), nfs("/d")),
    "nfs-handle": (csi("k", server="files.example.invalid", share="/k"), csi("k")),
    "in-tree": (csi("vol-1", "ebs.csi.aws.com"),
                {"awsElasticBlockStore": {"volumeID": "aws://zone-a/vol-1"}}),
    "efs": (csi("fs-1::fsap-1", EFS), csi("fs-1:/a", EFS)),
    "azure-file": (csi("group#account#files", "file.csi.azure.com"),
                   {"azureFile": {"secretName": "key", "shareName": "files"}}),
    "local": (local("/mnt/e"), local("/mnt/e/data")),
    "host": (host("/mnt/f/data"), host("/mnt/f")),
    "host-local": (host("/mnt/g"), local("/mnt/g")),
    "gce": (csi("projects/p/zones/z/disks/one", "pd.csi.storage.gke.io"),
            {"gcePersistentDisk": {"pdName": "one"}}),
    "azure-disk": (csi("/subscriptions/s/disks/ONE", "disk.csi.azure.com"), {"azureDisk": {
        "diskName": "one", "kind": "Managed", "diskURI": "/subscriptions/s/disks/one"}}),
    "cinder": (csi("one", "cinder.csi.openstack.org"), {"cinder": {"volumeID": "one"}}),
    "portworx": (csi("one", "pxd.portworx.com"), {"portworxVolume": {"volumeID": "one"}}),
    "no-row": ({"fc": {"wwids": ["3600"], "fsType": "xfs"}}, {"fc": {"wwids": ["3600"]}}),
    "nfs-spelling": (nfs("/l/data"), nfs("/l/./data/", "FILES.example.invalid")),
    "nfs-driver-handle": (csi("files.example.invalid#m#x##", NFS), nfs("/m/x")),
    "efs-prefix": (csi("efs:fs-3::fsap-1", EFS), csi("fs-3::fsap-1", EFS)),
    "efs-s3files": (csi("s3files:fs-4::fsap-1", EFS), csi("s3files:fs-4:/a:fsap-1", EFS)),
    "efs-bare": (csi("fs-5::fsap-1", EFS), csi("efs:fs-5", EFS)),
    "filestore": (csi("modeInstance/zone/one/vol1", FILESTORE, ip="192.0.2.1", volume="vol1"),
                  nfs("/vol1/data", "192.0.2.1")),
    "multishare": (csi("modeMultishare/class/project/region/two/pvc_1", FILESTORE, ip="192.0.2.2"),
                   nfs("/pvc_1", "192.0.2.2")),
    "cephfs": (subvolume("csi-vol-1", "one"),
               static_cephfs("/volumes/csi/csi-vol-1/0b6e", "one", "cephfs.csi.ceph.com")),
    "cephfs-in-tree": (subvolume("csi-vol-2", "two"), {"cephfs": {
        "monitors": ["192.0.2.3:6789"], "path": "/volumes/csi/csi-vol-2/0b6e/data"}}),
    "rbd": (csi("0001-3", RBD, pool="fast", imageName="csi-vol-3"),
            csi("csi-vol-3", "rbd.csi.ceph.com", pool="fast", staticVolume="true")),
    "rbd-in-tree": (csi("0001-4", RBD, pool="fast", imageName="csi-vol-4"), {"rbd": {
        "monitors": ["192.0.2.3:6789"], "pool": "fast", "image": "csi-vol-4"}}),
    "smb": (smb("a", "pvc-1"), csi("smb-1", SMB, source="//smb.example.invalid/a/pvc-1")),
    "smb-spelling": (smb("b", "pvc-2"),
                     csi("smb-2", SMB, Source=r"\\SMB.example.invalid\B", subDir="PVC-2")),
    "smb-handle": (csi("smb.example.invalid/c#pvc-3#uuid", SMB),
                   csi("smb-3", SMB, source="//smb.example.invalid/c", subDir="pvc-3")),
    "repeats-handle": unlisted(1, ("vol-4711", {}), ("mine", {"backingVolume": "vol-4711"})),
    "handle-in-path": unlisted(2, ("vol-4711", {}), ("mine", {"url": "store://a/vol-4711/b"})),
    "repeats-value": unlisted(3, ("0001", {"image": "img-7"}), ("img-7", {})),
    "inside-path": unlisted(4, ("0001", {"dir": "/v/one"}), ("mine", {"root": "/v/one/sub/"})),
    "around-path": unlisted(5, ("0001", {"dir": "/vols/one"}), ("mine", {"root": "/vols"})),
    "end-of-handle": unlisted(6, ("tank/vol-4711", {}), ("mine", {"volume": "vol-4711"})),
}
APART = {
    "other-handle": (csi("disk-2"), csi("disk-22")),
    "other-driver": (csi("disk-3"), csi("disk-3", "other.example.com")),
    "access-points": (csi("fs-2::fsap-1", EFS), csi("fs-2::fsap-2", EFS)),
    "other-server": (nfs("/h"), nfs("/h", "other.example.invalid")),
    "nfs-prefix": (nfs("/i/data"), nfs("/i/data2")),
    "local-prefix": (local("/mnt/j2"), host("/mnt/j")),
    "efs-other": (csi("efs:fs-6::fsap-1", EFS), csi("efs:fs-7", EFS)),
    "filestore-other": tuple(
        csi(f"modeInstance/zone/n{n}/vol1", FILESTORE, ip=f"192.0.2.{n}", volume="vol1")
        for n in (4, 5)),
    "cephfs-beside": (subvolume("csi-vol-5", "five"), static_cephfs("/volumes/mine", "five")),
    "cephfs-other": (subvolume("csi-vol-6", "six"), static_cephfs("/", "seven")),
    "rbd-other": (csi("0001-7", RBD, pool="fast", imageName="csi-vol-7"),
                  csi("mine", RBD, pool="fast", staticVolume="true")),
    "smb-beside": (smb("d", "pvc-4"), smb("d", "pvc-5")),
    "only-settings": unlisted(7, ("vol-1", {}), ("vol-2", {})),
    "paths-beside": unlisted(8, ("vol-1", {"top": "/vols", "dir": "/vols/one"}),
                             ("vol-2", {"top": "/vols", "dir": "/vols/two"})),
}


@pytest.fixture(autouse=True)
def no_volume_outlives_its_test(cluster):
    before = {volume["metadata"]["name"] for volume in cluster.api.list(VOLUME)}
    yield
    for name in {volume["metadata"]["name"] for volume in cluster.api.list(VOLUME)} - before:
        cluster.api.patch(VOLUME, name, spec={"persistentVolumeReclaimPolicy": "Retain"})
        cluster.api.delete(VOLUME, name)


def create_volume(site, name, source, metadata=None, **spec):
    site.api.create(VOLUME, name, metadata=metadata, spec={
        "accessModes": ["ReadWriteOnce"], "capacity": {"storage": "1Gi"},
        "storageClassName": "spare", **source, **spec,
    })
    return name


def by_hand(site, name, source, **metadata):
    return create_volume(site, f"{site.ns.name}-{name}", source, metadata)


def provisioned(site, claim, source):
    """A claim, and a volume that is named and marked as a provisioner does it."""
    spec = claim_spec(storage_class="broken")
    metadata = site.ns.create(CLAIM, claim, spec=spec)["metadata"]
    name = create_volume(
        site, f"pvc-{metadata['uid']}", source, {"annotations": PROVISIONED},
        storageClassName="broken", persistentVolumeReclaimPolicy="Delete",
        claimRef={key: metadata[key] for key in ("namespace", "name", "uid")},
    )
    # The controller looks at a claim when it changes, and otherwise only every 15 seconds.
    site.ns.patch(CLAIM, claim, spec={"volumeName": name})
    return name


def quarantine(site, *claims):
    wait_for(lambda: all(claim["status"]["phase"] == "Bound" for claim in site.ns.list(CLAIM)))
    site.quarantine(*claims)


def clean_with(site, platform):
    policy = {"volumes": {"minAge": "0s", "quarantine": "0s"}, "platforms": [platform]}
    return site.stranded.json("clean", "--apply", "-n", site.ns.name, "--db", "state.db",
                              "--config", site.stranded.write("own.yaml", policy))["actions"]


def test_shared_storage_holds_the_purge(site):
    volumes = {}
    for name, (own, other) in {**SHARING, **APART}.items():
        by_hand(site, f"{name}-twin", other)
        volumes[name] = provisioned(site, name, own)
    quarantine(site, *volumes)
    actions = site.clean()
    purged = done(actions, "purge-volume")
    assert {name for name in volumes if volumes[name] in purged} == set(APART)
    for name in SHARING:
        site.assert_held(actions, volumes[name],
                         reason=f"PersistentVolume {site.ns.name}-{name}-twin shares its storage")


def test_a_copy_of_a_provisioned_volume_holds_only_that_one(site):
    def source(number, handle=None):
        return csi(handle or f"id-{number}", flavour="vanilla", export=f"export-{number}")

    copied, named, unwanted = (provisioned(site, f"data-{n}", source(n)) for n in range(3))
    by_hand(site, "copy", source(0, "changed"), annotations=PROVISIONED)
    by_hand(site, "namer", csi("mine", flavour="vanilla", backing=f"tank/k8s-{named}"))
    quarantine(site, "data-0", "data-1", "data-2")
    actions = site.clean()
    site.assert_purged(actions, unwanted)
    site.assert_held(actions, copied, reason="-copy shares its storage")
    site.assert_held(actions, named, reason="-namer shares its storage")


@pytest.mark.parametrize("told_by", ["class", "configuration"])
def test_a_setting_of_an_unknown_name_holds_until_it_is_known_as_one(site, ns, told_by):
    driver = f"{ns.name}.example.com"
    volume = provisioned(site, "data", csi("id-1", driver, flavour="vanilla"))
    by_hand(site, "unrelated", csi("id-2", driver, flavour="vanilla"))
    quarantine(site, "data")
    site.assert_held(site.clean(), volume, reason="storageSettings")
    if told_by == "class":
        site.api.create("StorageClass", ns.name, provisioner=driver,
                        parameters={"flavour": "vanilla"})
        site.assert_purged(site.clean(), volume)
    else:
        site.assert_purged(clean_with(site, {"storageSettings": ["flav*"]}), volume)


def test_a_row_of_the_configuration_joins_two_spellings(site):
    volume = provisioned(site, "data", csi("7@filer.example.invalid", "filer.example.com"))
    by_hand(site, "mount", nfs("/exports/7", "filer.example.invalid"))
    quarantine(site, "data")
    row = {"driver": "filer.example.com", "pattern": "(?<id>.+)@(?<host>.+)",
           "store": "nfs {host}", "path": "exports/{id}"}
    site.assert_held(clean_with(site, {"storage": [row]}), volume, reason="-mount shares")


def test_the_root_of_the_subdir_provisioner_holds_nothing_inside_it(site):
    volume = provisioned(site, "data", nfs("/subdir/team-data"))
    by_hand(site, "root", nfs("/subdir"), labels={"nfs-subdir-external-provisioner": "nfs"})
    quarantine(site, "data")
    site.assert_purged(site.clean(), volume)


@pytest.mark.parametrize("source", [nfs, lambda path: csi(path.replace("/", "-"), dir=path)],
                         ids=["listed", "unlisted"])
def test_the_command_in_the_reason_frees_only_what_is_inside_a_root(site, ns, source):
    top = f"/{ns.name}/top"
    inside = provisioned(site, "inside", source(f"{top}/one"))
    twinned = provisioned(site, "twinned", source(f"{top}/two"))
    root = by_hand(site, "root", source(top))
    twin = by_hand(site, "twin", source(f"{top}/two"), annotations=ROOT)
    quarantine(site, "inside", "twinned")

    actions = site.clean()
    reason = site.assert_held(actions, inside, reason=f"{root} shares its storage")["reason"]
    *command, mark = shlex.split(reason[reason.index("kubectl"):])
    assert command == ["kubectl", "annotate", "pv", root, "--overwrite"]
    assert "storage-root" not in site.assert_held(actions, twinned, reason=twin)["reason"]

    site.api.patch(VOLUME, root, metadata={"annotations": dict([mark.split("=")])})
    actions = site.clean()
    site.assert_purged(actions, inside)
    site.assert_held(actions, twinned, reason=f"{twin} shares its storage")


def test_no_attribute_reaches_the_database(site):
    by_hand(site, "bucket", csi("s3://me:hunter2@bucket", password="hunter2", extra="hunter2"))
    site.clean()
    assert not any(b"hunter2" in file.read_bytes() for file in site.stranded.home.glob("state.db*"))
