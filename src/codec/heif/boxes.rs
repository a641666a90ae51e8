//! Walks the boxes of an ISO base media file (ISO/IEC 14496-12, 4.2).
//!
//! It allocates nothing, passes each box once, and goes no deeper than the path that it is given.

/// A box's type, or a brand.
pub type Name = [u8; 4];

/// What a box's size field holds in place of a size.
const TO_THE_END: u32 = 0;
const SIZE_FOLLOWS: u32 = 1;

struct Entry<'a> {
    name: &'a Name,
    content: &'a [u8],
    is_cut_off: bool,
}

/// Boxes that lie side by side. One that is cut off yields what there is of it; an impossible size ends the walk.
struct Siblings<'a>(&'a [u8]);

impl<'a> Iterator for Siblings<'a> {
    type Item = Entry<'a>;

    fn next(&mut self) -> Option<Entry<'a>> {
        let all = self.0;
        let (size, rest) = all.split_first_chunk::<4>()?;
        let (name, mut rest) = rest.split_first_chunk::<4>()?;
        let size = match u32::from_be_bytes(*size) {
            TO_THE_END => all.len() as u64,
            SIZE_FOLLOWS => {
                let (large_size, after) = rest.split_first_chunk::<8>()?;
                rest = after;
                u64::from_be_bytes(*large_size)
            }
            size => u64::from(size),
        };
        let header_bytes = all.len() - rest.len();
        let stated_bytes = size.checked_sub(header_bytes as u64)?;
        let content_bytes = stated_bytes.min(rest.len() as u64);
        let (content, after) = rest.split_at(content_bytes as usize);
        self.0 = after;
        Some(Entry { name, content, is_cut_off: content_bytes < stated_bytes })
    }
}

/// The content of the first box at this path of nested names.
pub fn find<'a>(bytes: &'a [u8], path: &[&Name]) -> Option<&'a [u8]> {
    let (&name, inner_path) = path.split_first()?;
    let mut named = Siblings(bytes).filter(|entry| entry.name == name);
    if inner_path.is_empty() {
        return named.next().map(|entry| entry.content);
    }
    named.find_map(|entry| find(entry.content.get(children_at(name)..)?, inner_path))
}

/// Whether the file ends inside a box.
pub fn is_cut_off(file: &[u8]) -> bool {
    Siblings(file).any(|entry| entry.is_cut_off)
}

/// Some boxes have fields of their own before their children.
fn children_at(name: &Name) -> usize {
    match name {
        // A version and flags.
        b"meta" => 4,
        // Those, and a count of entries.
        b"stsd" => 8,
        // The fields of a visual sample entry.
        b"av01" => 78,
        _ => 0,
    }
}

/// The brands that a file claims in its `ftyp` box. The minor version counts too, since some files put a brand there.
pub struct Brands<'a>(&'a [Name]);

impl<'a> Brands<'a> {
    pub fn of(file: &'a [u8]) -> Self {
        Self(find(file, &[b"ftyp"]).unwrap_or_default().as_chunks::<4>().0)
    }

    pub fn has_any(&self, wanted: &[&Name]) -> bool {
        wanted.iter().any(|&brand| self.0.contains(brand))
    }
}

/// A box with a size of 32 bits.
#[cfg(test)]
pub fn boxed(name: &Name, content: &[u8]) -> Vec<u8> {
    let size = 8 + content.len() as u32;
    [&size.to_be_bytes()[..], name, content].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text_at<'a>(bytes: &'a [u8], path: &[&Name]) -> Option<&'a str> {
        find(bytes, path).map(|content| str::from_utf8(content).unwrap())
    }

    #[test]
    fn a_path_leads_through_whichever_sibling_holds_it() {
        let tracks = [boxed(b"trak", &boxed(b"tkhd", b"first")), boxed(b"trak", &boxed(b"edts", b"second"))];
        let file = [boxed(b"free", b""), boxed(b"moov", &tracks.concat())].concat();
        assert_eq!(text_at(&file, &[b"moov", b"trak", b"tkhd"]), Some("first"));
        assert_eq!(text_at(&file, &[b"moov", b"trak", b"edts"]), Some("second"));
        assert_eq!(text_at(&file, &[b"moov", b"tkhd"]), None);
    }

    #[test]
    fn a_name_inside_another_box_is_no_box() {
        let file = boxed(b"free", &boxed(b"irot", b"1"));
        assert_eq!(text_at(&file, &[b"irot"]), None);
    }

    #[test]
    fn children_follow_their_parents_own_fields() {
        let content = [vec![0; 4], boxed(b"pitm", b"item")].concat();
        assert_eq!(text_at(&boxed(b"meta", &content), &[b"meta", b"pitm"]), Some("item"));
    }

    #[test]
    fn a_size_may_have_64_bits() {
        let file = [b"\0\0\0\x01mdat\0\0\0\0\0\0\0\x14data".to_vec(), boxed(b"moov", b"after")].concat();
        assert_eq!(text_at(&file, &[b"mdat"]), Some("data"));
        assert_eq!(text_at(&file, &[b"moov"]), Some("after"));
    }

    #[test]
    fn a_size_of_zero_reaches_to_the_parents_end() {
        let file = [boxed(b"moov", b"\0\0\0\0trakthe rest"), boxed(b"free", b"outside")].concat();
        assert_eq!(text_at(&file, &[b"moov", b"trak"]), Some("the rest"));
    }

    #[test]
    fn a_box_that_is_cut_off_yields_what_there_is() {
        assert_eq!(text_at(b"\0\0\x01\0ftypavif", &[b"ftyp"]), Some("avif"));
        assert_eq!(text_at(b"\0\0\0\x01mdat\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFFdata", &[b"mdat"]), Some("data"));
        assert_eq!(text_at(b"\0\0\0\x01mdat\0\0", &[b"mdat"]), None);
    }

    #[test]
    fn a_size_smaller_than_its_own_header_ends_the_walk() {
        for header in [&b"\0\0\0\x07free"[..], b"\0\0\0\x01free\0\0\0\0\0\0\0\x0F"] {
            let file = [header.to_vec(), boxed(b"moov", b"after")].concat();
            assert_eq!(text_at(&file, &[b"moov"]), None);
        }
    }

    #[test]
    fn brands_are_whole_words_of_the_ftyp_box() {
        let file = [boxed(b"ftyp", b"heic\0\0avis\0\0mif1"), boxed(b"avif", b"")].concat();
        let brands = Brands::of(&file);
        assert!(brands.has_any(&[b"heic"]));
        assert!(brands.has_any(&[b"crx ", b"mif1"]));
        assert!(!brands.has_any(&[b"avis", b"avif"]));
    }
}
