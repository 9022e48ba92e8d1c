"""Environments in which the release build has another clock. The sanitizers do not allow that."""

import glob
import time

import pytest


def faketime(setting):
    libraries = glob.glob("/usr/lib*/*/faketime/libfaketime.so.1")
    libraries += glob.glob("/usr/lib*/faketime/libfaketime.so.1")
    if not libraries:
        pytest.skip("NOT TESTED WITH A MOVING CLOCK: install the package faketime")
    return {"LD_PRELOAD": libraries[0], "TZ": "UTC", "FAKETIME": setting}


def clock_at(moment):
    """The wall clock stands still at `moment`."""
    setting = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(moment))
    return {**faketime(setting), "FAKETIME_DONT_FAKE_MONOTONIC": "1"}


def short_waits():
    return faketime("+0 x100")
