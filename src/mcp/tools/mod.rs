//! The tools: a file for each.

mod detect_file_encoding;
mod edit_file_with_encoding;
mod get_file_encoding;
mod get_status;
mod list_all_encodings;
mod read_file_with_encoding;
mod schema;
mod search_files;
mod write_file_with_encoding;

use rmcp::model::{CallToolResult, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Roots;
use super::bounds::abridge;
use super::failure::Failure;
use crate::text::{Charset, Encoding};

pub static ALL: [Entry; 8] = [
    Entry::of::<read_file_with_encoding::Read>(),
    Entry::of::<detect_file_encoding::Detect>(),
    Entry::of::<write_file_with_encoding::Write>(),
    Entry::of::<edit_file_with_encoding::Edit>(),
    Entry::of::<get_file_encoding::GetEncoding>(),
    Entry::of::<list_all_encodings::List>(),
    Entry::of::<search_files::Search>(),
    Entry::of::<get_status::GetStatus>(),
];

const LONGEST_ERROR: usize = 4000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Changes a file, and a second call changes nothing more.
    Replaces,
    Edits,
}

/// A tool is the type of its arguments. The comments on its fields go into its schema.
trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const TITLE: &str;
    const DESCRIPTION: &str;
    const EFFECT: Effect = Effect::Reads;
    type Output: Serialize + JsonSchema;

    fn run(self, roots: &Roots) -> Result<Self::Output, Failure>;
}

pub struct Entry {
    pub name: &'static str,
    pub effect: Effect,
    pub describe: fn() -> rmcp::model::Tool,
    pub run: fn(&Roots, JsonObject) -> Result<Value, Failure>,
}

impl Entry {
    const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, effect: T::EFFECT, describe: describe::<T>, run: run::<T> }
    }
}

fn describe<T: Tool>() -> rmcp::model::Tool {
    let hints = ToolAnnotations::with_title(T::TITLE)
        .read_only(T::EFFECT == Effect::Reads)
        .destructive(T::EFFECT != Effect::Reads)
        .idempotent(T::EFFECT != Effect::Edits)
        .open_world(false);
    rmcp::model::Tool::new(T::NAME, T::DESCRIPTION, schema::of_input::<T>())
        .with_title(T::TITLE)
        .with_raw_output_schema(schema::of_output::<T::Output>().into())
        .with_annotations(hints)
}

fn run<T: Tool>(roots: &Roots, arguments: JsonObject) -> Result<Value, Failure> {
    #[derive(Serialize)]
    struct Success<T> {
        success: bool,
        #[serde(flatten)]
        output: T,
    }
    let tool: T = serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        Failure(format!("wrong arguments: {error}; follow the input schema of {}", T::NAME))
    })?;
    Ok(json!(Success { success: true, output: tool.run(roots)? }))
}

pub fn result(outcome: Result<Value, Failure>) -> CallToolResult {
    match outcome {
        Ok(output) => CallToolResult::structured(output),
        Err(Failure(error)) => CallToolResult::structured_error(
            json!({"success": false, "error": abridge(&error, LONGEST_ERROR)}),
        ),
    }
}

/// An optional `encoding` argument. Models often send an empty one for none.
fn charset_argument(label: Option<&str>) -> Result<Option<Charset>, Failure> {
    Ok(label.filter(|label| !label.is_empty()).map(str::parse).transpose()?)
}

/// An `encoding` argument that says how to read a file. `ascii` says nothing of that.
fn reading_argument(label: Option<&str>) -> Result<Option<Encoding>, Failure> {
    Ok(charset_argument(label)?.map(|c| c.encoding).filter(|&named| named != Encoding::Ascii))
}

/// A NUL would turn the file into a binary one, which no tool here could open again.
fn check_is_text(argument: &str, text: &str) -> Result<(), Failure> {
    if text.contains('\0') {
        return Err(Failure(format!("{argument} holds a NUL (U+0000); write it as an escape")));
    }
    Ok(())
}
