use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::table::{Form, Treatment, VARIABLES};
use super::*;
use crate::config::defaults;
use crate::config::layers::Layers;

fn translated(variables: &[(&str, &str)]) -> Translation {
    let variables = variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()));
    Translation::of(&Environment::new(variables), true).unwrap()
}

fn value_of(key: &str, variables: &[(&str, &str)]) -> Value {
    let settings = translated(variables).settings;
    settings.into_iter().rfind(|setting| setting.key == key).unwrap().value
}

#[test]
fn no_variable_is_listed_twice() {
    let names: BTreeSet<&str> = VARIABLES.iter().map(|&(name, _)| name).collect();
    assert_eq!(names.len(), VARIABLES.len());
}

#[test]
fn each_variable_sets_a_setting_of_its_type() {
    for &(name, treatment) in VARIABLES {
        let Treatment::Sets(_, form) = treatment else { continue };
        let value = match form {
            Form::Flag | Form::Opposite => "true",
            Form::List => "*",
            _ => "12",
        };
        let mut layers = Layers::default().with_toml("ours", defaults::DEFAULT_SETTINGS);
        layers = layers.with_toml("imgproxy's", DEFAULT_SETTINGS);
        for setting in translated(&[(format!("IMGPROXY_{name}").as_str(), value)]).settings {
            layers = layers.with_value(&setting.source, &setting.key, setting.value);
        }
        assert_eq!(layers.extract().err().map(|error| error.to_string()), None, "{name}");
    }
}

#[test]
fn the_address_is_imgproxys() {
    assert_eq!(value_of("server.listen", &[]), "0.0.0.0:8080");
    assert_eq!(value_of("server.listen", &[("PORT", "81")]), "0.0.0.0:81");
    assert_eq!(value_of("server.listen", &[("PORT", "81"), ("IMGPROXY_BIND", ":82")]), "0.0.0.0:82");
    assert_eq!(value_of("server.listen", &[("IMGPROXY_NETWORK", "tcp6")]), "[::]:8080");
}

#[test]
fn only_private_addresses_are_allowed_by_default() {
    let allowed = |variables: &[(&str, &str)]| value_of("sources", variables)["web"]["allow_addresses"].clone();
    assert_eq!(allowed(&[]), json!(["private"]));
    assert_eq!(allowed(&[("IMGPROXY_ALLOW_PRIVATE_SOURCE_ADDRESSES", "false")]), json!([]));
    assert_eq!(allowed(&[("IMGPROXY_ALLOW_LINK_LOCAL_SOURCE_ADDRESSES", "1")]), json!(["private", "link_local"]));
}

#[test]
fn a_list_of_buckets_leaves_no_source_for_the_others() {
    let sources = value_of("sources", &[("IMGPROXY_USE_S3", "true"), ("IMGPROXY_S3_ALLOWED_BUCKETS", "a.b, c")]);
    let entries = sources.as_object().unwrap().values();
    let locations: BTreeSet<&str> = entries.map(|source| source["location"].as_str().unwrap()).collect();
    assert_eq!(locations, BTreeSet::from(["*", "s3://a.b", "s3://c"]));
}
