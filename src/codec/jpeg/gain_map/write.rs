//! Joins a result and its gain map, with the labels of both Ultra HDR and ISO 21496-1.

use super::gains::{HDRGM, ISO_VERSIONS};
use super::{GainMap, ISO_PREFIX};
use crate::codec::color::Model;
use crate::codec::jpeg::ColorModel;
use crate::codec::jpeg::libjpeg::{Compression, compress};
use crate::codec::jpeg::markers::{self, Markers, write_segment};
use crate::codec::metadata::xmp::{self, Namespace};
use crate::model::{Pixels, Result};

const CONTAINER: Namespace = Namespace { prefix: "Container", uri: "http://ns.google.com/photos/1.0/container/" };
const ITEM: Namespace = Namespace { prefix: "Item", uri: "http://ns.google.com/photos/1.0/container/item/" };

const INDEX_PREFIX: &[u8] = b"MPF\0";
/// A marker and a length.
const SEGMENT_HEAD_BYTES: usize = 4;
/// CIPA DC-007, section 5.2: a TIFF header, and a directory of the version, the number of pictures and their entries.
const INDEX_DIRECTORY: &[u8] = b"MM\0\x2A\0\0\0\x08\0\x03\
    \xB0\x00\0\x07\0\0\0\x040100\
    \xB0\x01\0\x04\0\0\0\x01\0\0\0\x02\
    \xB0\x02\0\x07\0\0\0\x20\0\0\0\x32\
    \0\0\0\0";
const ENTRIES_BYTES: usize = 32;
const PRIMARY_PICTURE: u32 = 0x03_0000;

/// A result's gain map, as it will stand in the file.
pub struct EncodedMap(pub Vec<u8>);

impl GainMap {
    /// `pixels` are this map, scaled to suit a result. Readers take three components for colours, so a grey map keeps its one.
    pub fn encode(&self, pixels: &Pixels, quality: u8) -> Result<Vec<u8>> {
        let model = if self.header.model == Model::Grey { ColorModel::Grey } else { ColorModel::YCbCr };
        let mut file = compress(pixels, Compression { model, ..Compression::new(quality, (1, 1)) }, None)?;
        let mut segments = Vec::new();
        write_segment(&mut segments, markers::APP1, &[xmp::JPEG_PREFIX, xmp::packet(&self.gains.to_xmp()).as_bytes()]);
        write_segment(&mut segments, markers::APP2, &[ISO_PREFIX, &self.gains.to_iso()]);
        if let Some(profile) = &self.profile_segment {
            write_segment(&mut segments, markers::APP2, &[markers::ICC_PREFIX, profile]);
        }
        let at = after_application_segments(&file);
        file.splice(at..at, segments);
        Ok(file)
    }
}

impl EncodedMap {
    /// The `rdf:Description` that announces it in the result's XMP.
    pub fn announcement(&self) -> String {
        let item = |attributes: &str| {
            format!(
                r#"<rdf:li rdf:parseType="Resource"><Container:Item {attributes} Item:Mime="image/jpeg"/></rdf:li>"#
            )
        };
        let primary = item(r#"Item:Semantic="Primary""#);
        let map = item(&format!(r#"Item:Semantic="GainMap" Item:Length="{}""#, self.0.len()));
        let declarations = [HDRGM, CONTAINER, ITEM].map(Namespace::declaration).concat();
        let directory = format!("<Container:Directory><rdf:Seq>{primary}{map}</rdf:Seq></Container:Directory>");
        format!(r#"<rdf:Description rdf:about=""{declarations} hdrgm:Version="1.0">{directory}</rdf:Description>"#)
    }

    /// `file` is the result, with the announcement.
    pub fn join(&self, mut file: Vec<u8>) -> Vec<u8> {
        let at = after_application_segments(&file);
        let mut segments = Vec::new();
        write_segment(&mut segments, markers::APP2, &[ISO_PREFIX, &ISO_VERSIONS]);
        // Offsets count from the index's TIFF header.
        let before_directory = segments.len() + SEGMENT_HEAD_BYTES + INDEX_PREFIX.len();
        let primary_bytes = file.len() + before_directory + INDEX_DIRECTORY.len() + ENTRIES_BYTES;
        let map_offset = primary_bytes - at - before_directory;
        // Each entry is a kind, a length, an offset, and the pictures that depend on it.
        let entries = [PRIMARY_PICTURE, primary_bytes as u32, 0, 0, 0, self.0.len() as u32, map_offset as u32, 0];
        let entries = entries.map(u32::to_be_bytes);
        write_segment(&mut segments, markers::APP2, &[INDEX_PREFIX, INDEX_DIRECTORY, entries.as_flattened()]);
        file.splice(at..at, segments);
        file.extend_from_slice(&self.0);
        file
    }
}

fn after_application_segments(file: &[u8]) -> usize {
    let mut markers = Markers::new(file);
    let mut end = markers.at;
    while let Ok(Some((markers::APP0..=markers::APP15, _))) = markers.next() {
        end = markers.at;
    }
    end
}
