"""Writes XMP packets."""

JPEG_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
NAMESPACES = {
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "cc": "http://creativecommons.org/ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "xmpMM": "http://ns.adobe.com/xap/1.0/mm/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
}


def packet(*descriptions):
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">\n'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n'
        f'{"".join(descriptions)}</rdf:RDF></x:xmpmeta>\n{" " * 100}\n<?xpacket end="w"?>'
    ).encode()


def description(elements="", attributes=""):
    """Declares the namespaces that it uses."""
    declarations = "".join(
        f' xmlns:{prefix}="{uri}"'
        for prefix, uri in NAMESPACES.items()
        if f"{prefix}:" in elements + attributes
    )
    return f'<rdf:Description rdf:about=""{declarations} {attributes}>{elements}</rdf:Description>'


def sequence(name, *items):
    listed = "".join(f"\n  <rdf:li>{item}</rdf:li>" for item in items)
    return f"<{name}>\n <rdf:Seq>{listed}\n </rdf:Seq>\n</{name}>"


def alternatives(name, texts):
    """`texts` are by language."""
    listed = "".join(f'<rdf:li xml:lang="{key}">{text}</rdf:li>' for key, text in texts.items())
    return f"<{name}><rdf:Alt>{listed}</rdf:Alt></{name}>"
