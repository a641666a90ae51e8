"""Writes the results between the markers of docs/performance.md, and the charts beside it."""

from pathlib import Path

from benchmark import chart, compression, mix, size_chart, tables
from benchmark.results import Encoder, Results
from harness.program import MeasurementError

BEGIN, END = "<!-- bench:begin -->", "<!-- bench:end -->"

METHOD = """\
Each load is measured for {seconds:g} s after a warm-up, with wrk on the same host; JPEG and WebP
results have quality 80, and AVIF 60. libvips runs afterwards, in-process, with one single-threaded
process a core, no cache, and imgproxy's default efforts (WebP 4, AVIF speed 8).
It keeps no metadata, converts no colour profile, and makes several widths from
one decode. For one request at a time it gets one process, and the ratio is of median latencies.
Target is the ratio that the project aims for on that row.
CPU ms (a request), Cores (busy) and MiB (peak resident, sampled) are the server's alone.
PSNR is against Pillow's Lanczos resize of the source, in sRGB for the service."""


def surroundings(page: Path) -> tuple[str, str]:
    """The text before and after the generated part."""
    before, begin, rest = (page.read_text("utf-8") if page.exists() else "").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not (begin and end):
        raise MeasurementError(f"{page} must exist and hold {BEGIN}, then {END}")
    return before, after


def write(page: Path, results: Results) -> None:
    before, after = surroundings(page)
    blocks = _setting(results)
    if svg := chart.draw(results["rows"]):
        page.with_suffix(".svg").write_text(svg, "utf-8")
        blocks.append(f"![Speed as a multiple of libvips's]({page.stem}.svg)")
    blocks += _findings(results)
    for row in results["rows"]:
        if "encoders" in row:
            blocks += _sizes(page.with_name("sizes.svg"), row["encoders"])
    text = "\n\n".join([BEGIN, *blocks, END])
    page.write_text(before + text + after, "utf-8")


def _setting(results: Results) -> list[str]:
    libvips = f" libvips {results['libvips_version']}." if results["libvips_version"] else ""
    return [
        f"    {results['command']}",
        f"Measured on {results['date']}. Devices: {'; '.join(results['devices'])}. "
        f"Host: {results['host']}.{libvips}",
    ]


def _findings(results: Results) -> list[str]:
    rows = results["rows"]
    loads = [
        [row["title"], str(row["service"]["connections"]), *tables.cells(row)]
        for row in rows
        if "service" in row
    ]
    others = [[row["title"], "; ".join(said)] for row in rows if (said := tables.remarks(row))]
    blocks = [
        _table([["Work", "Connections", *tables.COLUMNS, "Route"], *loads]),
        METHOD.format(seconds=results["seconds"]),
        mix.ASSUMPTION if any(row["key"] == "mix" for row in rows) else "",
        _table([["Measurement", "Result"], *others]),
        _table([["Photo", "File"], *map(list, results["photos"].items())]),
    ]
    return [block for block in blocks if block]


def _sizes(picture: Path, encoders: list[Encoder]) -> list[str]:
    picture.write_text(size_chart.draw(encoders), "utf-8")
    return [
        f"![Each encoder's speed against the size of its files]({picture.name})",
        _table(tables.encoder_table(encoders)),
        compression.METHOD,
    ]


def _table(table: tables.Table) -> str:
    head, *body = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in table)
    lines = (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *body))
    return "\n".join(lines) if body else ""
