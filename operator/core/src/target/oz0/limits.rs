//! The overlay's durations, limits and approvals. One that a node cannot read would limit nothing.

use std::time::Duration;

use serde_json::Value;

use crate::{Error, Plugin, overlay};

const DURATION: &str = "must be a duration above zero, such as 500ms, 5s or 1h30m";

pub(super) fn check_overlay(plugin: &Plugin) -> Result<(), Error> {
    let overlay = &plugin.overlay;
    if overlay.hooks.timeout.as_deref().is_some_and(|text| duration(text).is_none()) {
        return Err(mistake(plugin, &["hooks", "timeout"], None, DURATION));
    }
    for (name, agent) in &overlay.agents {
        for (key, value) in &agent.limits {
            let rule = match key.as_str() {
                "timeout" if value.as_str().and_then(duration).is_none() => DURATION,
                "max_steps" if value.as_u64().is_none_or(|steps| steps == 0) => "must be a whole number above zero",
                "max_cost_usd" if value.as_f64().is_none_or(|cost| cost < 0.0) => "must be a number, zero or more",
                _ => continue,
            };
            return Err(mistake(plugin, &["agents", name, "limits", key], None, rule));
        }
    }
    for (id, tool) in &overlay.tools {
        let is_own = |name: &&String| name.strip_prefix(&format!("{id}.")).is_some_and(|rest| !rest.is_empty());
        if let Some(name) = tool.requires_approval.iter().find(|name| !is_own(name)) {
            let rule = format!("names {name}, which is no function of this tool; write {id}.FUNCTION");
            return Err(mistake(plugin, &["tools", id, "requires_approval"], Some(name), &rule));
        }
    }
    Ok(())
}

/// Blames the install if its overlay sets `keys`, or holds `element` in the list there.
fn mistake(plugin: &Plugin, keys: &[&str], element: Option<&str>, rule: &str) -> Error {
    let installer = Value::from(plugin.options.overlay.clone());
    let set = keys.iter().fold(&installer, |value, key| &value[key]);
    let holds = |element| set.as_array().is_some_and(|list| list.iter().any(|it| it == element));
    let cause = format!("{} {rule}", keys.join("."));
    match element.map_or(!set.is_null(), holds) {
        true => Error::InvalidSpec(format!("spec.overlay: {cause}")),
        false => Error::InvalidPlugin(format!("{}: {cause}", overlay::FILE)),
    }
}

/// Reads numbers with the units `ms`, `s`, `m` and `h`, as Go does.
pub(super) fn duration(text: &str) -> Option<Duration> {
    let is_digit = |letter: char| letter.is_ascii_digit() || letter == '.';
    let (mut rest, mut total) = (text, 0.0);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|letter| !is_digit(letter))?);
        let (unit, after) = after.split_at(after.find(is_digit).unwrap_or(after.len()));
        let (_, scale) = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find(|it| it.0 == unit)?;
        total += number.parse::<f64>().ok()? * scale;
        rest = after;
    }
    seconds(total)
}

/// To the nearest millisecond, if that is above zero and within Go's 64 bits of nanoseconds.
pub(super) fn seconds(count: f64) -> Option<Duration> {
    let millis = (count * 1000.0).round();
    (1.0..9e12).contains(&millis).then(|| Duration::from_millis(millis as u64))
}

pub(super) fn written(duration: Duration) -> String {
    match duration.subsec_millis() {
        0 => format!("{}s", duration.as_secs()),
        _ => format!("{}ms", duration.as_millis()),
    }
}
