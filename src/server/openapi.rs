//! The OpenAPI document, made from the option tables, the error kinds and the types that replies are serialised from.

use std::sync::LazyLock;

use axum::Json;
use serde_json::{Map, Value, json};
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
    let bytes = json!({ "schema": { "type": "string", "format": "binary" } });
    let pictures: Map<_, _> =
        OutputFormat::VARIANTS.iter().map(|format| (format.media_type().into(), bytes.clone())).collect();
    let upload = |summary: &str, tables: &[&[Spec]], reply: Value| {
        let mut operation = operation(summary, reply, ErrorKind::VARIANTS);
        operation["parameters"] = tables.iter().copied().flatten().map(parameter).chain(signing_parameters()).collect();
        operation["security"] = json!([{}, { "key": [] }]);
        operation["requestBody"] = json!({
            "required": true,
            "description": "The picture, whatever the Content-Type; or a form with one file, whose other parts are options.",
            "content": {
                "application/octet-stream": bytes,
                "multipart/form-data": { "schema": { "type": "object", "required": ["image"], "properties": { "image": bytes["schema"] } } },
            },
        });
        json!({ "post": operation })
    };
    let get = |summary: &str, reply: Value| json!({ "get": operation(summary, reply, &[ErrorKind::Overloaded, ErrorKind::NotFound]) });

    let mut image = operation(
        "Resizes and converts a file of a source named in the settings.",
        pictures.clone().into(),
        ErrorKind::VARIANTS,
    );
    let place = ["source", "path"].map(
        |name| json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string", "minLength": 1 } }),
    );
    let buster = json!({ "name": "v", "in": "query", "description": "Any text; a new one bypasses caches.", "schema": { "type": "string" } });
    image["parameters"] =
        place.into_iter().chain(RESIZE.iter().map(parameter)).chain([buster]).chain(signing_parameters()).collect();
    image["security"] = json!([{}, { "key": [] }]);
    image["responses"]["304"] = json!({ "description": "If-None-Match has the picture's ETag." });

    let mut document = json!(Schemas::openapi());
    document["components"]["securitySchemes"] = json!({ "key": { "type": "http", "scheme": "bearer" } });
    document["paths"] = json!({
        "/resize": upload("Resizes and converts one picture.", &[RESIZE], pictures.into()),
        "/variants": upload(
            "Makes up to 32 results from one decode. The last file, manifest.json, is a Manifest.",
            &[VARIANTS, RESIZE],
            json!({ "multipart/form-data": {}, "application/zip": bytes }),
        ),
        "/info": upload("Describes a picture from its headers.", &[INFO], of_schema("application/json", "Description")),
        "/image/{source}/{path}": { "get": image },
        "/healthz": get("Whether the process is alive.", json!({ "text/plain": {} })),
        "/readyz": get("Whether the server takes work, and on which devices.", of_schema("application/json", "Readiness")),
        "/metrics": get("Prometheus metrics, unless they have a port of their own.", json!({ "text/plain": {} })),
    });
    document
}

fn of_schema(media_type: &str, name: &str) -> Value {
    json!({ media_type: { "schema": { "$ref": format!("#/components/schemas/{name}") } } })
}

fn operation(summary: &str, reply: Value, errors: &[ErrorKind]) -> Value {
    let mut responses = json!({ "200": { "description": "Success.", "content": reply } });
    for status in errors.iter().map(|&kind| status_of(kind)) {
        let codes: Vec<&str> = errors.iter().filter(|&&kind| status_of(kind) == status).map(Into::into).collect();
        responses[status.as_str()] =
            json!({ "description": codes.join(", "), "content": of_schema("application/problem+json", "Problem") });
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
    json!({ "name": spec.name, "in": "query", "required": spec.name == "widths", "description": format!("{}{alias}", spec.about), "schema": schema })
}

fn signing_parameters() -> [Value; 2] {
    [
        json!({ "name": "expires", "in": "query", "description": "When the URL stops working, in Unix seconds.", "schema": { "type": "integer", "minimum": 0 } }),
        json!({ "name": "signature", "in": "query", "description": "In place of a key; it must come last.", "schema": { "type": "string" } }),
    ]
}
