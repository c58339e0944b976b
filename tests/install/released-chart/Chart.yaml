apiVersion: v2
name: troupe
description: Runs any set of Troupe's controller families in one manager
version: 0.1.0
appVersion: 0.1.0
