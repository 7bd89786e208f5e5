# A patch for Argo CD's own ConfigMap, and no replacement for it:
#   kubectl -n argocd patch configmap argocd-cm --patch-file argocd-cm.yaml
# It is also a Kustomize patch. With Argo CD's Helm chart, put the keys of `data` under `configs.cm`.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.plugate.dev_PluginInstall: &health |
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      conditions[condition.type] = condition
    end

    -- status.observedGeneration stays behind while a failure is retried, and Ready's own does not.
    local ready = conditions.Ready
    if ready == nil or ready.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for plugate to read this spec"}
    end

    -- A sync with waves or hooks waits without end on Progressing and on Suspended, and so would
    -- hold up the commit that accepts, mends or resumes. Hence every failure is Degraded.
    local health = {True = "Healthy", False = "Degraded", Unknown = "Progressing"}
    local lines = {ready.reason .. ": " .. ready.message}
    if obj.spec.suspend and ready.reason ~= "Suspended" then
      table.insert(lines, "Suspended: the source is not polled")
    end
    for _, name in ipairs({"UpdateAvailable", "Published"}) do
      local condition = conditions[name]
      if condition then
        table.insert(lines, name .. "=" .. condition.status .. ": " .. condition.message)
      end
    end
    return {status = health[ready.status], message = table.concat(lines, "\n")}

  resource.customizations.health.plugate.dev_PluginSet: *health

  # No action accepts: an acceptance belongs in git.
  resource.customizations.actions.plugate.dev_PluginInstall: |
    discovery.lua: |
      local suspended = obj.spec.suspend == true
      return {
        reconcile = {disabled = suspended, iconClass = "fa fa-fw fa-redo"},
        suspend = {disabled = suspended, iconClass = "fa fa-fw fa-pause"},
        resume = {disabled = not suspended, iconClass = "fa fa-fw fa-play"},
      }
    definitions:
      - name: reconcile
        action.lua: |
          local now = require("os").date("!%Y-%m-%dT%H:%M:%SZ")
          obj.metadata.annotations = obj.metadata.annotations or {}
          obj.metadata.annotations["reconcile.fluxcd.io/requestedAt"] = now
          return obj
      - name: suspend
        action.lua: |
          obj.spec.suspend = true
          return obj
      - name: resume
        action.lua: |
          -- Removed rather than false, so that the spec is again the one in git.
          obj.spec.suspend = nil
          return obj
