"""SVG from Graphviz and Matplotlib, made small and fit to stand inside a page."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from markupsafe import Markup

from gp.reports.palette import VARIABLES

_NAMESPACE = "http://www.w3.org/2000/svg"
_COLOUR = re.compile("|".join(VARIABLES))
_SPARE_DIGITS = re.compile(r"(?<=\.\d\d)\d+")
_GEOMETRY = ("d", "x", "y", "points")
_PIXELS_PER_POINT = 4 / 3


def with_hover_text(picture: bytes) -> bytes:
    """Graphviz's SVG with tooltips as titles, in place of the names of nodes and edges."""
    root = _parsed(picture)
    for group in root.iter("g"):
        link = group.find("g/a")
        if (title := group.find("title")) is not None:
            group.remove(title)
        if link is not None and link.get("href") is None:
            group[:] = [Element("title"), *link]
            group[0].text = link.get("title")
    root.set("xmlns", _NAMESPACE)
    return bytes(ElementTree.tostring(root, "utf-8"))


def inline(picture: bytes, description: str) -> Markup:
    """An `<svg>` element in the page's colours and font. Groups named "gp-..." get that class."""
    root = _parsed(picture)
    for parent in root.iter():
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
        _restyle(parent)
        _share_style(parent)
    for dots in root.iterfind(".//g[@class='gp-dots']"):
        _as_polyline(dots)
    for edge in root.iterfind(".//g[@class='edge']"):
        edge.attrib = {}
    for label in root.iterfind(".//g[@class='node']/text"):
        del label.attrib["text-anchor"], label.attrib["font-size"]  # the page's CSS sets them
    if (backdrop := root.find("g[@class='graph']/polygon")) is not None:
        backdrop.set("fill", "none")
    width = float(root.attrib["width"].removesuffix("pt")) * _PIXELS_PER_POINT
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": description}
    root.set("style", f"--width:{width:.0f}px")
    return Markup(ElementTree.tostring(root, "unicode"))


def _parsed(picture: bytes) -> Element:
    """The SVG without whitespace, and without namespaces, which HTML does not read."""
    root = ElementTree.fromstring(picture)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
        element.attrib.pop("space", None)
        element.tail = None
        if len(element):
            element.text = None
    return root


def _share_style(group: Element) -> None:
    """Move the style that Matplotlib repeats on every marker to their group."""
    dots = group.findall("use")
    styles = {dot.get("style", "") for dot in dots}
    if len(dots) > 1 and len(styles) == 1:
        group.set("style", _themed(styles.pop()))
        for dot in dots:
            dot.attrib.pop("style", None)


def _as_polyline(dots: Element) -> None:
    """Each marker's element becomes a corner of one unseen line, which is a quarter as long."""
    for group in dots.findall("g"):
        if len(uses := group.findall("use")) > 1:
            name = f"{uses[0].attrib['href']}-corner"
            marker = Element(
                "marker", id=name[1:], overflow="visible", markerUnits="userSpaceOnUse"
            )
            marker.append(Element("use", href=uses[0].attrib["href"]))
            corners = " ".join(f"{use.get('x')},{use.get('y')}" for use in uses)
            style = f"fill:none;stroke:none;marker:url({name})"
            group[:] = [marker, Element("polyline", points=corners, style=style)]


def _themed(style: str) -> str:
    """The style with CSS variables for colours, so that dark mode applies, and with no font."""
    themed = _COLOUR.sub(lambda match: f"var(--{VARIABLES[match[0]]})", style)
    return re.sub(r"font-family:[^;]*;?", "", themed)


def _restyle(element: Element) -> None:
    attributes = element.attrib
    if element.tag == "g" and (name := attributes.pop("id", "")).startswith("gp-"):
        attributes["class"] = name
    attributes.pop("font-family", None)
    for name in ("style", "fill", "stroke"):
        if name in attributes:
            attributes[name] = _themed(attributes[name])
    for name in _GEOMETRY:
        if name in attributes:
            attributes[name] = " ".join(_SPARE_DIGITS.sub("", attributes[name]).split())
