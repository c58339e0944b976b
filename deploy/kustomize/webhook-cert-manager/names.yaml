varReference: [{kind: Certificate, group: cert-manager.io, path: spec/dnsNames}]
