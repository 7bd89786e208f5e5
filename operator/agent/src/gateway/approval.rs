//! Asking the client's user before a call.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use plugate_core::{Digest, text};
use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitResult, ElicitationAction, InputRequest,
    InputRequiredResult,
};
use rmcp::service::RequestContext;
use serde::Deserialize;
use serde_json::json;

use super::lock;
use super::snapshot::Function;
use super::upstream::Accepted;

const PATIENCE: Duration = Duration::from_mins(10);
const OPEN_QUESTIONS: usize = 256;
/// What nobody is shown, nobody has approved, so longer arguments are refused and not cut.
const SHOWN_BYTES: usize = 64 << 10;
const KEY: &str = "approve";

pub(super) enum Answer {
    Approved,
    /// The client sends the call again, with its user's answer.
    Asking(InputRequiredResult),
    Refused(&'static str),
}

/// The questions that clients without a session have yet to answer, oldest first.
#[derive(Default)]
pub(super) struct Approvals(Mutex<VecDeque<Question>>);

struct Question {
    ticket: String,
    /// Of the inventory, the tool and the arguments.
    call: Digest,
    asked: Instant,
}

impl Approvals {
    pub async fn ask(
        &self,
        accepted: &Accepted,
        function: &Function,
        request: &CallToolRequestParams,
        context: &RequestContext<RoleServer>,
    ) -> Answer {
        let elicitation = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
        if !elicitation.is_some_and(|it| it.supports_form()) {
            return Answer::Refused("it needs a person's approval, and this client cannot ask for one");
        }
        let arguments = json!(request.arguments.clone().unwrap_or_default()).to_string();
        let Some(question) = question(accepted, function, &arguments) else {
            return Answer::Refused(
                "it needs a person's approval, and its arguments are over the 64 KiB that are shown",
            );
        };
        if context.protocol_version().is_none_or(|version| version.has_initialize()) {
            let asking = context.peer.create_elicitation_with_timeout(question, Some(PATIENCE));
            return verdict(context.ct.run_until_cancelled(asking).await.and_then(Result::ok));
        }
        let call = Digest::of(json!([accepted.inventory, request.name, arguments]).to_string());
        let mut open = lock(&self.0);
        open.retain(|question| question.asked.elapsed() < PATIENCE);
        let answered = open.iter().position(|it| request.request_state.as_ref() == Some(&it.ticket));
        // A ticket is good for one call, the one that was shown.
        if answered.and_then(|at| open.remove(at)).is_some_and(|question| question.call == call) {
            let answer = request.input_responses.as_ref().and_then(|answers| answers.get(KEY));
            return verdict(answer.and_then(|answer| ElicitResult::deserialize(answer).ok()));
        }
        let ticket = uuid::Uuid::new_v4().to_string();
        if open.len() >= OPEN_QUESTIONS {
            open.pop_front();
        }
        open.push_back(Question { ticket: ticket.clone(), call, asked: Instant::now() });
        let questions = [(KEY.to_owned(), InputRequest::Elicitation(ElicitRequest::new(question)))];
        Answer::Asking(InputRequiredResult::new(Some(questions.into()), Some(ticket)))
    }
}

/// The form has a field because a client may accept an empty one by itself. It is optional because Hermes fills
/// in none.
fn question(accepted: &Accepted, function: &Function, arguments: &str) -> Option<ElicitRequestParams> {
    let arguments = Some(arguments).filter(|arguments| arguments.len() <= SHOWN_BYTES)?;
    let asked = format!("Call {} of {}'s server {}?", function.name, accepted.plugin, accepted.server.name);
    let message = format!("{} Its arguments: {}", text::escape(&asked), text::escape_json(arguments));
    let field = json!({"type": "boolean", "title": "Approve this call", "default": true});
    let form = json!({"type": "object", "properties": {KEY: field}});
    serde_json::from_value(json!({"mode": "form", "message": message, "requestedSchema": form})).ok()
}

fn verdict(answer: Option<ElicitResult>) -> Answer {
    let Some(answer) = answer else { return Answer::Refused("the question for its approval got no answer") };
    let field = answer.content.as_ref().and_then(|content| content.get(KEY));
    match answer.action == ElicitationAction::Accept && field.is_none_or(|field| *field == true) {
        true => Answer::Approved,
        false => Answer::Refused("the user did not approve it"),
    }
}
