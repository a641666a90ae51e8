//! Who made a picture and on what terms it may be used, wherever its file says so.

use quick_xml::escape::escape;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::xmp::{self, Namespace};
use super::{iptc, text_of};
use crate::codec::tiff::Directory;

/// They must fit in one JPEG segment as XMP, with room to spare. A statement that would pass this is left out.
const MOST_BYTES: usize = 48 << 10;
/// An allowance for the markup around one statement.
const MARKUP_BYTES: usize = 100;

const DEFAULT_LANGUAGE: &str = "x-default";

const ARTIST_TAG: u16 = 0x013B;
const COPYRIGHT_TAG: u16 = 0x8298;
/// What Windows's Explorer calls the authors, in UTF-16.
const XP_AUTHOR_TAG: u16 = 0x9C9D;
const XMP_TAG: u16 = 700;
const IPTC_TAG: u16 = 33_723;
const PHOTOSHOP_TAG: u16 = 34_377;

const NAMESPACES: [Namespace; 5] = [
    Namespace { prefix: "dc", uri: "http://purl.org/dc/elements/1.1/" },
    Namespace { prefix: "photoshop", uri: "http://ns.adobe.com/photoshop/1.0/" },
    Namespace { prefix: "xmpRights", uri: "http://ns.adobe.com/xap/1.0/rights/" },
    Namespace { prefix: "cc", uri: "http://creativecommons.org/ns#" },
    Namespace { prefix: "plus", uri: "http://ns.useplus.org/ldf/xmp/1.0/" },
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
pub(super) enum Property {
    Creator,
    Copyright,
    Credit,
    UsageTerms,
    /// A link to the licence, as IPTC has it and as Creative Commons has it.
    WebStatement,
    License,
    /// A link to where a licence can be had.
    LicensorUrl,
}

impl Property {
    fn xmp_path(self) -> &'static [&'static str] {
        match self {
            Self::Creator => &["dc:creator"],
            Self::Copyright => &["dc:rights"],
            Self::Credit => &["photoshop:Credit"],
            Self::UsageTerms => &["xmpRights:UsageTerms"],
            Self::WebStatement => &["xmpRights:WebStatement"],
            Self::License => &["cc:license"],
            Self::LicensorUrl => &["plus:Licensor", "plus:LicensorURL"],
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Statement {
    property: Property,
    language: Option<String>,
    text: String,
}

/// The parts of a file that may state rights.
#[derive(Clone, Copy, Default)]
pub struct Blocks<'a> {
    pub xmp: Option<&'a [u8]>,
    /// Photoshop's resources, among which is IPTC.
    pub photoshop: Option<&'a [u8]>,
    /// An EXIF block's first directory, or a TIFF's page. Either may hold the others.
    pub directory: Option<Directory<'a>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rights {
    statements: Vec<Statement>,
    /// That they take as XMP, at the most.
    bytes: usize,
}

impl Rights {
    /// Each property comes from XMP, or else from IPTC, or else from EXIF, since editors update them in that order.
    pub fn read(blocks: Blocks<'_>) -> Self {
        let in_directory = |tag: u16| blocks.directory?.raw(tag);
        let photoshop = blocks.photoshop.or_else(|| in_directory(PHOTOSHOP_TAG));
        let mut rights = Self::default();
        if let Some(packet) = blocks.xmp.or_else(|| in_directory(XMP_TAG)) {
            rights.fill_from(Self::in_xmp(packet));
        }
        if let Some(records) = photoshop.and_then(iptc::in_resources).or_else(|| in_directory(IPTC_TAG)) {
            rights.fill_from(Self::in_iptc(records));
        }
        if let Some(directory) = blocks.directory {
            rights.fill_from(Self::in_exif(directory));
        }
        rights
    }

    fn in_xmp(packet: &[u8]) -> Self {
        let mut rights = Self::default();
        xmp::read(packet, &NAMESPACES, &mut |value| {
            if let Some(&property) = Property::VARIANTS.iter().find(|property| value.path == property.xmp_path()) {
                rights.add(property, value.language, value.text);
            }
        });
        rights
    }

    fn in_iptc(records: &[u8]) -> Self {
        let mut rights = Self::default();
        for (number, value) in iptc::data_sets(&records[..records.len().min(xmp::LONGEST_PACKET)]) {
            let property = match number {
                iptc::BY_LINE => Property::Creator,
                iptc::CREDIT => Property::Credit,
                iptc::COPYRIGHT_NOTICE => Property::Copyright,
                _ => continue,
            };
            rights.add(property, None, &text_of(value));
        }
        rights
    }

    fn in_exif(directory: Directory<'_>) -> Self {
        let value_of = |tag: u16| directory.raw(tag).filter(|bytes| bytes.len() <= MOST_BYTES).unwrap_or_default();
        let mut rights = Self::default();
        // A zero parts the photographer's copyright from the editor's.
        let notices = text_of(value_of(COPYRIGHT_TAG));
        let notices: Vec<&str> = notices.split('\0').map(str::trim).filter(|notice| !notice.is_empty()).collect();
        rights.add(Property::Copyright, None, &notices.join("; "));
        let artist = text_of(value_of(ARTIST_TAG));
        rights.add(Property::Creator, None, artist.split('\0').next().unwrap_or_default());
        if rights.of(Property::Creator).next().is_none() {
            rights.add(Property::Creator, None, &encoding_rs::UTF_16LE.decode(value_of(XP_AUTHOR_TAG)).0);
        }
        rights
    }

    fn add(&mut self, property: Property, language: Option<&str>, text: &str) {
        let text = as_xml_allows(text);
        let language = language.filter(|name| !name.eq_ignore_ascii_case(DEFAULT_LANGUAGE)).map(as_xml_allows);
        let bytes = MARKUP_BYTES + escape(&text).len() + language.as_ref().map_or(0, |name| escape(name).len());
        let has_languages = matches!(property, Property::Copyright | Property::UsageTerms);
        let is_repeat = has_languages && self.of(property).any(|earlier| earlier.language == language);
        if text.is_empty() || is_repeat || self.bytes + bytes > MOST_BYTES {
            return;
        }
        self.bytes += bytes;
        let place = if has_languages && language.is_none() { 0 } else { self.statements.len() };
        self.statements.insert(place, Statement { property, language, text });
    }

    /// Takes the properties that it lacks.
    fn fill_from(&mut self, other: Self) {
        let known: Vec<Property> = self.statements.iter().map(|statement| statement.property).collect();
        for statement in other.statements.iter().filter(|statement| !known.contains(&statement.property)) {
            self.add(statement.property, statement.language.as_deref(), &statement.text);
        }
    }

    fn of(&self, property: Property) -> impl Iterator<Item = &Statement> {
        self.statements.iter().filter(move |statement| statement.property == property)
    }

    /// A property's texts, in the order in which they stood. The first is in the default language.
    pub(super) fn texts(&self, property: Property) -> impl Iterator<Item = &str> {
        self.of(property).map(|statement| statement.text.as_str())
    }

    /// An `rdf:Description`, unless there is nothing to say.
    pub fn to_xmp(&self) -> Option<String> {
        let properties: String = Property::VARIANTS.iter().filter_map(|&property| self.element(property)).collect();
        let used = NAMESPACES.iter().filter(|namespace| properties.contains(&format!("<{}:", namespace.prefix)));
        let declarations: String = used.map(|namespace| namespace.declaration()).collect();
        (!properties.is_empty())
            .then(|| format!(r#"<rdf:Description rdf:about=""{declarations}>{properties}</rdf:Description>"#))
    }

    fn element(&self, property: Property) -> Option<String> {
        let first = escape(&self.of(property).next()?.text);
        let name = property.xmp_path()[0];
        let items: String = self.of(property).map(item).collect();
        Some(match property {
            Property::Creator | Property::LicensorUrl => format!("<{name}><rdf:Seq>{items}</rdf:Seq></{name}>"),
            Property::Copyright | Property::UsageTerms => format!("<{name}><rdf:Alt>{items}</rdf:Alt></{name}>"),
            Property::Credit | Property::WebStatement => format!("<{name}>{first}</{name}>"),
            Property::License => format!(r#"<{name} rdf:resource="{first}"/>"#),
        })
    }
}

/// A statement as an item of its property's array.
fn item(statement: &Statement) -> String {
    let text = escape(&statement.text);
    match statement.property {
        Property::Copyright | Property::UsageTerms => {
            let language = escape(statement.language.as_deref().unwrap_or(DEFAULT_LANGUAGE));
            format!(r#"<rdf:li xml:lang="{language}">{text}</rdf:li>"#)
        }
        Property::LicensorUrl => {
            format!(r#"<rdf:li rdf:parseType="Resource"><plus:LicensorURL>{text}</plus:LicensorURL></rdf:li>"#)
        }
        _ => format!("<rdf:li>{text}</rdf:li>"),
    }
}

/// Without the characters that no XML may hold (XML 1.0, section 2.2), and without space around it.
fn as_xml_allows(text: &str) -> String {
    let is_allowed = |letter: &char| matches!(letter, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..);
    text.chars().filter(is_allowed).collect::<String>().trim().to_owned()
}
