//! What a JPEG file's markers state.

mod frame;
mod scans;
mod segments;

use std::sync::Arc;

use frame::{Component, Frame, largest_factors};
use scans::Scans;
use segments::Segments;

use super::markers::Markers;
use super::scan_header::ScanHeader;
use super::tables::Tables;
use crate::codec::color::{self, Conversion};
use crate::codec::metadata::exif;
use crate::model::{Error, Limits, Result, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColorModel {
    Grey,
    YCbCr,
    Rgb,
    Cmyk,
}

#[derive(Debug)]
pub struct Structure {
    pub size: Size,
    pub components: Vec<Component>,
    pub progressive: bool,
    pub arithmetic: bool,
    /// Whether it holds predicted samples (T.81 annex H), and so no blocks of coefficients.
    pub lossless: bool,
    /// The bits of a sample: 8, unless it is lossless.
    pub precision: u32,
    /// Whether it has Adobe's marker.
    pub adobe: bool,
    pub color_model: ColorModel,
    pub has_profile: bool,
    pub conversion: Option<Arc<Conversion>>,
    pub tables: Tables,
    pub first_scan: ScanHeader,
    /// Where the first scan's entropy-coded data begins.
    pub data_offset: usize,
    /// From there to the end of the file.
    pub data_bytes: usize,
    pub scans: Scans,
}

impl Structure {
    /// Returns the EXIF block too.
    pub fn read<'a>(bytes: &'a [u8], limits: &Limits) -> Result<(Self, Option<&'a [u8]>)> {
        let mut markers = Markers::new(bytes);
        let segments = Segments::read(&mut markers)?;
        let (marker, content) = segments.frame_header.ok_or_else(|| Error::broken("it has no JPEG frame header"))?;
        let frame = Frame::read(marker, content)?;
        limits.check_source(frame.size, 1)?;

        let mut structure = Self {
            size: frame.size,
            progressive: frame.progressive,
            arithmetic: frame.arithmetic,
            lossless: frame.lossless,
            precision: frame.precision,
            adobe: segments.adobe_transform.is_some(),
            color_model: color_model(&frame, segments.jfif, segments.adobe_transform),
            has_profile: segments.has_profile(),
            conversion: conversion(&segments, frame.components.len()),
            components: frame.components,
            tables: segments.tables,
            first_scan: ScanHeader::read(segments.scan_header)?,
            data_offset: markers.at,
            data_bytes: bytes.len() - markers.at,
            scans: Scans::default(),
        };
        structure.scans = Scans::survey(&structure, markers, limits)?;
        Ok((structure, segments.exif))
    }

    /// The index of the first component with this id.
    pub fn component(&self, id: u8) -> Option<usize> {
        self.components.iter().position(|component| component.id == id)
    }

    pub fn has_several_scans(&self) -> bool {
        self.progressive || self.first_scan.parts.len() < self.components.len()
    }

    /// How many MCUs of all its components' blocks cover the picture.
    pub(super) fn mcus(&self) -> Size {
        let blocks = self.size.in_cells(8);
        let largest = largest_factors(&self.components);
        Size::new(blocks.width.div_ceil(largest.width), blocks.height.div_ceil(largest.height))
    }
}

/// A profile for another number of components is ignored.
fn conversion(segments: &Segments<'_>, components: usize) -> Option<Arc<Conversion>> {
    let conversion = if segments.has_profile() {
        color::from_icc(&segments.profile()?)
    } else if exif::states_adobe_rgb(segments.exif?) {
        color::adobe_rgb()
    } else {
        None
    };
    conversion.filter(|conversion| conversion.model().channels() == components)
}

/// The file does not say; this is the guess that libjpeg-turbo makes.
fn color_model(frame: &Frame, jfif: bool, adobe_transform: Option<u8>) -> ColorModel {
    const NO_TRANSFORM: u8 = 0;
    match frame.components.as_slice() {
        [_] => ColorModel::Grey,
        [first, second, third] => {
            let seems_rgb = match adobe_transform {
                Some(transform) => transform == NO_TRANSFORM,
                None => frame.lossless || [first.id, second.id, third.id] == *b"RGB",
            };
            if seems_rgb && !jfif { ColorModel::Rgb } else { ColorModel::YCbCr }
        }
        _ => ColorModel::Cmyk,
    }
}

fn not_read(kind: &str) -> Error {
    Error::unsupported(format!("{kind} JPEG is not read. Save it as an ordinary JPEG."))
}
