use super::place_with_faces;
use crate::model::{Channels, Framing, Pixels, Point, Rect, Shift, Size, Window};

const WIDE: Size = Size::new(480, 160);
const TALL: Size = Size::new(160, 480);
const WALL: [u8; 4] = [110, 120, 135, 255];
const SKINS: [[u8; 4]; 4] = [[62, 42, 34, 255], [120, 78, 56, 255], [200, 145, 115, 255], [240, 195, 175, 255]];

/// A window of 160x160 in an `area`, not scaled.
fn framing(area: Size) -> Framing {
    let size = Size::new(160, 160);
    let window = Rect::whole(size).into();
    Framing { area: Rect::whole(area), window, size, canvas: size, at: Point::default(), mark_shift: Shift::default() }
}

fn square(x: f64, y: f64, side: f64) -> Window {
    Window { x, y, width: side, height: side }
}

fn holds(outer: Window, inner: Window) -> bool {
    let across = outer.x <= inner.x && inner.x + inner.width <= outer.x + outer.width;
    let down = outer.y <= inner.y && inner.y + inner.height <= outer.y + outer.height;
    across && down
}

fn covers(window: Window, x: u32, y: u32) -> bool {
    holds(window, square(f64::from(x), f64::from(y), 1.0))
}

/// A wall, with a chequered patch that has all the edges.
fn scene(size: Size, patch: Window) -> Pixels {
    Pixels::from_fn(size, Channels::Rgb, |x, y| {
        let is_dark = covers(patch, x, y) && (x / 6 + y / 6).is_multiple_of(2);
        if is_dark { [40, 60, 80, 255] } else { WALL }
    })
}

fn wall(size: Size) -> Pixels {
    scene(size, square(0.0, 0.0, 0.0))
}

/// Draws a face with two eyes.
fn with_face(picture: &Pixels, face: Window, skin: [u8; 4]) -> Pixels {
    let eye = |share: f64| square(face.x + share * face.width, face.y + 0.3 * face.height, 0.15 * face.width);
    Pixels::from_fn(picture.size, Channels::Rgb, |x, y| {
        if covers(eye(0.2), x, y) || covers(eye(0.65), x, y) {
            [15, 15, 15, 255]
        } else if covers(face, x, y) {
            skin
        } else {
            picture.get(x, y)
        }
    })
}

fn place(framing: &Framing, survey: &Pixels) -> Window {
    place_with_faces(framing, survey, &[])
}

fn among(size: Size, faces: &[Window]) -> Window {
    place_with_faces(&framing(size), &wall(size), faces)
}

#[test]
fn a_flat_picture_is_cut_in_the_middle() {
    assert_eq!(place(&framing(WIDE), &wall(WIDE)), square(160.0, 0.0, 160.0));
    assert_eq!(place(&framing(TALL), &wall(Size::new(1, 3))), square(0.0, 160.0, 160.0));
}

#[test]
fn without_skin_the_detail_is_kept() {
    let patch = square(350.0, 30.0, 100.0);
    assert!(holds(place(&framing(WIDE), &scene(WIDE, patch)), patch));
}

#[test]
fn skin_of_every_shade_outweighs_detail() {
    let face = Window { x: 50.0, y: 40.0, width: 60.0, height: 75.0 };
    for skin in SKINS {
        let picture = with_face(&scene(TALL, square(10.0, 320.0, 140.0)), face, skin);
        assert!(holds(place(&framing(TALL), &picture), face), "{skin:?}");
    }
}

#[test]
fn a_face_outweighs_a_wide_stretch_of_its_own_colour() {
    let face = Window { x: 50.0, y: 40.0, width: 60.0, height: 75.0 };
    let beach = Pixels::from_fn(TALL, Channels::Rgb, |_, y| if y > 280 { SKINS[2] } else { WALL });
    assert!(holds(place(&framing(TALL), &with_face(&beach, face, SKINS[2])), face));
}

#[test]
fn a_found_face_comes_before_detail_and_gets_headroom() {
    let face = square(60.0, 100.0, 40.0);
    let window = place_with_faces(&framing(TALL), &scene(TALL, square(10.0, 200.0, 140.0)), &[face]);
    assert!(holds(window, square(50.0, 80.0, 60.0)), "{window:?}");
}

#[test]
fn detail_settles_what_the_faces_leave_open() {
    let face = square(220.0, 60.0, 40.0);
    for patch in [square(150.0, 50.0, 60.0), square(270.0, 50.0, 60.0)] {
        let window = place_with_faces(&framing(WIDE), &scene(WIDE, patch), &[face]);
        assert!(holds(window, face.union(patch)), "{window:?}");
    }
}

#[test]
fn faces_at_the_edges_are_kept() {
    for face in [square(0.0, 0.0, 50.0), square(430.0, 110.0, 50.0)] {
        assert!(holds(among(WIDE, &[face]), face));
    }
}

#[test]
fn a_pair_outweighs_a_larger_face_but_not_a_much_larger_one() {
    let pair = [square(10.0, 50.0, 40.0), square(120.0, 50.0, 40.0)];
    assert!(holds(among(WIDE, &[pair[0], pair[1], square(350.0, 20.0, 60.0)]), pair[0].union(pair[1])));
    let large = square(350.0, 20.0, 110.0);
    assert!(holds(among(WIDE, &[pair[0], pair[1], large]), large));
}

#[test]
fn a_face_that_cannot_be_kept_is_left_out_whole() {
    let kept = square(200.0, 40.0, 80.0);
    let other = square(300.0, 40.0, 70.0);
    let window = among(WIDE, &[kept, other]);
    assert!(holds(window, kept) && window.x + window.width <= other.x, "{window:?}");
}

#[test]
fn a_sliced_neighbour_is_better_than_nobody() {
    let row = [square(0.0, 30.0, 100.0), square(100.0, 30.0, 100.0), square(200.0, 30.0, 100.0)];
    let window = among(WIDE, &row);
    assert!(row.iter().any(|&face| holds(window, face)), "{window:?}");
}

#[test]
fn a_face_that_does_not_fit_is_centred() {
    let window = among(TALL, &[Window { x: 0.0, y: 200.0, width: 160.0, height: 240.0 }]);
    assert!((window.y - 240.0).abs() <= 2.0, "{window:?}");
}

#[test]
fn a_window_that_moves_both_ways_keeps_one_face_and_not_the_column_of_one_and_the_row_of_another() {
    let faces = [square(20.0, 400.0, 50.0), square(400.0, 20.0, 50.0)];
    let window = among(Size::new(480, 480), &faces);
    assert!(faces.iter().any(|&face| holds(window, face)), "{window:?}");
}

#[test]
fn faces_are_scaled_from_the_survey_to_the_area() {
    let area = Rect { x: 1000, y: 500, size: WIDE };
    let survey = wall(Size::new(120, 40));
    let window = place_with_faces(&Framing { area, ..framing(WIDE) }, &survey, &[square(100.0, 10.0, 15.0)]);
    assert!(holds(window, square(1400.0, 540.0, 60.0)) && holds(area.into(), window), "{window:?}");
}
