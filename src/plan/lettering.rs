//! Shapes text with the system's fonts, breaks it into lines, and draws its glyphs.

use std::sync::LazyLock;

use cosmic_text::{Align, Attrs, Buffer, Family, FontSystem, Metrics, Shaping, SwashCache, SwashContent, SwashImage};
use parking_lot::Mutex;

use crate::model::{Color, Pixels};

/// In ems. It leaves room for the marks of Arabic and Indic scripts.
const LINE_HEIGHT: f32 = 1.35;
/// What it lacks, or all if it is not installed, comes from other fonts.
const FIRST_CHOICE: Family<'_> = Family::Name("Noto Sans");

/// Listed when text is first asked for.
static FONTS: LazyLock<Mutex<FontSystem>> = LazyLock::new(|| Mutex::new(FontSystem::new()));
static HAS_FONTS: LazyLock<bool> = LazyLock::new(|| !FONTS.lock().db().is_empty());

pub fn has_fonts() -> bool {
    *HAS_FONTS
}

/// Lines of shaped text.
pub struct Block {
    lines: Buffer,
    /// Where the leftmost glyph begins on its line.
    left: f32,
    pub width: f32,
    pub height: f32,
}

impl Block {
    /// `size` is the em in pixels. Lines that are shorter than the longest are aligned as `share_x` says.
    pub fn new(text: &str, size: f32, most_width: f32, share_x: f64) -> Self {
        let align = match share_x {
            ..0.25 => Align::Left,
            0.75.. => Align::Right,
            _ => Align::Center,
        };
        let mut lines = Buffer::new_empty(Metrics::new(size, LINE_HEIGHT * size));
        lines.set_size(Some(most_width), None);
        let mut fonts = FONTS.lock();
        let text = covered(&printable(text), &mut fonts);
        lines.set_text(&text, &Attrs::new().family(FIRST_CHOICE), Shaping::Advanced, Some(align));
        lines.shape_until_scroll(&mut fonts, false);
        drop(fonts);

        let glyphs = || lines.layout_runs().flat_map(|line| line.glyphs);
        let left = glyphs().map(|glyph| glyph.x).reduce(f32::min).unwrap_or(0.0);
        let right = glyphs().map(|glyph| glyph.x + glyph.w).fold(left, f32::max);
        let height = lines.layout_runs().map(|line| line.line_height).sum();
        Self { lines, left, width: right - left, height }
    }

    /// Draws it on an RGBA picture, with its top left corner at `x`, `y`. Emoji keep their own colours.
    pub fn draw(&self, picture: &mut Pixels, x: f32, y: f32, color: Color) {
        let mut rasteriser = SwashCache::new();
        let bottom = picture.size.height as f32;
        for line in self.lines.layout_runs().take_while(|line| y + line.line_top < bottom) {
            for glyph in line.glyphs {
                let placed = glyph.physical((x - self.left, y + line.line_y), 1.0);
                let image = rasteriser.get_image_uncached(&mut FONTS.lock(), placed.cache_key);
                if let Some(image) = image {
                    paint(picture, &image, placed.x, placed.y, color);
                }
            }
        }
    }
}

/// Every kind of line break becomes the usual one, a tab a space, and other control characters are left out.
fn printable(text: &str) -> String {
    let letter_for = |letter: char| match letter {
        '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => Some('\n'),
        '\t' => Some(' '),
        _ => (!letter.is_control()).then_some(letter),
    };
    text.replace("\r\n", "\n").chars().filter_map(letter_for).collect()
}

/// Replaces the characters that no font has. For each of those, the library would shape its word with every font in turn.
fn covered(text: &str, fonts: &mut FontSystem) -> String {
    /// Before these, fonts lack only marks that are not drawn. So it is with the selectors and tags of emoji.
    const IDEOGRAPHS_BEGIN: char = '\u{2E80}';
    let needs_a_glyph = |letter: char| {
        letter >= IDEOGRAPHS_BEGIN
            && !matches!(letter, '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{E0000}'..='\u{E01EF}')
    };
    let mut missing: Vec<char> = text.chars().filter(|&letter| needs_a_glyph(letter)).collect();
    let faces: Vec<_> = fonts.db().faces().map(|face| (face.id, face.weight)).collect();
    for (id, weight) in faces {
        if !missing.is_empty()
            && let Some(font) = fonts.get_font(id, weight)
        {
            let glyphs = font.as_swash().charmap();
            missing.retain(|&letter| glyphs.map(letter) == 0);
        }
    }
    text.replace(&missing[..], "\u{FFFD}")
}

/// Paints a glyph whose origin lies at `x`, `y`, as far as it is on the picture.
fn paint(picture: &mut Pixels, glyph: &SwashImage, x: i32, y: i32, color: Color) {
    let Color([red, green, blue, _]) = color;
    let glyph_color = |index: usize| match glyph.content {
        SwashContent::Mask => Color([red, green, blue, glyph.data[index]]),
        SwashContent::Color | SwashContent::SubpixelMask => Color(glyph.data.as_chunks::<4>().0[index]),
    };
    let left = x + glyph.placement.left;
    let top = y - glyph.placement.top;
    let glyph_width = glyph.placement.width as i32;
    let width = picture.size.width as i32;
    let rows = top.max(0)..(top + glyph.placement.height as i32).min(picture.size.height as i32);
    let columns = left.max(0)..(left + glyph_width).min(width);
    let pixels = picture.data.as_chunks_mut::<4>().0;
    for row in rows {
        for column in columns.clone() {
            let ink = glyph_color(((row - top) * glyph_width + column - left) as usize);
            if ink.alpha() > 0 {
                let pixel = &mut pixels[row as usize * width as usize + column as usize];
                *pixel = ink.over(Color(*pixel), 1.0).0;
            }
        }
    }
}
