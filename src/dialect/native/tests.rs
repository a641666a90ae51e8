use super::*;
use crate::dialect::Catalog;
use crate::model::Options;
use crate::model::OutputFormat::{Avif, Webp};
use crate::testing::options;

fn read(query: &str) -> Result<Options> {
    let catalog = Catalog::default();
    let fields = query_fields(query)?;
    let given = Given::read(&fields, &[RESIZE])?.with_preset(&catalog)?;
    given.options(&catalog, "")
}

#[test]
fn options_as_people_type_them_mean_the_same() {
    let clean = "width=300&fit=cover&enlarge=true&padding=1,2&background=%23ff0000&format=jpeg&gravity=northwest";
    let typed =
        "+W+=300.0&w=300&height=&FIT=+Cover&enlarge=ON&padding=1+,+2&background=Red&format=JPG&gravity=North-West&";
    assert_eq!(format!("{:?}", options(typed)), format!("{:?}", options(clean)));
}

#[test]
fn a_refusal_names_the_option_and_the_mend() {
    for (query, words) in [
        ("heigth=9", "nearest is height"),
        ("fit=tight", "inside, outside, cover, contain, fill"),
        ("w=9&width=8", "width is given twice"),
        ("width=1.5", "whole number from 1 to 16384"),
        ("blur=inf", "blur must be"),
        ("rotate=45", "multiple of 90"),
        ("crop=1,2,0,4", "crop must be"),
        ("w=9&background=", "%23"),
        ("preset=thumb", "not in the settings"),
    ] {
        let refusal = read(query).unwrap_err().detail;
        assert!(refusal.contains(words), "{query}: {refusal}");
    }
}

#[test]
fn a_name_is_offered_only_when_it_is_close() {
    for (typed, meant) in [("wdth", "width"), ("dpi", "dpr"), ("greyscale", "grayscale"), ("rotation", "rotate")] {
        let refusal = read(&format!("{typed}=1")).unwrap_err().detail;
        assert!(refusal.ends_with(&format!("The nearest is {meant}.")), "{refusal}");
    }
    for typed in ["utm_source", "token", "x", "foo", "strip", ""] {
        let refusal = read(&format!("{typed}=1")).unwrap_err().detail;
        assert_eq!(refusal, format!("There is no option {typed:?}."));
    }
}

#[test]
fn q_values_count_and_wildcards_promise_nothing() {
    let catalog = Catalog { auto_formats: vec![Webp, Avif], ..Catalog::default() };
    assert_eq!(catalog.accepted("image/avif,image/webp,*/*;q=0.8"), [Webp, Avif]);
    assert_eq!(catalog.accepted("image/webp; q=0.5, IMAGE/AVIF"), [Avif, Webp]);
    assert_eq!(catalog.accepted("image/webp;q=0,image/*,*/*"), []);
    assert_eq!(catalog.accepted("image/jpeg,image/webp;q=0.1"), []);
}
