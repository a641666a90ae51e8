//! Cuts a multipart body into its parts (RFC 2046, 5.1.1), however it arrives, in time linear in its length.

use bytes::{Buf, BytesMut};
use memchr::memmem;

use super::malformed;
use crate::model::Result;

const LINE_END: &[u8] = b"\r\n";
const BLANK_LINE: &[u8] = b"\r\n\r\n";
const DASHES: &[u8] = b"--";
const LONGEST_PREAMBLE: usize = 1 << 20;
const LONGEST_HEAD: usize = 64 << 10;
/// Of a boundary, and of the spaces after one.
pub const LONGEST_LINE: usize = 1000;

pub enum Piece {
    /// The header lines with which a part begins.
    Head(BytesMut),
    /// Some of that part's content, and never nothing.
    Content(BytesMut),
    End,
}

pub struct Splitter {
    /// A line end, two dashes and the boundary.
    delimiter: Vec<u8>,
    unread: BytesMut,
    place: Place,
    preamble_bytes: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Preamble,
    AfterFirstBoundary,
    AfterBoundary,
    /// No blank line begins in the first `searched` bytes.
    Head {
        searched: usize,
    },
    Content,
}

enum Step {
    Found(Piece),
    MoveTo(Place),
    NeedMore,
}

impl Splitter {
    pub fn new(boundary: &str) -> Self {
        let delimiter = [LINE_END, DASHES, boundary.as_bytes()].concat();
        Self { delimiter, unread: BytesMut::new(), place: Place::Preamble, preamble_bytes: 0 }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.unread.extend_from_slice(chunk);
    }

    /// `None` until more has been pushed.
    pub fn next_piece(&mut self) -> Result<Option<Piece>> {
        loop {
            let step = match self.place {
                Place::Preamble => self.skip_preamble()?,
                Place::AfterFirstBoundary | Place::AfterBoundary => self.end_boundary_line()?,
                Place::Head { searched } => self.take_head(searched)?,
                Place::Content => self.take_content(),
            };
            match step {
                Step::Found(piece) => return Ok(Some(piece)),
                Step::MoveTo(place) => self.place = place,
                Step::NeedMore => return Ok(None),
            }
        }
    }

    /// The first boundary needs no line end before it.
    fn skip_preamble(&mut self) -> Result<Step> {
        let opening = &self.delimiter[LINE_END.len()..];
        let found = memmem::find(&self.unread, opening);
        let skipped = match found {
            Some(start) => start + opening.len(),
            None => self.unread.len().saturating_sub(opening.len()),
        };
        self.unread.advance(skipped);
        self.preamble_bytes += skipped;
        if self.preamble_bytes > LONGEST_PREAMBLE {
            return Err(malformed("its first boundary is missing"));
        }
        Ok(if found.is_some() { Step::MoveTo(Place::AfterFirstBoundary) } else { Step::NeedMore })
    }

    /// It leaves the line end, so that even a part without headers has a blank line.
    fn end_boundary_line(&mut self) -> Result<Step> {
        let padding = self.unread.iter().take(LONGEST_LINE).take_while(|&&byte| matches!(byte, b' ' | b'\t')).count();
        let Some(ending) = self.unread.get(padding..padding + LINE_END.len()) else { return Ok(Step::NeedMore) };
        if ending == DASHES {
            Ok(Step::Found(Piece::End))
        } else if ending == LINE_END {
            self.unread.advance(padding);
            Ok(Step::MoveTo(Place::Head { searched: 0 }))
        } else if matches!(self.place, Place::AfterFirstBoundary) {
            // The preamble only mentioned the boundary.
            Ok(Step::MoveTo(Place::Preamble))
        } else {
            Err(malformed("a boundary is not alone on its line"))
        }
    }

    fn take_head(&mut self, searched: usize) -> Result<Step> {
        let length = match memmem::find(&self.unread[searched..], BLANK_LINE) {
            Some(offset) => searched + offset,
            None => self.unread.len().saturating_sub(BLANK_LINE.len() - 1),
        };
        if length > LONGEST_HEAD {
            return Err(malformed("the end of a part's headers is missing"));
        }
        // In a part without content, the blank line may be the beginning of the next delimiter.
        let last_line_end = length + LINE_END.len();
        let Some(following) = self.unread.get(last_line_end..last_line_end + self.delimiter.len()) else {
            self.place = Place::Head { searched: length };
            return Ok(Step::NeedMore);
        };
        let separator = if following == self.delimiter.as_slice() { LINE_END } else { BLANK_LINE };
        let head = self.unread.split_to(length);
        self.unread.advance(separator.len());
        self.place = Place::Content;
        Ok(Step::Found(Piece::Head(head)))
    }

    fn take_content(&mut self) -> Step {
        let length = match memmem::find(&self.unread, &self.delimiter) {
            Some(0) => {
                self.unread.advance(self.delimiter.len());
                return Step::MoveTo(Place::AfterBoundary);
            }
            Some(start) => start,
            // The last bytes may be the beginning of a delimiter.
            None => self.unread.len().saturating_sub(self.delimiter.len()),
        };
        if length == 0 { Step::NeedMore } else { Step::Found(Piece::Content(self.unread.split_to(length))) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each part's head and content, as `head|content`. `None` if the body stops short.
    fn split(body: &str, chunk_length: usize) -> Result<Option<Vec<String>>> {
        let mut splitter = Splitter::new("cut");
        let mut parts: Vec<String> = Vec::new();
        for chunk in body.as_bytes().chunks(chunk_length) {
            splitter.push(chunk);
            while let Some(piece) = splitter.next_piece()? {
                match piece {
                    Piece::Head(lines) => parts.push(format!("{}|", String::from_utf8_lossy(&lines).trim())),
                    Piece::Content(bytes) => parts.last_mut().unwrap().push_str(&String::from_utf8_lossy(&bytes)),
                    Piece::End => return Ok(Some(parts)),
                }
            }
        }
        Ok(None)
    }

    #[test]
    fn the_parts_are_the_same_wherever_the_body_is_cut() {
        let body = "Parted by --cut, below.\r\n--cut \t\r\nA: 1\r\n 2\r\n\r\none\r\n--cu\r\n\r\n--cut\r\n\r\nbare\
                    \r\n--cut\r\nB: empty\r\n\r\n\r\n--cut\r\nC: none\r\n\r\n--cut--";
        let expected = ["A: 1\r\n 2|one\r\n--cu\r\n", "|bare", "B: empty|", "C: none|"];
        for chunk_length in 1..=body.len() {
            assert_eq!(split(body, chunk_length).unwrap().unwrap(), expected, "{chunk_length}");
        }
        for length in 0..body.len() {
            assert_eq!(split(&body[..length], 5).unwrap(), None, "{length}");
        }
    }

    #[test]
    fn endless_framing_is_refused() {
        for (beginning, filling) in [("", "x"), ("", "--cut."), ("--cut\r\nA: ", "x"), ("--cut\r\n\r\n\r\n--cut", " ")]
        {
            let body = format!("{beginning}{}", filling.repeat(2 * LONGEST_PREAMBLE));
            assert!(split(&body, 4096).is_err(), "{beginning:?} {filling:?}");
        }
    }
}
