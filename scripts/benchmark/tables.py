"""Results as cells and sentences, for the terminal and for Markdown."""

import math

from benchmark.results import Encoder, Profile, Row

Table = list[list[str]]

NAMES = {"jpeg": "JPEG", "webp": "WebP", "avif": "AVIF", "png": "PNG"}
COLUMNS = ["Req/s", "libvips", "Ratio", "Target", "p50 ms", "p99 ms", "CPU ms", "Cores", "MiB"]
MAX_P99_GROWTH = 2
MAX_VARIANTS_COST = 2
MAX_BYTES_RATIO = {"webp": 1.0, "png": 1.1}


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def ratio(row: Row) -> float | None:
    """Times libvips: by throughput, or by median latency for one request at a time."""
    if "service" not in row or "libvips" not in row or not row["service"]["rate"]:
        return None
    if row["key"].startswith("latency"):
        return row["libvips"]["p50_ms"] / row["service"]["p50_ms"]
    return row["service"]["rate"] / row["libvips"]["rate"]


def multiple(times: float) -> str:
    """Rounded down, so that a missed target never looks reached."""
    steps = 1 if times >= 100 else 10 if times >= 10 else 100
    return f"{number(math.floor(times * steps) / steps)}x"


def cells(row: Row) -> list[str]:
    """One cell for each of COLUMNS, then the route."""
    service, times, target = row["service"], ratio(row), row.get("target_ratio")
    verdict = f"{target:g}x {_verdict(row, times >= target)}" if times and target else ""
    return [
        number(service["rate"]),
        number(row["libvips"]["rate"]) if "libvips" in row else "",
        multiple(times) if times else "",
        verdict,
        number(service["p50_ms"]),
        number(service["p99_ms"]),
        number(service["cpu_ms_per_request"]),
        f"{service['cores_busy']:.1f}",
        number(service["peak_rss_mib"]),
        service["route"],
    ]


def remarks(row: Row) -> list[str]:
    """What the row measured beyond its cells."""
    found = [f"{_figure(value)} {unit}" for unit, value in row.get("figures", {}).items()]
    if row["key"].startswith("latency") and "libvips" in row:
        found.append(f"libvips takes {number(row['libvips']['p50_ms'])} ms")
    if "control" in row and "service" in row and row["control"]["rate"] and row["service"]["rate"]:
        found.append(_against_control(row))
    if "output" in row:
        found.append(_output(row))
    if "not_measured" in row:
        found.append(f"not measured: {row['not_measured']}")
    return found + [f"FAILED: {failure}" for failure in row["failures"]]


def profile_tables(profiles: list[Profile]) -> list[Table]:
    """One table for each number of connections, with the costliest stage first."""
    tables = []
    for connections in dict.fromkeys(each["connections"] for each in profiles):
        group = [each for each in profiles if each["connections"] == connections]
        times = [each["kernel_us"] for each in group]
        totals = {name: sum(t.get(name, 0) for t in times) for each in times for name in each}
        load = "one at a time" if connections == 1 else f"{connections} connections"
        table = [[f"µs a picture, {load}", *(each["photo"] for each in group)]]
        for name in sorted(totals, key=totals.__getitem__, reverse=True):
            table.append([name, *(number(t[name]) if name in t else "" for t in times)])
        table.append(["Total", *(number(sum(t.values())) for t in times)])
        table.append(["Mean batch size", *(f"{each['mean_batch']:.1f}" for each in group)])
        tables.append(table)
    return tables


def encoder_table(encoders: list[Encoder]) -> Table:
    table = [["Encoder", "Format", "A second", "Size", "Ours against it", "Worst picture"]]
    for encoder in sorted(encoders, key=lambda it: list(NAMES).index(it["file_format"])):
        ratios = (encoder.get("our_size"), encoder.get("our_worst_size"))
        table.append(
            [
                encoder["name"],
                NAMES[encoder["file_format"]],
                number(encoder["rate"]),
                f"{encoder['size'] * 100:.1f} %",
                *(f"{(ratio - 1) * 100:+.1f} %" if ratio else "" for ratio in ratios),
            ]
        )
    return table


def _figure(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else number(value)


def _verdict(row: Row, met: bool) -> str:
    return "failed" if row["failures"] else "met" if met else "missed"


def _against_control(row: Row) -> str:
    service, control = row["service"], row["control"]
    if row["key"] == "mixed":
        growth = service["p99_ms"] / control["p99_ms"]
        return (
            f"p99 of the camera photos is {number(service['p99_ms'])} ms with product shots and "
            f"{number(control['p99_ms'])} ms without, {growth:.2f}x "
            f"(at most {MAX_P99_GROWTH}x: {_verdict(row, growth <= MAX_P99_GROWTH)})"
        )
    cost = control["rate"] / service["rate"]
    return (
        f"the largest alone runs at {number(control['rate'])} a second, so five cost {cost:.2f}x "
        f"(at most {MAX_VARIANTS_COST}x: {_verdict(row, cost <= MAX_VARIANTS_COST)})"
    )


def _output(row: Row) -> str:
    ours = row["output"]
    text = f"{ours['bytes']:,} bytes at {ours['psnr_db']:.2f} dB"
    if "libvips_output" not in row:
        return text
    theirs, limit = row["libvips_output"], MAX_BYTES_RATIO.get(row["key"])
    size = ours["bytes"] / theirs["bytes"]
    verdict = f" (at most {limit:g}x: {_verdict(row, size <= limit)})" if limit else ""
    return (
        f"{text} against libvips's {theirs['bytes']:,} at {theirs['psnr_db']:.2f} dB: "
        f"{ours['psnr_db'] - theirs['psnr_db']:+.2f} dB and {size:.3f}x the bytes{verdict}"
    )
