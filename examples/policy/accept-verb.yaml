# Generated from charts/plugate by `make crds`.
# Only holders of the RBAC verb `accept` on plugininstalls may set spec.acceptInventory.
# Whoever may edit an install may still remove its acceptance.
---
# Bind it to the reviewers of a namespace, and to the account with which Flux or Argo CD applies reviewed commits:
#   kubectl -n team-a create rolebinding acceptors --clusterrole plugate-acceptor --group security
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: plugate-acceptor
rules:
  - apiGroups: [plugate.dev]
    resources: [plugininstalls]
    verbs: [accept, get, list, watch, patch, update]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: plugate-accept
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [plugate.dev]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [plugininstalls]
  variables:
    - name: wanted
      expression: "object.?spec.?acceptInventory.orValue('')"
    - name: before
      expression: "oldObject == null ? '' : oldObject.?spec.?acceptInventory.orValue('')"
  validations:
    - expression: >-
        variables.wanted == '' || variables.wanted == variables.before ||
        authorizer.requestResource.check('accept').allowed()
      reason: Forbidden
      message: >-
        setting spec.acceptInventory needs the verb accept on plugininstalls;
        ask someone who has the ClusterRole plugate-acceptor in this namespace
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: plugate-accept
spec:
  policyName: plugate-accept
  validationActions: [Deny]
