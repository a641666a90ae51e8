use super::boxes::{Candidate, Grid, MOST_FACES, decode, suppress};
use super::input::Input;
use super::{Detector, shapes};
use crate::model::{Channels, Pixels, Size, Window};

const PICTURE: Size = Size::new(64, 32);

fn square(x: f64, y: f64, side: f64) -> Window {
    Window { x, y, width: side, height: side }
}

/// Four cells by two, of 16 pixels. Only the third of the second row has an object.
fn grid(class: f32, object: f32, numbers: [f32; 4]) -> Grid {
    let mut objects = vec![0.0; 8];
    objects[6] = object;
    Grid { stride: 16, columns: 4, classes: vec![class; 8], objects, boxes: numbers.repeat(8) }
}

fn windows(grid: &Grid, reduction: u32, picture: Size) -> Vec<Window> {
    decode(grid, reduction, picture).iter().map(|candidate| candidate.window).collect()
}

/// A delimited field of Protocol Buffers, of less than 128 bytes.
fn field(number: u8, body: &[u8]) -> Vec<u8> {
    let mut bytes = vec![(number << 3) | 2, body.len() as u8];
    bytes.extend_from_slice(body);
    bytes
}

/// A model that hands back its input, whose type stands in the field of the given number.
fn idle_model(type_field: u8) -> Vec<u8> {
    let value = [field(1, b"x"), field(type_field, &field(1, &[8, 1]))].concat();
    let graph = [field(2, b"idle"), field(11, &value), field(12, &value)].concat();
    [vec![8, 6], field(2, b"maker"), field(7, &graph)].concat()
}

#[test]
fn a_box_counts_from_its_cell_and_grows_with_the_reduction() {
    let grid = grid(0.9, 0.9, [0.5, 0.25, 0.0, 0.0]);
    assert_eq!(windows(&grid, 1, PICTURE), [square(32.0, 12.0, 16.0)]);
    assert_eq!(windows(&grid, 4, PICTURE.scaled(4.0)), [square(128.0, 48.0, 64.0)]);
}

#[test]
fn the_score_is_the_geometric_mean_of_class_and_object() {
    assert_eq!(windows(&grid(1.0, 0.6, [0.0; 4]), 1, PICTURE).len(), 1);
    assert!(windows(&grid(0.6, 0.6, [0.0; 4]), 1, PICTURE).is_empty());
}

#[test]
fn a_box_is_cut_to_the_picture() {
    let whole = Window { x: 0.0, y: 0.0, width: 64.0, height: 32.0 };
    assert_eq!(windows(&grid(1.0, 1.0, [0.0, 0.0, 5.0, f32::INFINITY]), 1, PICTURE), [whole]);
}

#[test]
fn boxes_in_the_padding_and_boxes_that_are_no_numbers_are_dropped() {
    assert!(windows(&grid(1.0, 1.0, [0.0; 4]), 1, Size::new(20, 32)).is_empty());
    assert!(windows(&grid(1.0, 1.0, [f32::NAN; 4]), 1, PICTURE).is_empty());
    assert!(windows(&grid(f32::NAN, 1.0, [0.0; 4]), 1, PICTURE).is_empty());
}

#[test]
fn each_face_keeps_its_surest_box() {
    let face = Candidate { window: square(0.0, 0.0, 100.0), score: 0.9 };
    let again = Candidate { window: square(10.0, 5.0, 100.0), score: 0.8 };
    let part = Candidate { window: square(20.0, 20.0, 20.0), score: 0.75 };
    let neighbour = Candidate { window: square(80.0, 0.0, 100.0), score: 0.95 };
    assert_eq!(suppress(vec![part, again, face, neighbour]), [neighbour.window, face.window]);
}

#[test]
fn of_a_crowd_the_surest_are_kept() {
    let person = |at: u16| Candidate { window: square(f64::from(at) * 20.0, 0.0, 10.0), score: f32::from(at) / 300.0 };
    let faces = suppress((0..300).map(person).collect());
    assert_eq!(faces.len(), MOST_FACES);
    assert_eq!(faces[0], person(299).window);
}

#[test]
fn the_input_is_blue_first_and_padded_with_black() {
    let input = Input::new(&Pixels::from_fn(Size::new(33, 2), Channels::Rgb, |_, _| [10, 20, 30, 255]), 1);
    assert_eq!(input.size, Size::new(64, 32));
    for (plane, level) in input.planes.chunks(64 * 32).zip([30.0, 20.0, 10.0]) {
        assert_eq!([plane[64 + 32], plane[64 + 33], plane[2 * 64]], [level, 0.0, 0.0]);
    }
}

#[test]
fn a_reduced_input_has_means_and_hides_what_is_transparent() {
    let colors = [[0, 0, 0, 255], [100, 100, 100, 255], [255, 255, 255, 0]];
    let picture = Pixels::from_fn(Size::new(3, 1), Channels::Rgba, |x, _| colors[x as usize]);
    assert_eq!(Input::new(&picture, 2).planes[..3], [50.0, 128.0, 0.0]);
}

#[test]
fn only_the_types_of_values_are_hidden() {
    assert_eq!(shapes::undeclared(&idle_model(2)), Some(idle_model(15)));
}

#[test]
fn what_is_not_a_yunet_is_named() {
    let model = idle_model(2);
    let refusal = |file: &[u8]| Detector::load(file).unwrap_err();
    assert!(refusal(b"").contains("not an ONNX model"));
    assert!(refusal(b"<!DOCTYPE html>").contains("not an ONNX model"));
    assert!(refusal(b"version https://git-lfs.github.com/spec/v1\n").contains("Git LFS pointer"));
    assert!(refusal(&model[..model.len() - 1]).contains("cut off"));
    assert!(refusal(&model).contains("no output cls_8"));
}
