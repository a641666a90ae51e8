//! What a JPEG file states up to its first scan.

mod frame;
mod scans;
mod segments;

use std::sync::Arc;

use frame::{Component, Frame};
use segments::Segments;

use super::markers::Markers;
use super::scan_header::ScanHeader;
use super::tables::Tables;
use crate::codec::color::{self, Conversion};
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
    /// Whether it has Adobe's marker.
    pub adobe: bool,
    pub color_model: ColorModel,
    pub has_profile: bool,
    pub conversion: Option<Arc<Conversion>>,
    pub tables: Tables,
    pub first_scan: ScanHeader,
    /// Where the first scan's entropy-coded data begins.
    pub data_offset: usize,
}

impl Structure {
    /// Returns the EXIF block too.
    pub fn read<'a>(bytes: &'a [u8], limits: &Limits) -> Result<(Self, Option<&'a [u8]>)> {
        let mut markers = Markers::new(bytes);
        let segments = Segments::read(&mut markers)?;
        let (marker, content) = segments.frame_header.ok_or_else(|| Error::broken("it has no JPEG frame header"))?;
        let frame = Frame::read(marker, content)?;
        limits.check_source(frame.size, 1)?;

        let profile = segments.profile();
        let structure = Self {
            size: frame.size,
            progressive: frame.progressive,
            arithmetic: frame.arithmetic,
            adobe: segments.adobe_transform.is_some(),
            color_model: color_model(&frame.components, segments.jfif, segments.adobe_transform),
            has_profile: !profile.is_empty(),
            conversion: conversion(&profile, frame.components.len()),
            components: frame.components,
            tables: segments.tables,
            first_scan: ScanHeader::read(segments.scan_header)?,
            data_offset: markers.at,
        };
        if structure.has_several_scans() {
            scans::check(&structure, segments.scan_header, markers, limits)?;
        }
        Ok((structure, segments.exif))
    }

    /// The index of the first component with this id.
    pub fn component(&self, id: u8) -> Option<usize> {
        self.components.iter().position(|component| component.id == id)
    }

    pub fn has_several_scans(&self) -> bool {
        self.progressive || self.first_scan.parts.len() < self.components.len()
    }
}

/// A profile for another number of components is ignored.
fn conversion(profile: &[u8], components: usize) -> Option<Arc<Conversion>> {
    if profile.is_empty() {
        return None;
    }
    color::from_icc(profile).filter(|conversion| conversion.model().channels() == components)
}

/// The file does not say; this is the guess that libjpeg makes.
fn color_model(components: &[Component], jfif: bool, adobe_transform: Option<u8>) -> ColorModel {
    const NO_TRANSFORM: u8 = 0;
    match components {
        [_] => ColorModel::Grey,
        [first, second, third] => {
            let seems_rgb = match adobe_transform {
                Some(transform) => transform == NO_TRANSFORM,
                None => [first.id, second.id, third.id] == *b"RGB",
            };
            if seems_rgb && !jfif { ColorModel::Rgb } else { ColorModel::YCbCr }
        }
        _ => ColorModel::Cmyk,
    }
}

fn not_read(kind: &str) -> Error {
    Error::unsupported(format!("{kind} JPEG is not read. Save it as an ordinary JPEG."))
}
