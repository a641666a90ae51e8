//! In the helper process: measures or draws one page. It opens no file and no URL, and runs no script.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro::hayro_interpret::util::TransformExt;
use hayro::hayro_interpret::{InterpreterSettings, InterpreterWarning};
use hayro::hayro_syntax::page::Page;
use hayro::hayro_syntax::{LoadPdfError, Pdf};
use hayro::kurbo::Affine;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::vello_cpu::{Pixmap, RasterizerSettings, RenderContext, Resources, TargetInit};
use hayro::{RenderCache, RenderSettings};

use super::inspect::{has_lost_content, is_cut_off, largest_picture_bytes};
use super::message::{Answer, Task};
use crate::codec::Wishes;
use crate::codec::drawing::Axis;
use crate::codec::helper::{Answers, call_decoder};
use crate::model::{Channels, Error, ErrorKind, Pixels, Result, Size, View, round_half_up};

/// The library counts pixels in 16 bits, and rounds them up to whole tiles.
const LONGEST_SIDE: u32 = 65_000;

pub fn answer(task: &Task, file: &[u8], answers: Answers<'_, Answer>) -> Result<()> {
    let document = open(file)?;
    let pages = document.pages();
    if pages.is_empty() {
        return Err(Error::broken("the PDF has no page"));
    }
    Wishes { page: task.page, ..Wishes::default() }.check_page(pages.len() as u32)?;
    let page = &pages[task.page as usize - 1];
    let (width, height) = call_decoder(|| page.render_dimensions());
    let size = Size::new(round_half_up(width.into()), round_half_up(height.into()));
    let samples = match task.draw {
        Some(view) => draw(page, view)?,
        None => Vec::new(),
    };
    let picture_bytes = call_decoder(|| largest_picture_bytes(page));
    answers(Answer { size, pages: pages.len() as u32, picture_bytes }, &samples);
    Ok(())
}

/// A document that only restricts printing or copying has an empty password, and opens.
fn open(file: &[u8]) -> Result<Pdf> {
    if is_cut_off(file) {
        return Err(Error::broken("the PDF ends before its trailer"));
    }
    call_decoder(|| Pdf::new(file.to_vec())).map_err(|error| match error {
        LoadPdfError::Decryption(_) => {
            Error::new(ErrorKind::BrokenImage, "The PDF is encrypted. Save a copy without a password, and send that.")
        }
        LoadPdfError::Invalid => Error::broken("the PDF's structure cannot be read"),
    })
}

fn draw(page: &Page<'_>, View { window, size }: View) -> Result<Vec<u8>> {
    if size.longest_side() > LONGEST_SIDE {
        let detail = format!("The page would be drawn at {size}, and the most is {LONGEST_SIDE} a side. Ask for less.");
        return Err(Error::new(ErrorKind::TooLarge, detail));
    }
    if call_decoder(|| has_lost_content(page)) {
        return Err(Error::broken("the content of the PDF's page cannot be read"));
    }
    let (width, height) = page.render_dimensions();
    let x = Axis::new(width, window.x, window.width, size.width);
    let y = Axis::new(height, window.y, window.height, size.height);
    let to_canvas = Affine::new([x.scale, 0.0, 0.0, y.scale, x.shift, y.shift].map(f64::from));

    let lost_a_picture = Arc::new(AtomicBool::new(false));
    let settings = noting_lost_pictures(Arc::clone(&lost_a_picture));
    let pixmap = call_decoder(|| paint(page, &settings, to_canvas, size));
    if lost_a_picture.load(Ordering::Relaxed) {
        return Err(Error::broken("a picture on the PDF's page cannot be read"));
    }
    Ok(Pixels::from_rgba(size, pixmap.data_as_u8_slice(), Channels::Rgb).data)
}

fn noting_lost_pictures(flag: Arc<AtomicBool>) -> InterpreterSettings {
    let note = move |warning| {
        if matches!(warning, InterpreterWarning::ImageDecodeFailure) {
            flag.store(true, Ordering::Relaxed);
        }
    };
    InterpreterSettings { warning_sink: Arc::new(note), ..InterpreterSettings::default() }
}

fn paint(page: &Page<'_>, settings: &InterpreterSettings, to_canvas: Affine, size: Size) -> Pixmap {
    let transform = to_canvas * page.initial_transform(true).to_kurbo();
    let mut context = RenderContext::new(size.width as u16, size.height as u16);
    hayro::render_into(page, &RenderCache::new(), settings, &RenderSettings::default(), &mut context, transform);
    context.flush();
    let mut pixmap = Pixmap::new(context.width(), context.height());
    let on_white = RasterizerSettings { target_init: TargetInit::Clear(WHITE), ..RasterizerSettings::default() };
    context.render_with(&mut pixmap, &mut Resources::default(), on_white);
    pixmap
}
