//! JSON Schemas in the plain subset that every client and model API accepts.

use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Value, json};

pub fn of_input<T: JsonSchema>() -> JsonObject {
    // An optional argument is simply left out, and some APIs reject a list of types.
    let without_null = RecursiveTransform(|schema: &mut Schema| {
        if let Some(Value::Array(types)) = schema.get("type") {
            schema.insert("type".into(), types[0].clone());
        }
    });
    generate::<T>(SchemaSettings::draft2020_12().with_transform(without_null))
}

/// Fits a failure too, since clients check every result against it.
pub fn of_output<T: JsonSchema>() -> JsonObject {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_serialize());
    schema["properties"]["success"] = json!({"type": "boolean"});
    schema["properties"]["error"] =
        json!({"type": "string", "description": "On failure: what was wrong, and what to do."});
    schema.insert("required".into(), json!(["success"]));
    schema
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    // Validators warn of Rust's formats, such as `uint`.
    let without_format = RecursiveTransform(|schema: &mut Schema| drop(schema.remove("format")));
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let generator = settings.with_transform(without_format).into_generator();
    let mut schema = std::mem::take(generator.into_root_schema_for::<T>().ensure_object());
    schema.retain(|key, _| key != "title" && key != "description");
    schema.entry("properties").or_insert(json!({}));
    schema
}
