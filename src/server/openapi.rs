//! The OpenAPI document, made from the option tables, the error kinds and the types that replies are serialised from.

use std::sync::LazyLock;

use axum::Json;
use serde_json::{Value, json};
use strum::VariantArray;
use utoipa::OpenApi;

use super::problem::{Problem, status_of};
use super::routes::{Description, Manifest, Readiness};
use crate::dialect::native::{INFO, Kind, RESIZE, Spec, VARIANTS};
use crate::model::{ErrorKind, OutputFormat};

#[derive(OpenApi)]
#[openapi(info(title = "Pantograph"), components(schemas(Problem, Description, Manifest, Readiness)))]
struct Schemas;

pub async fn document() -> Json<&'static Value> {
    static DOCUMENT: LazyLock<Value> = LazyLock::new(build);
    Json(&DOCUMENT)
}

fn build() -> Value {
    let resize = upload("Resizes and converts one picture.", &[RESIZE], pictures());
    let variants = upload(
        "Makes up to 32 results from one decode. The last file, manifest.json, is a Manifest.",
        &[VARIANTS, RESIZE],
        json!({ "multipart/form-data": {}, "application/zip": bytes() }),
    );
    let info = upload("Describes a picture from its headers.", &[INFO], of_schema("application/json", "Description"));
    let text = || json!({ "text/plain": {} });
    let readiness = of_schema("application/json", "Readiness");

    let mut document = json!(Schemas::openapi());
    document["components"]["securitySchemes"] = json!({ "key": { "type": "http", "scheme": "bearer" } });
    document["paths"] = json!({
        "/resize": { "post": resize },
        "/variants": { "post": variants },
        "/info": { "post": info },
        "/image/{source}/{path}": { "get": image(), "delete": purge() },
        "/info/{source}/{path}": { "get": stored_info() },
        "/healthz": { "get": probe("Whether the process is alive.", text()) },
        "/readyz": { "get": probe("Whether the server takes work, and on which devices.", readiness) },
        "/metrics": { "get": probe("Prometheus metrics, unless they have a port of their own.", text()) },
    });
    document
}

fn upload(summary: &str, tables: &[&[Spec]], reply: Value) -> Value {
    let options = tables.iter().copied().flatten().map(parameter).collect();
    let about = "The picture, whatever the Content-Type; or a form with one file, whose other parts are options.";
    let form = json!({ "type": "object", "required": ["image"], "properties": { "image": binary() } });
    let mut upload = guarded(summary, options, reply);
    upload["requestBody"] = json!({
        "required": true,
        "description": about,
        "content": { "application/octet-stream": bytes(), "multipart/form-data": { "schema": form } },
    });
    upload
}

fn of_a_file(table: &[Spec]) -> Vec<Value> {
    let mut parameters = vec![path_parameter("source"), path_parameter("path")];
    parameters.extend(table.iter().map(parameter));
    parameters.push(query_parameter("v", "Any text; a new one bypasses caches.", json!({ "type": "string" })));
    parameters
}

fn stored_info() -> Value {
    guarded(
        "Describes a file of a source named in the settings.",
        of_a_file(INFO),
        of_schema("application/json", "Description"),
    )
}

fn purge() -> Value {
    let errors = [ErrorKind::BadRequest, ErrorKind::Unauthorized, ErrorKind::NotFound, ErrorKind::SourceFailed];
    let mut purge =
        operation("Forgets a source's file and its results. The source is not touched.", Value::Null, &errors);
    if let Some(responses) = purge["responses"].as_object_mut() {
        responses.remove("200");
    }
    purge["responses"]["204"] = json!({ "description": "Nothing of it is cached any more." });
    purge["parameters"] = json!([path_parameter("source"), path_parameter("path")]);
    purge["security"] = json!([{ "key": [] }]);
    purge
}

fn image() -> Value {
    let parameters = of_a_file(RESIZE);
    let mut image = guarded("Resizes and converts a file of a source named in the settings.", parameters, pictures());
    image["responses"]["304"] = json!({ "description": "If-None-Match has the picture's ETag." });
    image
}

fn probe(summary: &str, reply: Value) -> Value {
    operation(summary, reply, &[ErrorKind::Overloaded, ErrorKind::NotFound])
}

/// An operation that may need a key or a signature, and can fail in every way.
fn guarded(summary: &str, mut parameters: Vec<Value>, reply: Value) -> Value {
    let seconds = json!({ "type": "integer", "minimum": 0 });
    let text = json!({ "type": "string" });
    parameters.push(query_parameter("expires", "When the URL stops working, in Unix seconds.", seconds));
    parameters.push(query_parameter("signature", "In place of a key; it must come last.", text));
    let mut guarded = operation(summary, reply, ErrorKind::VARIANTS);
    guarded["parameters"] = parameters.into();
    guarded["security"] = json!([{}, { "key": [] }]);
    guarded
}

fn operation(summary: &str, reply: Value, errors: &[ErrorKind]) -> Value {
    let mut responses = json!({ "200": { "description": "Success.", "content": reply } });
    for status in errors.iter().map(|&kind| status_of(kind)) {
        let codes: Vec<&str> = errors.iter().filter(|&&kind| status_of(kind) == status).map(Into::into).collect();
        let problem = of_schema("application/problem+json", "Problem");
        responses[status.as_str()] = json!({ "description": codes.join(", "), "content": problem });
    }
    json!({ "summary": summary, "responses": responses })
}

fn parameter(spec: &Spec) -> Value {
    let schema = match spec.kind {
        Kind::Integer(least, most) => json!({ "type": "integer", "minimum": least, "maximum": most }),
        Kind::Number(least, most) => json!({ "type": "number", "minimum": least, "maximum": most }),
        Kind::Boolean => json!({ "type": "boolean" }),
        Kind::Keyword(keywords) => json!({ "type": "string", "enum": keywords() }),
        Kind::Text(form) | Kind::List(form) => json!({ "type": "string", "description": form }),
    };
    let alias = spec.alias.map(|alias| format!(" Also written {alias}.")).unwrap_or_default();
    let mut parameter = query_parameter(spec.name, &format!("{}{alias}", spec.about), schema);
    parameter["required"] = (spec.name == "widths").into();
    parameter
}

fn query_parameter(name: &str, description: &str, schema: Value) -> Value {
    json!({ "name": name, "in": "query", "description": description, "schema": schema })
}

fn path_parameter(name: &str) -> Value {
    json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string", "minLength": 1 } })
}

fn of_schema(media_type: &str, name: &str) -> Value {
    json!({ media_type: { "schema": { "$ref": format!("#/components/schemas/{name}") } } })
}

/// A reply in any format that is written.
fn pictures() -> Value {
    let by_media_type = OutputFormat::VARIANTS.iter().map(|format| (format.media_type().to_owned(), bytes()));
    Value::Object(by_media_type.collect())
}

fn bytes() -> Value {
    json!({ "schema": binary() })
}

fn binary() -> Value {
    json!({ "type": "string", "format": "binary" })
}
