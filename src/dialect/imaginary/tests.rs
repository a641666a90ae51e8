use super::*;
use crate::dialect::native::query_fields;
use crate::model::{Cancel, Pixels, Size, View};
use crate::testing::{self, noise, plan};

fn request(url: &str) -> Result<Request> {
    let (route, query) = url.split_once('?').unwrap();
    let fields = query_fields(query).unwrap();
    if route == "pipeline" { pipeline(&fields, "") } else { single(route.parse().unwrap(), &fields, "") }
}

fn render(source: &Pixels, options: &Options) -> Pixels {
    let plan = plan(source.size, false, options);
    crate::cpu::render(source, View::whole(source.size), None, &plan, &Cancel::default()).unwrap()
}

#[test]
fn sizes_are_imaginarys() {
    for (url, size, picture) in [
        ("resize?width=300", "300x200", "300x200"),
        ("resize?width=333", "333x222", "333x222"),
        ("resize?width=300&height=300", "300x300", "300x200"),
        ("resize?width=300&height=300&nocrop=true&embed=false", "300x300", "300x200"),
        ("resize?width=300&height=300&nocrop=false", "300x300", "300x300"),
        ("resize?width=300&height=300&force=true", "300x300", "300x300"),
        ("resize?width=300&nocrop=false", "300x800", "300x800"),
        ("resize?width=2000", "1200x800", "1200x800"),
        ("resize?width=2000&height=2000", "1200x800", "1200x800"),
        ("resize?width=2000&force=true", "2000x1333", "2000x1333"),
        ("resize?width=2000&height=400", "2000x400", "600x400"),
        ("resize?width=-299.5&aspectratio=16:9", "300x162", "243x162"),
        ("resize?width=300&aspectratio=3:1:9", "300x100", "150x100"),
        ("fit?width=300&height=300", "300x200", "300x200"),
        ("fit?width=2000&height=2000", "1200x800", "1200x800"),
        ("crop?width=300&height=300", "300x300", "300x300"),
        ("crop?width=300", "300x800", "300x800"),
        ("crop?width=900&height=900", "900x900", "900x900"),
        ("crop?width=2000&height=2000", "1200x800", "1200x800"),
        ("thumbnail?width=300&height=300", "300x300", "300x300"),
        ("thumbnail?width=2000", "2000x1333", "2000x1333"),
        ("enlarge?width=2000&height=2000", "2000x2000", "2000x2000"),
        ("enlarge?width=2000&height=2000&nocrop=true", "2000x1333", "2000x1333"),
    ] {
        let plan = plan(Size::new(1200, 800), false, &request(url).unwrap().options);
        assert_eq!(plan.size.to_string(), size, "{url}");
        assert_eq!(plan.resample.size.to_string(), picture, "{url}");
    }
}

#[test]
fn a_pipeline_gives_what_its_steps_would_one_after_another() {
    let json = r#"[
        {"operation":"extract","params":{"left":3,"top":2,"areawidth":20,"areaheight":"11"}},
        {"operation":"rotate","params":{"rotate":90}},
        {"operation":"extract","params":{"areawidth":99,"areaheight":9},"ignore_failure":true},
        {"operation":"crop","params":{"height":8,"gravity":"south"}},
        {"operation":"flip"}
    ]"#;
    let source = noise(Size::new(31, 17), 1);
    let mut stepwise = source.clone();
    for step in ["crop=3,2,20,11", "rotate=90", "crop=0,12,11,8", "flip=horizontal"] {
        stepwise = render(&stepwise, &testing::options(step));
    }
    let at_once = request(&format!("pipeline?operations={json}")).unwrap();
    assert_eq!(render(&source, &at_once.options), stepwise);
}

#[test]
fn a_pipeline_is_read_as_go_reads_json() {
    for json in [
        r#"[{"Operation":"resize","PARAMS":{"width":300},"Ignore_Failure":false}]"#,
        r#"[{"operation":"resize","params":{"width":300,"Width":9,"Height":9}}]"#,
        r#"[{"operation":"flip","Operation":"resize","params":{"width":300},"params":{"quality":9}}]"#,
        r#"[{"operation":"resize","operation":null,"params":{"width":300},"ignore_failure":null}]"#,
        r#"[{"operation":"resize","params":{"width":300}}] and more"#,
    ] {
        let options = request(&format!("pipeline?operations={json}")).unwrap().options;
        assert_eq!(plan(Size::new(1200, 800), false, &options).size, Size::new(300, 200), "{json}");
    }
}

#[test]
fn what_is_not_carried_out_is_refused_by_name() {
    for (url, name) in [
        ("resize?width=9&speed=3", "speed"),
        ("resize?width=9&extend=mirror", "extend"),
        ("resize?width=9&type=tiff", "Unsupported output image format"),
        ("fit?width=9", "Missing required params: height, width"),
        (r#"pipeline?operations=[{"operation":"zoom","ignore_failure":true}]"#, "zoom"),
    ] {
        assert!(request(url).unwrap_err().detail.contains(name), "{url}");
    }
}
