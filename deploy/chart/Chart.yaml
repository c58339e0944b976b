apiVersion: v2
name: troupe
description: Runs any set of Troupe's controller families
type: application
version: 0.2.0
appVersion: 0.1.0
