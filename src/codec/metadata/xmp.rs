//! XMP packets (ISO 16684-1): the texts in one, and the wrapping of a new one.

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::name::{LocalName, ResolveResult};
use quick_xml::{NsReader, XmlVersion};

/// What comes before a packet in a JPEG's segment.
pub const JPEG_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
/// What a PNG's text chunk is called if it holds one.
pub const PNG_KEYWORD: &str = "XML:com.adobe.xmp";
/// No more of a packet is read. Only Photoshop's lists of a document's ancestors are longer.
pub const LONGEST_PACKET: usize = 1 << 20;
const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Namespace {
    pub prefix: &'static str,
    pub uri: &'static str,
}

const META: Namespace = Namespace { prefix: "x", uri: "adobe:ns:meta/" };
const RDF: Namespace = Namespace { prefix: "rdf", uri: "http://www.w3.org/1999/02/22-rdf-syntax-ns#" };

impl Namespace {
    /// An attribute, with a space before it.
    pub fn declaration(self) -> String {
        format!(r#" xmlns:{}="{}""#, self.prefix, self.uri)
    }
}

/// One simple value, or one item of an array.
pub struct Value<'a> {
    /// The property, and the fields of its structures down to the value. Each is `prefix:name`, with our prefixes.
    pub path: &'a [String],
    pub language: Option<&'a str>,
    pub text: &'a str,
}

/// Shows `visit` the values of a packet, as far as it is well formed. Names outside `namespaces` are empty.
pub fn read(packet: &[u8], namespaces: &[Namespace], visit: &mut dyn FnMut(Value<'_>)) {
    let packet = &packet[..packet.len().min(LONGEST_PACKET)];
    let encoding = match packet {
        [0, b'<', ..] => encoding_rs::UTF_16BE,
        [b'<', 0, ..] => encoding_rs::UTF_16LE,
        _ => encoding_rs::UTF_8,
    };
    let (text, ..) = encoding.decode(packet);
    let reader = NsReader::from_str(&text);
    Walk { reader, namespaces, visit, path: Vec::new(), open: Vec::new(), text: String::new() }.run();
}

/// A packet of these `rdf:Description` elements.
pub fn packet(descriptions: &str) -> String {
    // By these, programs find a packet in a file whose format they do not know.
    const HEADER: &str = "<?xpacket begin=\"\u{FEFF}\" id=\"W5M0MpCehiHzreSzNTczkc9d\"?>";
    const TRAILER: &str = r#"<?xpacket end="w"?>"#;
    let meta = META.declaration();
    let rdf = RDF.declaration();
    format!("{HEADER}<x:xmpmeta{meta}><rdf:RDF{rdf}>{descriptions}</rdf:RDF></x:xmpmeta>{TRAILER}")
}

struct Walk<'a> {
    reader: NsReader<&'a [u8]>,
    namespaces: &'a [Namespace],
    visit: &'a mut dyn FnMut(Value<'_>),
    path: Vec<String>,
    open: Vec<Element>,
    /// Since the last tag.
    text: String,
}

struct Element {
    /// RDF's own elements are not.
    is_in_path: bool,
    language: Option<String>,
}

impl Walk<'_> {
    /// Returns at the end or at the first mistake.
    fn run(&mut self) -> Option<()> {
        loop {
            match self.reader.read_event().ok()? {
                Event::Start(tag) => self.begin(&tag)?,
                Event::Empty(tag) => {
                    self.begin(&tag)?;
                    self.end()?;
                }
                Event::End(_) => self.end()?,
                Event::Text(text) => self.text.push_str(&text.xml10_content()),
                Event::CData(text) => self.text.push_str(&text.xml10_content()),
                Event::GeneralRef(reference) => self.add_reference(&reference),
                Event::Eof => return None,
                Event::Comment(_) | Event::Decl(_) | Event::PI(_) | Event::DocType(_) => {}
            }
        }
    }

    /// Entities that a document declares for itself are never expanded.
    fn add_reference(&mut self, reference: &BytesRef<'_>) {
        match reference.resolve_char_ref() {
            Ok(Some(letter)) => self.text.push(letter),
            _ => self.text.extend(resolve_xml_entity(&reference.xml10_content())),
        }
    }

    fn begin(&mut self, tag: &BytesStart<'_>) -> Option<()> {
        if self.open.len() == DEEPEST {
            return None;
        }
        self.text.clear();
        let name = self.name(self.reader.resolver().resolve_element(tag.name()));
        let is_in_path = !name.starts_with("rdf:") && !name.starts_with("x:");
        if is_in_path {
            self.path.push(name);
        }
        let mut language = None;
        for attribute in tag.attributes().with_checks(false).map_while(Result::ok) {
            let Ok(value) = attribute.normalized_value(XmlVersion::Implicit1_0) else { continue };
            let name = self.name(self.reader.resolver().resolve_attribute(attribute.key));
            if attribute.key.0 == "xml:lang" {
                language = Some(value.into_owned());
            } else if name == "rdf:resource" {
                self.text = value.into_owned();
            } else if !name.is_empty() {
                self.path.push(name);
                (self.visit)(Value { path: &self.path, language: None, text: value.trim() });
                self.path.pop();
            }
        }
        self.open.push(Element { is_in_path, language });
        Some(())
    }

    fn end(&mut self) -> Option<()> {
        let element = self.open.pop()?;
        let text = self.text.trim();
        if !text.is_empty() {
            (self.visit)(Value { path: &self.path, language: element.language.as_deref(), text });
        }
        self.text.clear();
        if element.is_in_path {
            self.path.pop();
        }
        Some(())
    }

    fn name(&self, (resolved, local_name): (ResolveResult<'_>, LocalName<'_>)) -> String {
        let ResolveResult::Bound(bound) = resolved else { return String::new() };
        let known = [META, RDF].iter().chain(self.namespaces).find(|known| known.uri == bound.0);
        known.map(|known| format!("{}:{}", known.prefix, local_name.into_inner())).unwrap_or_default()
    }
}
