# Health checks for Argo CD, which does not read conditions by itself. Merge this into its argocd-cm ConfigMap.
data:
  resource.customizations.health.apportion.dev_Queue: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "Waiting for the apportion controller"}
    end
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end
    local function say(health, condition)
      return {status = health, message = condition.reason .. ": " .. condition.message}
    end
    local ready, enforced = conditions.Ready, conditions.Enforced
    if ready == nil then
      return {status = "Progressing", message = "Waiting for the apportion controller"}
    elseif conditions.Stalled ~= nil or ready.reason == "Unreachable" or ready.reason == "Lost" then
      return say("Degraded", ready)
    elseif ready.status ~= "True" then
      return say("Progressing", ready)
    elseif enforced ~= nil and enforced.status ~= "True" and enforced.reason ~= "Observing" then
      local health = {Progressing = "Progressing", Held = "Suspended"}
      return say(health[enforced.reason] or "Degraded", enforced)
    elseif conditions.Degraded ~= nil then
      -- A warning is shown, but losing a node must not fail a sync.
      return say("Healthy", conditions.Degraded)
    end
    return {status = "Healthy", message = status.summary}
  resource.customizations.health.apportion.dev_SubCluster: *health
