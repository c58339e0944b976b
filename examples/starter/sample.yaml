apiVersion: example.com/v1
kind: Starter
metadata:
  name: sample
spec:
  who: world
