//! Describes a JPEG to the decoding kernels.

use std::sync::Arc;

use bytemuck::Zeroable;
use bytes::Bytes;

use super::huffman::{Lookup, as_words, new_second_level};
use super::layout::{self, CHUNK_BYTES, Decode, FAST_BITS, Plane, Report, SPAN_BITS, Span, TABLES_A_SET};
use crate::codec::color::Conversion;
use crate::codec::jpeg::{ColorModel, HuffmanTable, Layout, Structure, native};
use crate::gpu::declined::Declined;
use crate::gpu::runtime::Needs;
use crate::gpu::runtime::layout::{GROUP, Places, words_of};
use crate::model::Size;

/// Kernels read a little past the last chunk and the stream's last word.
const SLACK_WORDS: u64 = 8;
/// Bit positions must fit in a signed word.
const LONGEST_SCAN: u64 = 1 << 27;
/// Decoding a byte of the scan takes about as long as reading this many pixels.
const READS_A_BYTE: u64 = 32;

/// A JPEG that the kernels can decode. Its descriptor lacks only its places in a batch.
pub struct Task {
    /// From the first byte of entropy-coded data to the end of the file; or what the host has skimmed.
    pub(super) scan: Bytes,
    pub(super) descriptor: Decode,
    pub(super) tables: Vec<u32>,
    pub(super) size: Size,
    pub(super) conversion: Option<Arc<Conversion>>,
    work_words: u64,
}

/// Whether all of the picture is in one scan of Huffman codes, with its components in the frame's order.
pub fn is_baseline(jpeg: &Structure) -> bool {
    let in_scan = jpeg.first_scan.parts.iter().map(|part| part.id);
    let in_frame = jpeg.components.iter().map(|component| component.id);
    !jpeg.progressive && !jpeg.arithmetic && !jpeg.lossless && in_scan.eq(in_frame)
}

impl Task {
    /// Prepares to decode a baseline `file` at 1/`reduction` of its size.
    pub fn new(file: &Bytes, jpeg: &Structure, reduction: u32) -> Result<Self, Declined> {
        let mut task = Self { scan: file.slice(jpeg.data_offset..), ..Self::without_data(jpeg, reduction)? };
        task.add_huffman_tables(jpeg).ok_or(Declined::UnusualJpeg)?;
        let quantisers = native::first_quantisers(jpeg).ok_or(Declined::UnusualJpeg)?;
        task.add_color(jpeg, &quantisers).ok_or(Declined::UnusualJpeg)?;
        let scan_bytes = task.scan.len() as u64;
        // A block takes two bits at the least.
        if 4 * scan_bytes < task.descriptor.blocks.into() {
            return Err(Declined::Damaged);
        }
        if scan_bytes >= LONGEST_SCAN {
            return Err(Declined::TooLarge);
        }
        task.place_scratch();
        Ok(task)
    }

    /// One that has only its planes.
    pub(super) fn without_data(jpeg: &Structure, reduction: u32) -> Result<Self, Declined> {
        let mut task = Self {
            scan: Bytes::new(),
            descriptor: Decode::zeroed(),
            tables: Vec::new(),
            size: jpeg.size.in_cells(reduction),
            conversion: jpeg.conversion.clone(),
            work_words: 0,
        };
        task.add_planes(jpeg, reduction).ok_or(Declined::UnusualJpeg)?;
        Ok(task)
    }

    pub fn needs(&self) -> Needs {
        const WORDS_A_BLOCK: u64 = 32;
        let reported_blocks = self.descriptor.reports_coefficients * self.descriptor.blocks;
        Needs {
            // A batch that has both kinds of file lists each once more, among its own kind.
            params: 2 * words_of::<Decode>() + self.tables.len() as u64,
            work: self.work_words,
            results: words_of::<Report>() + u64::from(reported_blocks) * WORDS_A_BLOCK,
            reads: READS_A_BYTE * self.scan.len() as u64,
            ..Needs::default()
        }
    }

    fn add_planes(&mut self, jpeg: &Structure, reduction: u32) -> Option<()> {
        let Layout { mcus, planes, .. } = Layout::new(jpeg, reduction)?;
        let picture = &mut self.descriptor;
        let mut groups = 0;
        for (index, plane) in planes.iter().enumerate() {
            let first_group = groups;
            let first_slot = picture.slots;
            groups += (plane.blocks.area() as u32).div_ceil(GROUP);
            picture.slots += plane.factors.area() as u32;
            *picture.planes.get_mut(index)? = Plane {
                h: plane.factors.width,
                v: plane.factors.height,
                first_slot,
                blocks_across: plane.blocks.width,
                blocks_down: plane.blocks.height,
                block_width: plane.block.width,
                block_height: plane.block.height,
                width: plane.samples.width,
                height: plane.samples.height,
                stretch_x: plane.stretch.width,
                stretch_y: plane.stretch.height,
                coded_width: plane.coded.width,
                coded_height: plane.coded.height,
                first_group,
                end_group: groups,
                ..Plane::zeroed()
            };
            for slot in first_slot..picture.slots {
                picture.component_of_slot |= (index as u32) << (2 * slot);
            }
        }
        for absent in &mut picture.planes[jpeg.components.len()..] {
            absent.end_group = groups;
        }
        let mcu_count = mcus.width * mcus.height;
        let interval = if jpeg.tables.restart_interval == 0 { mcu_count } else { jpeg.tables.restart_interval };
        picture.mcus_across = mcus.width;
        picture.blocks = mcu_count * picture.slots;
        picture.segments = mcu_count.div_ceil(interval);
        picture.segment_blocks = interval * picture.slots;
        Some(())
    }

    fn add_huffman_tables(&mut self, jpeg: &Structure) -> Option<()> {
        let picture = &mut self.descriptor;
        // Tables are told apart by content: the stream says nothing of a slot whose tables are like its neighbour's.
        let mut sets: Vec<[&HuffmanTable; 2]> = Vec::new();
        let mut slots = Vec::new();
        for (part, plane) in jpeg.first_scan.parts.iter().zip(&mut picture.planes) {
            let wanted = [jpeg.tables.dc.get(part.dc_table)?.as_ref()?, jpeg.tables.ac.get(part.ac_table)?.as_ref()?];
            if !sets.contains(&wanted) {
                sets.push(wanted);
            }
            let set = sets.iter().position(|known| *known == wanted).filter(|&set| set < 2)?;
            plane.ac_table = set as u32 * TABLES_A_SET + 1;
            slots.extend(std::iter::repeat_n(set, (plane.h * plane.v) as usize));
        }
        let mut second_level = new_second_level();
        let mut flat_bits = Vec::new();
        self.tables.reserve(6 << FAST_BITS);
        for [dc, ac] in sets {
            let dc = Lookup::new(dc, false, &mut second_level)?;
            let ac = Lookup::new(ac, true, &mut second_level)?;
            for table in [&dc.fast, &ac.fast, &ac.hasty()] {
                self.tables.extend(as_words(table));
            }
            flat_bits.push(dc.bits_of_nothing.zip(ac.bits_of_nothing).map(|(dc, ac)| dc + ac));
        }
        self.tables.resize((TABLES_A_SET << FAST_BITS) as usize, 0);
        self.tables.extend(as_words(&second_level));

        let period = (1..=slots.len()).find(|&period| slots.chunks(period).all(|run| *run == slots[..period]))?;
        picture.cycle = slots[..period].iter().rev().fold(1, |cycle, &set| cycle << 1 | set as u32);
        let flat_period = slots[..period].iter().map(|&set| flat_bits[set]).sum::<Option<u32>>();
        picture.flat_period = flat_period.filter(|&bits| bits <= layout::LONGEST_FLAT_PERIOD).unwrap_or(0);
        Some(())
    }

    pub(super) fn add_color(&mut self, jpeg: &Structure, quantisers: &[[f32; 64]]) -> Option<()> {
        self.descriptor.color_model = match jpeg.color_model {
            ColorModel::Grey => layout::MODEL_GREY,
            ColorModel::YCbCr => layout::MODEL_YCBCR,
            ColorModel::Rgb => layout::MODEL_RGB,
            ColorModel::Cmyk => return None,
        };
        for (steps, plane) in quantisers.iter().zip(&mut self.descriptor.planes) {
            plane.quantisers = self.tables.len() as u32;
            self.tables.extend(steps.map(f32::to_bits));
        }
        // The picture stays in its own colours until it has been scaled, and kernels apply only matrix profiles.
        jpeg.conversion.as_ref().is_none_or(|conversion| conversion.matrix().is_some()).then_some(())
    }

    pub(super) fn place_scratch(&mut self) {
        let mut work = Places::default();
        if self.descriptor.scan_count > 0 {
            self.descriptor.raw = work.take(self.scan.len().div_ceil(4) as u64);
        } else {
            self.place_spans(&mut work);
        }
        for plane in &mut self.descriptor.planes {
            let samples = Size::new(plane.blocks_across * plane.block_width, plane.blocks_down * plane.block_height);
            plane.samples = work.take(samples.area().div_ceil(4));
        }
        self.work_words = work.words;
    }

    fn place_spans(&mut self, work: &mut Places) {
        let picture = &mut self.descriptor;
        picture.raw_bytes = self.scan.len() as u32;
        picture.chunks = picture.raw_bytes.div_ceil(CHUNK_BYTES);
        let chunks = u64::from(picture.chunks);
        let groups = u64::from(span_groups(picture));
        let stream_words = chunks * u64::from(CHUNK_BYTES / 4) + SLACK_WORDS;
        let spans = groups * u64::from(GROUP);
        picture.raw = work.take(stream_words);
        picture.stream = work.take(stream_words);
        picture.tallies = work.take(chunks);
        picture.places = work.take(2 * chunks);
        picture.segment_ends = work.take(picture.segments.into());
        picture.spans = work.take(spans * words_of::<Span>());
        picture.flat_runs = work.take(spans);
        picture.group_blocks = work.take(groups);
        picture.span_dc = work.take(4 * spans);
        picture.group_dc = work.take(4 * groups);
        picture.records = work.take(2 * u64::from(picture.blocks));
    }

    /// Whether a filter can read the planes as they are.
    pub(super) fn has_plain_planes(&self) -> bool {
        let Decode { color_model, planes, .. } = &self.descriptor;
        *color_model == layout::MODEL_YCBCR && planes.iter().all(|plane| plane.stretch_x * plane.stretch_y == 1)
    }
}

/// The work-groups that `settle` and `locate` need at the most.
pub(super) fn span_groups(picture: &Decode) -> u32 {
    picture.raw_bytes.div_ceil(GROUP * SPAN_BITS / 8)
}
