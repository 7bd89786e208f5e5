//! What a hook meant by its exit code and its output, and what several mean together.

use serde::Serialize;
use serde_json::Value;

use super::process::Ending;
use super::{Client, Job};

/// The strictest is the greatest.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decision {
    #[default]
    None,
    Allow,
    Ask,
    Deny,
}

#[derive(Debug, Default)]
pub(super) struct Answer {
    pub decision: Decision,
    pub reasons: Vec<String>,
    /// Only if it differs from the call's own.
    pub updated_input: Option<Value>,
    /// For the model.
    pub context: Vec<String>,
    /// For the person.
    pub messages: Vec<String>,
    pub failures: Vec<String>,
}

impl Answer {
    fn denial(reason: String) -> Self {
        Self { decision: Decision::Deny, reasons: vec![reason], ..Self::default() }
    }

    pub fn failure(cause: String, denies: bool) -> Self {
        let cause = format!("plugate hook-run: {cause}");
        Self { failures: vec![cause.clone()], ..if denies { Self::denial(cause) } else { Self::default() } }
    }

    pub fn of(job: &Job, client: Client, ending: Ending) -> Self {
        let Job { plugin, handler, event } = job;
        let hook = format!("a {} hook of {}", event.name(), plugin.file_name().unwrap_or_default().display());
        let read = match ending {
            Ending::Exited { status, stdout, stderr } => match status.code() {
                Some(0) => Self::parse(job, stdout.trim()),
                Some(2) if stderr.trim().is_empty() => {
                    Ok(Self { decision: Decision::Deny, ..Self::parse(job, stdout.trim()).unwrap_or_default() })
                }
                Some(2) => Ok(Self::denial(stderr.trim().to_owned())),
                _ => Err(format!("failed ({status}) {}", stderr.trim()).trim_end().to_owned()),
            },
            Ending::Failed(cause) => Err(cause),
            Ending::TimedOut => {
                let failure = Self::failure(format!("{hook} gave no answer in {:?}", handler.timeout), true);
                return Self { decision: handler.on_timeout, ..failure };
            }
        };
        let mut answer = read.unwrap_or_else(|cause| Self::failure(format!("{hook} {cause}"), handler.failure_denies));
        if answer.decision >= Decision::Ask && answer.reasons.is_empty() {
            // Hermes has no place for a message to the person, so it would be lost.
            let message = answer.messages.first().filter(|_| client == Client::Hermes).cloned();
            answer.reasons.push(message.unwrap_or_else(|| format!("{hook} objects, and gives no reason")));
        }
        answer
    }

    fn parse(job: &Job, stdout: &str) -> Result<Self, String> {
        if !stdout.starts_with('{') {
            let is_context = matches!(job.event.name(), "UserPromptSubmit" | "SessionStart") && !stdout.is_empty();
            return Ok(Self { context: Vec::from_iter(is_context.then(|| stdout.to_owned())), ..Self::default() });
        }
        let said: Value = serde_json::from_str(stdout).map_err(|error| format!("printed broken JSON: {error}"))?;
        let specific = &said["hookSpecificOutput"];
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let stop = if said["continue"] == false { Decision::Deny } else { Decision::None };
        let forms = [
            (stop, &said["stopReason"]),
            (decision(&said["decision"])?, &said["reason"]),
            (decision(&said["permissionDecision"])?, &said["permissionDecisionReason"]),
            (decision(&specific["decision"]["behavior"])?, &specific["decision"]["message"]),
            (decision(&specific["permissionDecision"])?, &specific["permissionDecisionReason"]),
        ];
        let decision = forms.iter().map(|(decision, _)| *decision).max().unwrap_or_default();
        let inputs = [specific, &specific["decision"], &said].map(|holder| &holder["updatedInput"]);
        let input = inputs.into_iter().find(|input| !input.is_null());
        if input.is_some_and(|input| !input.is_object()) {
            return Err("printed an updatedInput that is no object".into());
        }
        Ok(Self {
            decision,
            reasons: Vec::from_iter(forms.iter().filter(|form| form.0 == decision).find_map(|form| text(form.1))),
            updated_input: input.filter(|input| **input != job.event.fields["tool_input"]).cloned(),
            context: Vec::from_iter(text(&specific["additionalContext"])),
            messages: Vec::from_iter(text(&said["systemMessage"])),
            failures: Vec::new(),
        })
    }

    pub fn merge(mut answers: Vec<Self>) -> Self {
        let mut inputs: Vec<_> = answers.iter_mut().filter_map(|answer| answer.updated_input.take()).collect();
        inputs.dedup();
        if inputs.len() > 1 {
            // Whichever were dropped might be the one that made the call safe.
            answers.push(Self::failure("two hooks change the call's arguments in different ways".into(), true));
        }
        let decision = answers.iter().map(|answer| answer.decision).max().unwrap_or_default();
        let updated_input = inputs.pop().filter(|_| decision != Decision::Deny);
        let mut merged = Self { decision, updated_input, ..Self::default() };
        for answer in answers {
            merged.reasons.extend(
                answer.reasons.into_iter().filter(|_| decision != Decision::None && answer.decision == decision),
            );
            merged.context.extend(answer.context);
            merged.messages.extend(answer.messages);
            merged.failures.extend(answer.failures);
        }
        merged.reasons.dedup();
        merged
    }
}

fn decision(word: &Value) -> Result<Decision, String> {
    match word.as_str() {
        _ if word.is_null() => Ok(Decision::None),
        Some("allow" | "approve") => Ok(Decision::Allow),
        Some("ask" | "defer") => Ok(Decision::Ask),
        Some("deny" | "block") => Ok(Decision::Deny),
        _ => Err(format!("printed the unknown decision {word}")),
    }
}
