"""The shape of the results, which is also that of the JSON file."""

from typing import NotRequired, TypedDict


class Service(TypedDict):
    """The server under one load."""

    rate: float
    p50_ms: float
    p99_ms: float
    connections: int
    socket_errors: dict[str, int]
    route: str
    cpu_ms_per_request: float
    cores_busy: float
    peak_rss_mib: float


class Libvips(TypedDict):
    rate: float
    p50_ms: float
    processes: int


class Output(TypedDict):
    bytes: int
    psnr_db: float


class Profile(TypedDict):
    photo: str
    connections: int
    mean_batch: float
    kernel_us: dict[str, float]


class Encoder(TypedDict):
    """Sizes are ratios of bytes at equal SSIMULACRA2."""

    name: str
    file_format: str
    rate: float
    # Over libjpeg-turbo's.
    size: float
    # The service's over this peer's: the mean, and the worst picture.
    our_size: NotRequired[float]
    our_worst_size: NotRequired[float]


class Row(TypedDict):
    key: str
    title: str
    failures: list[str]
    not_measured: NotRequired[str]
    service: NotRequired[Service]
    # The same server on the plainer work that this row is compared with.
    control: NotRequired[Service]
    libvips: NotRequired[Libvips]
    target_ratio: NotRequired[float]
    output: NotRequired[Output]
    libvips_output: NotRequired[Output]
    profiles: NotRequired[list[Profile]]
    encoders: NotRequired[list[Encoder]]
    # Single measurements, each under a name that gives its unit.
    figures: NotRequired[dict[str, float]]


class Results(TypedDict):
    command: str
    date: str
    host: str
    devices: list[str]
    libvips_version: str | None
    seconds: float
    photos: dict[str, str]
    rows: list[Row]
