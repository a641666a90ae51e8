//! Decodes lossless JPEG with Huffman codes (T.81 annex H), which libjpeg does not read.

mod plane;
mod predictor;
mod scan;

use plane::Plane;
use scan::Scan;

use super::ending::Ending;
use super::markers::{Markers, malformed};
use super::native::color::to_rgb;
use super::native::next_scan;
use super::{ColorModel, Layout, Structure};
use crate::codec::Decoding;
use crate::codec::color::Model;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Error, Result};

/// Decodes the job's view, at 8 bits a sample. A reduced view has the means of the pixels that it covers.
pub fn decode(job: Decoding<'_>, jpeg: &Structure) -> Result<Raster> {
    let layout = Layout::new(jpeg, 1).ok_or_else(|| malformed("frame header"))?;
    let mut planes: Vec<_> = (0..layout.planes.len()).map(|component| Plane::new(jpeg, &layout, component)).collect();
    read_scans(job, jpeg, &mut planes)?;
    join(job, jpeg, &planes)
}

/// Each component is in one scan.
fn read_scans(job: Decoding<'_>, jpeg: &Structure, planes: &mut [Plane]) -> Result<()> {
    let ending = Ending::find(job.bytes, jpeg);
    let mut markers = Markers::resume(ending.data, jpeg.data_offset);
    let mut tables = jpeg.tables.clone();
    let mut header = jpeg.first_scan.clone();
    loop {
        let mut scan = Scan::open(jpeg, planes, &tables, &header, &ending.data[markers.at..])?;
        let earliest_cut = ending.earliest_cut(jpeg, scan.rows(), job.salvage);
        for row in 0..scan.rows() {
            job.cancel.check()?;
            if scan.read_row(row, planes).is_some() {
                continue;
            }
            if !scan.has_run_out() {
                return Err(malformed("scan"));
            }
            if earliest_cut.is_none_or(|earliest| row < earliest) {
                return Err(Error::broken("its JPEG data ends early"));
            }
            job.salvage.note();
            return Ok(());
        }
        if planes.iter().all(Plane::has_begun) {
            return Ok(());
        }
        match next_scan(&mut markers, &mut tables) {
            Some(next) => header = next,
            None if jpeg.scans.are_missing => return Ok(()),
            None => return Err(malformed("scan header")),
        }
    }
}

/// Makes grey or RGB pixels of the planes.
fn join(job: Decoding<'_>, jpeg: &Structure, planes: &[Plane]) -> Result<Raster> {
    let size = job.view.size;
    let reduction = job.view.reduction();
    let model = if jpeg.color_model == ColorModel::Grey { Model::Grey } else { Model::Rgb };
    let stride = size.width as usize * model.channels();
    let mut data = vec![0; stride * size.height as usize];
    for (y, to) in (0..size.height).zip(data.chunks_exact_mut(stride)) {
        job.cancel.check()?;
        let rows: Vec<_> = planes.iter().map(|plane| plane.means(jpeg.size, reduction, y)).collect();
        if let [first, second, third] = rows.as_slice() {
            let channels = [first.as_slice(), second.as_slice(), third.as_slice()];
            to_rgb(jpeg.color_model, channels, to.as_chunks_mut::<3>().0);
        } else {
            to.copy_from_slice(&rows[0]);
        }
    }
    Ok(Raster { size, model, alpha: Alpha::None, samples: Samples::Eight(data) })
}
