# After modelmesh-webhook: has cert-manager make the certificate.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [certificate.yaml]
components: [../webhook-secret]
configurations: [names.yaml]
# Unlike a replacement, a variable is filled in after the `namespace:` of the kustomization that includes this.
vars:
- name: TROUPE_NAMESPACE
  objref: {apiVersion: v1, kind: Service, name: troupe}
  fieldref: {fieldPath: metadata.namespace}
patches:
- patch: |
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata:
      name: troupe-modelmesh
      annotations: {cert-manager.io/inject-ca-from: $(TROUPE_NAMESPACE)/troupe-webhook}
