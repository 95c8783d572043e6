"""XMP packets, less the properties that describe one file's pixels and not its subject."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from .._core.errors import warn

JPEG_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
PNG_KEYWORD = b"XML:com.adobe.xmp"
MOST_BYTES = 2**24
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_PACKET = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>{}<?xpacket end="w"?>'
# Raw development settings; gain maps, depth and video appended to the file; places in the picture.
_STALE_NAMESPACES = (
    "http://ns.adobe.com/camera-raw-",
    "http://darktable.sf.net/",
    "http://ns.adobe.com/hdr-gain-map/",
    "http://ns.apple.com/HDRGainMap/",
    "http://ns.apple.com/pixeldatainfo/",
    "http://ns.google.com/photos/",
    "http://ns.adobe.com/xmp/note/",
    "http://www.metadataworkinggroup.com/schemas/regions/",
    "http://ns.microsoft.com/photo/1.2/",
)
_STALE_NAMES = {
    "http://ns.adobe.com/tiff/1.0/": (
        *("Orientation", "ImageWidth", "ImageLength", "ImageHeight", "BitsPerSample"),
        *("Compression", "PhotometricInterpretation", "SamplesPerPixel", "NativeDigest"),
    ),
    "http://ns.adobe.com/exif/1.0/": (
        *("PixelXDimension", "PixelYDimension", "SubjectArea", "SubjectLocation", "NativeDigest"),
    ),
    "http://ns.adobe.com/xap/1.0/": ("Thumbnails",),
    "http://ns.adobe.com/xap/1.0/mm/": ("InstanceID", "DocumentID"),
    "http://ns.adobe.com/photoshop/1.0/": ("SidecarForExtension", "EmbeddedXMPDigest"),
    "http://purl.org/dc/elements/1.1/": ("format",),
    "http://iptc.org/std/Iptc4xmpExt/2008-02-29/": ("ImageRegion",),
}


def xmp_for(packet: bytes | None, path: Path, most_bytes: int = MOST_BYTES) -> bytes | None:
    """The packet for a result at ``path``. Its longest properties go until it fits."""
    if not packet:
        return None
    try:
        root = _parse(packet)
        for node in list(_properties(root)):
            if _is_stale(node.namespaceURI or "", node.localName):
                _remove(node)
        by_length = sorted(_properties(root), key=_length)
        while len(kept := _PACKET.format(root.toxml()).encode()) > most_bytes and by_length:
            warn(f"{path}: XMP's {by_length[-1].nodeName} is too long for it", "TIFF keeps it")
            _remove(by_length.pop())
    except (ExpatError, LookupError, ValueError, RecursionError):
        warn(f"{path}: has no XMP, because its source's is not well-formed")
        return None
    return kept if len(kept) <= most_bytes else None


def _parse(packet: bytes) -> Any:
    # minidom, unlike ElementTree, keeps the prefixes by which readers know makers' own tags.
    from xml.dom import minidom

    if b"<!ENTITY" in packet.replace(b"\0", b""):
        raise ValueError("XMP has no entities")
    return minidom.parseString(packet.rstrip(b"\0").strip()).documentElement


def _properties(root: Any) -> Iterator[Any]:
    """A property is an attribute or a child of a description."""
    for graph in root.ownerDocument.getElementsByTagNameNS(_RDF, "RDF"):
        for description in _elements(graph):
            for attribute in description.attributes.values():
                if attribute.prefix not in (None, "xmlns") and attribute.namespaceURI != _RDF:
                    yield attribute
            yield from _elements(description)


def _elements(parent: Any) -> list[Any]:
    return [node for node in parent.childNodes if node.nodeType == node.ELEMENT_NODE]


def _is_stale(namespace: str, name: str) -> bool:
    return namespace.startswith(_STALE_NAMESPACES) or name in _STALE_NAMES.get(namespace, ())


def _length(node: Any) -> int:
    return len(node.value if node.nodeType == node.ATTRIBUTE_NODE else node.toxml())


def _remove(node: Any) -> None:
    if node.nodeType == node.ATTRIBUTE_NODE:
        node.ownerElement.removeAttributeNode(node)
    else:
        node.parentNode.removeChild(node)
