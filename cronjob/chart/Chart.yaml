apiVersion: v2
name: stranded
description: Finds stranded volumes and stuck scale-outs, and cleans them up reversibly
type: application
# The Makefile reads the program's version here. After a change, run make schema.
version: &version 0.2.0
appVersion: *version
