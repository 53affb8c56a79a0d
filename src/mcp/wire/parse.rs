//! Turns a line into messages, or into the errors that answer it.

use regex::bytes::Regex;
use rmcp::model::{ClientJsonRpcMessage, ErrorCode, GetExtensions, JsonRpcMessage};
use serde_json::{Value, json};

use super::lines::{LONGEST_LINE, Line};
use crate::mcp::bounds::abridge;
use crate::text::{Encoding, ScrubOptions, scrub};

/// Marks a request in which U+FFFD has taken the place of something.
#[derive(Clone, Copy, Debug)]
pub enum Flaw {
    LoneSurrogate,
    InvalidUtf8,
}

pub type Incoming = Result<ClientJsonRpcMessage, Rejection>;

pub struct Rejection {
    /// Null if it is not known.
    id: Value,
    code: ErrorCode,
    message: String,
}

impl Rejection {
    pub fn invalid(id: Value, problem: &str) -> Self {
        let message = format!("invalid request: {}", abridge(problem, 1000));
        Self { id, code: ErrorCode::INVALID_REQUEST, message }
    }

    pub fn into_response(self) -> Value {
        let error = json!({"code": self.code, "message": self.message});
        json!({"jsonrpc": "2.0", "id": self.id, "error": error})
    }
}

/// What a line holds, and whether that is a batch.
pub fn line(line: Line) -> (Vec<Incoming>, bool) {
    let parsed = match line {
        Line::Whole(bytes) if bytes.trim_ascii().is_empty() => return (Vec::new(), false),
        Line::Whole(bytes) => json_of(bytes.strip_prefix(Encoding::Utf8.bom()).unwrap_or(&bytes)),
        Line::Oversized { head, tail } => {
            let most = LONGEST_LINE >> 20;
            let problem = format!("it is over {most} MiB; send the text in several smaller edits");
            Err(Rejection::invalid(id_at_either_end(&head, &tail).unwrap_or_default(), &problem))
        }
    };
    match parsed {
        Ok((Value::Array(batch), flaw)) if !batch.is_empty() => {
            (batch.into_iter().filter_map(|value| message(value, flaw)).collect(), true)
        }
        Ok((value, flaw)) => (message(value, flaw).into_iter().collect(), false),
        Err(rejection) => (vec![Err(rejection)], false),
    }
}

fn json_of(bytes: &[u8]) -> Result<(Value, Option<Flaw>), Rejection> {
    if let Ok(value) = serde_json::from_slice(bytes) {
        return Ok((value, None));
    }
    let (mended, _) = scrub(bytes, &ScrubOptions { json: true, ..Default::default() }, || None);
    let value = serde_json::from_slice(&mended).map_err(|error| Rejection {
        id: Value::Null,
        code: ErrorCode::PARSE_ERROR,
        message: format!("malformed JSON: {error}; send one whole JSON-RPC message on each line"),
    })?;
    let is_utf8 = simdutf8::basic::from_utf8(bytes).is_ok();
    Ok((value, Some(if is_utf8 { Flaw::LoneSurrogate } else { Flaw::InvalidUtf8 })))
}

/// None for a broken notification or answer, which must not be answered.
fn message(mut value: Value, flaw: Option<Flaw>) -> Option<Incoming> {
    let id = value.get("id").cloned();
    let has_method = value.get("method").is_some_and(Value::is_string);
    let is_answer = !has_method && value.get("result").or(value.get("error")).is_some();
    // Some clients write null for a tool that takes no arguments.
    if let Some(arguments @ Value::Null) = value.pointer_mut("/params/arguments") {
        *arguments = json!({});
    }
    let problem = match serde_json::from_value::<ClientJsonRpcMessage>(value) {
        Ok(JsonRpcMessage::Request(mut request)) => {
            flaw.and_then(|flaw| request.request.extensions_mut().insert(flaw));
            return Some(Ok(JsonRpcMessage::Request(request)));
        }
        Ok(JsonRpcMessage::Notification(_)) if id.is_some() => {
            "its id is no string or integer".into()
        }
        Ok(message) => return Some(Ok(message)),
        Err(_) if is_answer || (has_method && id.is_none()) => return None,
        Err(error) => format!("{error}; send a JSON-RPC 2.0 object with id, method and params"),
    };
    let id = id.filter(|id| id.is_string() || id.is_number());
    Some(Err(Rejection::invalid(id.unwrap_or_default(), &problem)))
}

/// The id of a request whose `params` are too long to parse. It stands before them or after.
fn id_at_either_end(head: &[u8], tail: &[u8]) -> Option<Value> {
    const ID: &str = r#"\s*"id"\s*:\s*(-?[0-9]+|"(?:[^"\\]|\\.)*")\s*"#;
    const OTHER: &str = r#"\s*"(?:jsonrpc|method)"\s*:\s*"[^"]*"\s*"#;
    let find = |pattern: String, bytes| {
        serde_json::from_slice(&Regex::new(&pattern).ok()?.captures(bytes)?[1]).ok()
    };
    find(format!(r"^\s*\{{(?:{OTHER},)*{ID},"), head)
        .or_else(|| find(format!(r",{ID}(?:,{OTHER})*\}}\s*$"), tail))
}
