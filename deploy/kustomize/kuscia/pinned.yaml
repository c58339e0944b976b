# The subjects of the bindings in the List follow the account, wherever it is put.
nameReference:
- kind: ServiceAccount
  fieldSpecs: [{version: v1, path: items/subjects}]
