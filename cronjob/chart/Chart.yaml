apiVersion: v2
name: stranded
description: Finds stranded volumes and stuck scale-outs, and cleans them up reversibly
type: application
version: 0.1.0
appVersion: 0.1.0
