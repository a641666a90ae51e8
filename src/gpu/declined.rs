//! The device may always decline.

/// Why the CPU does work that was meant for a device. These label the metric of fallbacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Declined {
    /// Arithmetic, lossless, sequential in several scans, or progressive with scans that stop short or are too many.
    NotBaseline,
    /// CMYK, a table-based profile, odd sampling, or missing, invalid or too many tables.
    UnusualJpeg,
    /// A PNG's or a WebP's profile is not a matrix.
    UnusualProfile,
    /// A side, the memory or the work is more than a batch may have.
    TooLarge,
    /// The stream breaks a rule; the host decides whether it can be read.
    Damaged,
    /// The Huffman decoders did not agree within the capped rounds, or a PNG has blocks without codes of their own.
    Unsettled,
    /// The encoded stream outgrew the room set aside for its quality.
    OutputOverflow,
    /// The device refused memory for the batch, and its pools are being made smaller.
    OutOfMemory,
    /// No device is in working order.
    DeviceFailed,
}

impl Declined {
    /// Whether the device could still do the rest, with pixels that the host has decoded.
    pub fn is_about_decoding(self) -> bool {
        matches!(self, Self::NotBaseline | Self::UnusualJpeg | Self::UnusualProfile | Self::Damaged | Self::Unsettled)
    }
}
